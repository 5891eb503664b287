package mssql

import (
	"bytes"
	"encoding/binary"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/tds/wire"
)

var le = binary.LittleEndian

// mock is a TDS server that leaves all but the login to a test.
type mock struct {
	url    string
	answer func(*exchange)

	mu   sync.Mutex
	seen []*exchange
}

// exchange is one request, and the means to answer it.
type exchange struct {
	kind          wire.Kind
	data          []byte
	app, database string
	client        net.Conn
	out           *wire.Writer
	finished      bool
}

func serve(t *testing.T, answer func(*exchange)) (*Source, *mock) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	m := &mock{url: "sqlserver://app:secret@" + listener.Addr().String() + "?database=erp", answer: answer}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go m.session(client)
		}
	}()
	source, err := Open(connector.Config{URL: m.url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return source, m
}

func (m *mock) session(client net.Conn) {
	defer client.Close()
	var login wire.Login
	for out := wire.NewWriter(client); ; {
		request, err := wire.ReadMessage(client, math.MaxInt32)
		if err != nil {
			return
		}
		x := &exchange{kind: request.Kind, data: request.Data, app: login.App, database: login.Database, client: client, out: out}
		switch x.kind {
		case wire.KindPrelogin:
			_ = out.Prelogin(wire.EncryptionUnsupported)
		case wire.KindLogin:
			if login, err = wire.ParseLogin(x.data); err != nil || login.Database == "absent" {
				x.fail(4060, 11, 1, `Cannot open database "absent" requested by the login.`).fail(18456, 14, 1, "Login failed.").done(wire.Failed, 0)
			} else {
				_ = out.AcceptLogin(login, "Mock", login.Database)
			}
		default:
			m.mu.Lock()
			m.seen = append(m.seen, x)
			m.mu.Unlock()
			m.answer(x)
			m.answerTheUsual(x)
		}
	}
}

func (m *mock) answerTheUsual(x *exchange) {
	switch {
	case x.finished:
	case x.kind == wire.KindAttention:
		x.done(wire.Cancelled, 0)
	case x.has("@@TRANCOUNT"):
		x.texts([]string{"0"}).done(0, 0)
	default:
		x.done(0, 0)
	}
}

// requests returns those that hold the text.
func (m *mock) requests(text string) (found []*exchange) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, x := range m.seen {
		if x.has(text) {
			found = append(found, x)
		}
	}
	return found
}

// sql returns the text of a batch.
func (x *exchange) sql() string {
	text, _ := wire.ParseBatch(x.data, wire.Version74) // a broken one matches no test's text
	return strings.TrimSpace(text)
}

func (x *exchange) has(text string) bool { return bytes.Contains(x.data, wide(text)) }

func (x *exchange) print(text string) *exchange { return x.fail(0, 0, 1, text) }

func (x *exchange) fail(number, severity, line int, text string) *exchange {
	x.out.Notice(wire.Notice{Number: number, Severity: severity, Line: line, Text: text})
	return x
}

// columns starts a result, from each column's type information. They are named a, b, c and so on.
// Tests spell types and values out in bytes, since SQL Server sends many that package wire does not.
func (x *exchange) columns(infos ...[]byte) *exchange {
	x.out.Append(0x81, byte(len(infos)), 0)
	for i, info := range infos {
		x.out.Append(slices.Concat([]byte{0, 0, 0, 0, 1, 0}, info, []byte{1, byte('a' + i), 0})...)
	}
	return x
}

func (x *exchange) row(values ...[]byte) *exchange {
	x.out.Append(0xD1)
	x.out.Append(bytes.Join(values, nil)...)
	return x
}

var latin1 = []byte{0x09, 0x04, 0xD0, 0x00, 0x34}

// texts sends a whole result of nvarchar columns.
func (x *exchange) texts(rows ...[]string) *exchange {
	x.columns(slices.Repeat([][]byte{append([]byte{0xE7, 0x40, 0x1F}, latin1...)}, len(rows[0]))...)
	for _, row := range rows {
		x.row()
		for _, value := range row {
			x.out.Append(append(le.AppendUint16(nil, uint16(len(wide(value)))), wide(value)...)...)
		}
	}
	return x.done(wire.More|wire.Counted, len(rows))
}

// done ends a statement and, unless more follows, the reply.
func (x *exchange) done(status wire.Status, count int) *exchange {
	x.out.Done(wire.Done{Status: status, Count: int64(count)})
	if status&wire.More == 0 {
		x.finished, _ = true, x.out.End()
	}
	return x
}

// flush sends the reply so far, and no more.
func (x *exchange) flush() { x.finished, _ = true, x.out.Flush() }

func (x *exchange) drop() {
	x.finished = true
	_ = x.client.Close()
}

func wide(s string) []byte { return wire.AppendText(nil, []byte(s)) }
