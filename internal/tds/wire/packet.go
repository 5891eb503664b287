// Package wire reads and writes the server's side of TDS, SQL Server's protocol, from version 7.1 on.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A Message is the joined payload of a run of packets.
type Message struct {
	Kind Kind
	Data []byte
	// Reset asks for a fresh session first, and KeepTransaction that an open transaction outlive that.
	Reset, KeepTransaction bool
	// Withdrawn says that the client gave up while it was sending.
	Withdrawn bool
}

// Kind says what a message holds.
type Kind byte

// The kinds of message.
const (
	KindBatch       Kind = 1
	KindRPC         Kind = 3
	KindReply       Kind = 4
	KindAttention   Kind = 6
	KindBulk        Kind = 7
	KindTransaction Kind = 14
	KindLogin       Kind = 16
	KindPrelogin    Kind = 18
)

// Bits of a packet's status.
const (
	statusLast                 = 0x01
	statusIgnore               = 0x02
	statusReset                = 0x08
	statusResetKeepTransaction = 0x10
)

const (
	headerSize        = 8
	minPacketSize     = 512
	defaultPacketSize = 4096
	maxPacketSize     = 32767
	// maxReplyPacketSize lets each packet be one TLS record.
	maxReplyPacketSize = 16383
)

// ErrMalformed is in the chain of every error after which a connection cannot be trusted to be in step.
var ErrMalformed = errors.New("the TDS stream is not valid")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// ReadMessage reads one message of at most limit bytes. Its memory grows only as the bytes arrive.
func ReadMessage(r io.Reader, limit int) (Message, error) {
	var m Message
	var data bytes.Buffer
	var header [headerSize]byte
	for first := true; ; first = false {
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return m, err
		}
		kind, status, size := Kind(header[0]), header[1], int(binary.BigEndian.Uint16(header[2:]))
		if first {
			m = Message{Kind: kind, Reset: status&(statusReset|statusResetKeepTransaction) != 0, KeepTransaction: status&statusResetKeepTransaction != 0}
		}
		last := status&statusLast != 0
		switch {
		case kind == 0 || kind > KindPrelogin || kind != m.Kind:
			return m, malformed("unexpected packet type %d", kind)
		case size < headerSize || size > maxPacketSize || size == headerSize && !last:
			return m, malformed("a packet of %d bytes", size)
		case data.Len()+size-headerSize > limit && limit >= 1<<20:
			return m, malformed("a request is longer than the limit of %d MB", limit>>20)
		case data.Len()+size-headerSize > limit:
			return m, malformed("a request is longer than the limit of %d KB", limit>>10)
		}
		data.Grow(size)
		payload := data.AvailableBuffer()[:size-headerSize]
		if _, err := io.ReadFull(r, payload); err != nil {
			return m, err
		}
		if data.Write(payload); last {
			m.Data, m.Withdrawn = data.Bytes(), status&statusIgnore != 0
			return m, nil
		}
	}
}

// A Writer gathers tokens, and sends them as packets, each in one Write.
type Writer struct {
	// Version decides the shape of many tokens.
	Version Version

	to         io.Writer
	kind       Kind
	packetSize int
	sequence   byte
	out        []byte // what has not been sent
	packet     []byte
	formats    []format // of the open result's columns
}

// NewWriter returns a writer of replies in the newest version.
func NewWriter(to io.Writer) *Writer {
	return &Writer{Version: Version74, to: to, kind: KindReply, packetSize: defaultPacketSize}
}

// Append adds bytes that are already in the protocol's form.
func (w *Writer) Append(data ...byte) { w.out = append(w.out, data...) }

// Flush sends what has been gathered, as part of a message that goes on.
func (w *Writer) Flush() error { return w.send(len(w.out), 0) }

// End sends what has been gathered, and ends the message.
func (w *Writer) End() error {
	const keep = 256 << 10
	err := w.send(len(w.out), statusLast)
	if w.sequence = 0; cap(w.out) > keep {
		w.out = nil
	}
	return err
}

// sendFull sends as many full packets as there are.
func (w *Writer) sendFull() error {
	return w.send(len(w.out)-len(w.out)%(w.packetSize-headerSize), 0)
}

func (w *Writer) send(n int, lastStatus byte) error {
	defer func() { w.out = w.out[:copy(w.out, w.out[n:])] }()
	for rest := w.out[:n]; len(rest) > 0; {
		size, status := min(len(rest), w.packetSize-headerSize), byte(0)
		if size == len(rest) {
			status = lastStatus
		}
		w.sequence++
		w.packet = binary.BigEndian.AppendUint16(append(w.packet[:0], byte(w.kind), status), uint16(headerSize+size))
		w.packet = append(append(w.packet, 0, 0, w.sequence, 0), rest[:size]...)
		if _, err := w.to.Write(w.packet); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}
