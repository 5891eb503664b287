package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net"
	"strconv"
)

// Login is what a client says of itself.
type Login struct {
	// Version is the newest that both sides speak.
	Version                       Version
	PacketSize                    int
	User, Password, App, Database string
}

// Version is a version of the protocol, as a login gives it.
type Version uint32

// The versions at which something changed.
const (
	Version71 Version = 0x71000000
	Version72 Version = 0x72000000
	Version73 Version = 0x73000000
	Version74 Version = 0x74000004
	// version80 is 7.4 inside a TLS connection that comes first.
	version80 Version = 0x08000000
)

// MaxLoginSize limits each message before a login has succeeded.
const MaxLoginSize = 64 << 10

// productVersion tells drivers, which go by SQL Server's numbers, that they may use all of the protocol.
var productVersion = []byte{16, 0, 0x03, 0xE8}

// collation is SQL_Latin1_General_CP1_CI_AS. It makes clients send varchar in Windows-1252.
var collation = []byte{0x09, 0x04, 0xD0, 0x00, 0x34}

// ParseLogin reads a LOGIN7 message.
func ParseLogin(data []byte) (Login, error) {
	const fixedSize, userAt, passwordAt, appAt, databaseAt = 86, 40, 44, 48, 68
	if len(data) < fixedSize {
		return Login{}, malformed("a login of %d bytes", len(data))
	}
	var err error
	field := func(at int) []byte {
		c := cursor{rest: data}
		c.take(int(le.Uint16(data[at:])))
		value := c.take(2 * int(le.Uint16(data[at+2:])))
		err = cmp.Or(err, c.err)
		return value
	}
	password := bytes.Clone(field(passwordAt))
	for i, b := range password {
		b ^= 0xA5
		password[i] = b<<4 | b>>4
	}
	login := Login{
		Version:    min(Version(le.Uint32(data[4:])), Version74),
		PacketSize: int(min(max(cmp.Or(le.Uint32(data[8:]), defaultPacketSize), minPacketSize), maxReplyPacketSize)),
		User:       DecodeText(field(userAt)), Password: DecodeText(password),
		App: DecodeText(field(appAt)), Database: DecodeText(field(databaseAt)),
	}
	if login.Version == version80 {
		login.Version = Version74
	}
	return login, err
}

// AcceptLogin sends the whole reply to a login, after which the packet size that it asked for holds.
func (w *Writer) AcceptLogin(login Login, product, database string) error {
	const tSQL = 1
	w.DatabaseChanged(database, "")
	w.token(tokenEnvChange, append(append([]byte{envCollation, byte(len(collation))}, collation...), 0))
	w.textChanged(envLanguage, "us_english", "")
	ack := binary.BigEndian.AppendUint32([]byte{tSQL}, uint32(login.Version))
	w.token(tokenLoginAck, append(appendCounted(ack, product, 1), productVersion...))
	w.textChanged(envPacketSize, strconv.Itoa(login.PacketSize), strconv.Itoa(w.packetSize))
	w.Done(Done{})
	err := w.End()
	w.packetSize = login.PacketSize
	return err
}

// Encryption is what one side of a prelogin says of TLS.
type Encryption byte

// The stances on TLS.
const (
	EncryptionOff Encryption = iota // for the login alone, unless the other side insists
	EncryptionOn
	EncryptionUnsupported
	EncryptionRequired
)

// Options of a prelogin.
const (
	optionEncryption = 1
	optionsEnd       = 0xFF
)

// ParsePrelogin reads a client's stance on TLS.
func ParsePrelogin(data []byte) (Encryption, error) {
	const entrySize = 5
	for entry := data; len(entry) >= entrySize && entry[0] != optionsEnd; entry = entry[entrySize:] {
		if at := int(binary.BigEndian.Uint16(entry[1:])); entry[0] == optionEncryption && at < len(data) {
			return Encryption(data[at] & 3), nil
		}
	}
	return 0, malformed("a prelogin says nothing of encryption")
}

// Prelogin sends the whole reply to a prelogin. It declines multiple active result sets.
func (w *Writer) Prelogin(e Encryption) error {
	// By option number: the version, encryption, the instance, the thread, and multiple active result sets.
	values := [][]byte{append(bytes.Clone(productVersion), 0, 0), {byte(e)}, {0}, {}, {0}}
	at := 5*len(values) + 1
	for option, value := range values {
		w.Append(byte(option), 0, byte(at), 0, byte(len(value)))
		at += len(value)
	}
	w.Append(optionsEnd)
	w.Append(bytes.Join(values, nil)...)
	return w.End()
}

// A Tunnel carries a TLS handshake inside prelogin packets, as versions before 8.0 do.
type Tunnel struct {
	net.Conn
	// Open is set once the handshake is over, and lets bytes pass as they are.
	Open bool

	unread []byte
}

func (t *Tunnel) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		if t.Open {
			return t.Conn.Read(p)
		}
		m, err := ReadMessage(t.Conn, MaxLoginSize)
		if err != nil {
			return 0, err
		}
		if m.Kind != KindPrelogin || len(m.Data) == 0 {
			return 0, malformed("the client did not begin TLS")
		}
		t.unread = m.Data
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

func (t *Tunnel) Write(p []byte) (int, error) {
	if t.Open {
		return t.Conn.Write(p)
	}
	w := NewWriter(t.Conn)
	w.kind = KindPrelogin
	w.Append(p...)
	return len(p), w.End()
}
