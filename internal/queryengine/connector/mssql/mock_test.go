package mssql

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

var le = binary.LittleEndian

// Kinds of TDS message.
const (
	kindBatch     = 1
	kindRPC       = 3
	kindAttention = 6
	kindBulk      = 7
	kindLogin     = 16
	kindPrelogin  = 18
)

// Bits of a DONE token's status.
const (
	doneMore      = 0x01
	doneError     = 0x02
	doneCount     = 0x10
	doneAttention = 0x20
)

// mock is a TDS server that leaves all but the login to a test.
type mock struct {
	url    string
	answer func(*exchange)

	mu   sync.Mutex
	seen []*exchange
}

// exchange is one request, and the means to answer it.
type exchange struct {
	kind          byte
	data          []byte
	app, database string
	client        net.Conn
	out           []byte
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
	var app, database string
	for {
		x := &exchange{client: client, app: app, database: database}
		if !x.read() {
			return
		}
		switch x.kind {
		case kindPrelogin:
			x.out = []byte{1, 0, 6, 0, 1, 0xff, 2} // encryption is not supported
			x.flush(true)
		case kindLogin:
			app, database = x.loginField(48), x.loginField(68)
			if database == "absent" {
				x.fail(4060, 11, 1, `Cannot open database "absent" requested by the login.`).fail(18456, 14, 1, "Login failed.").done(doneError, 0)
			} else {
				x.token(0xAD, []byte{1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0}).done(0, 0)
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
	case x.kind == kindAttention:
		x.done(doneAttention, 0)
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

func (x *exchange) read() bool {
	for header := make([]byte, 8); header[1]&1 == 0; {
		if _, err := io.ReadFull(x.client, header); err != nil {
			return false
		}
		body := make([]byte, binary.BigEndian.Uint16(header[2:])-8)
		if _, err := io.ReadFull(x.client, body); err != nil {
			return false
		}
		x.kind, x.data = header[0], append(x.data, body...)
	}
	return true
}

func (x *exchange) loginField(at int) string {
	start := int(le.Uint16(x.data[at:]))
	return narrow(x.data[start : start+2*int(le.Uint16(x.data[at+2:]))])
}

// sql returns the text of a batch, which follows its headers.
func (x *exchange) sql() string { return strings.TrimSpace(narrow(x.data[le.Uint32(x.data):])) }

func (x *exchange) has(text string) bool { return bytes.Contains(x.data, wide(text)) }

func (x *exchange) token(kind byte, body []byte) *exchange {
	x.out = append(le.AppendUint16(append(x.out, kind), uint16(len(body))), body...)
	return x
}

func (x *exchange) message(kind byte, number, severity, line int, text string) *exchange {
	body := append(le.AppendUint32(nil, uint32(number)), 1, byte(severity))
	body = append(le.AppendUint16(body, uint16(len(wide(text))/2)), wide(text)...)
	return x.token(kind, le.AppendUint32(append(body, 0, 0), uint32(line)))
}

func (x *exchange) print(text string) *exchange { return x.message(0xAB, 0, 0, 1, text) }

func (x *exchange) fail(number, severity, line int, text string) *exchange {
	return x.message(0xAA, number, severity, line, text)
}

// columns starts a result, from each column's type information. They are named a, b, c and so on.
func (x *exchange) columns(infos ...[]byte) *exchange {
	x.out = le.AppendUint16(append(x.out, 0x81), uint16(len(infos)))
	for i, info := range infos {
		x.out = append(append(append(x.out, 0, 0, 0, 0, 1, 0), info...), 1, byte('a'+i), 0)
	}
	return x
}

func (x *exchange) row(values ...[]byte) *exchange {
	x.out = append(append(x.out, 0xD1), bytes.Join(values, nil)...)
	return x
}

var latin1 = []byte{0x09, 0x04, 0xD0, 0x00, 0x34}

// texts sends a whole result of nvarchar columns.
func (x *exchange) texts(rows ...[]string) *exchange {
	infos := make([][]byte, len(rows[0]))
	for i := range infos {
		infos[i] = append([]byte{0xE7, 0x40, 0x1F}, latin1...)
	}
	x.columns(infos...)
	for _, row := range rows {
		x.row()
		for _, value := range row {
			x.out = append(le.AppendUint16(x.out, uint16(len(wide(value)))), wide(value)...)
		}
	}
	return x.done(doneMore|doneCount, len(rows))
}

// done ends a statement and, unless more follows, the reply.
func (x *exchange) done(status uint16, count int) *exchange {
	x.out = le.AppendUint64(append(le.AppendUint16(append(x.out, 0xFD), status), 0, 0), uint64(count))
	if status&doneMore == 0 {
		x.flush(true)
	}
	return x
}

func (x *exchange) flush(last bool) *exchange {
	for len(x.out) > 0 {
		size, header := min(len(x.out), 4000), []byte{4, 0, 0, 0, 0, 0, 1, 0}
		if last && size == len(x.out) {
			header[1] = 1
		}
		binary.BigEndian.PutUint16(header[2:], uint16(size+8))
		_, _ = x.client.Write(append(header, x.out[:size]...))
		x.out = x.out[size:]
	}
	x.finished = true
	return x
}

func (x *exchange) drop() {
	x.finished = true
	_ = x.client.Close()
}

func wide(s string) (b []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		b = le.AppendUint16(b, unit)
	}
	return b
}

func narrow(b []byte) string {
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = le.Uint16(b[2*i:])
	}
	return string(utf16.Decode(units))
}
