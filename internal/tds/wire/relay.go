package wire

import (
	"encoding/binary"
	"io"
)

// WriteMessage sends a client's message on.
func WriteMessage(to io.Writer, m Message) error {
	w := NewWriter(to)
	w.kind, w.out = m.Kind, m.Data
	return w.End()
}

// Packets is a stream that io.Copy writes a packet at a time, as some clients want each in a TLS record of its own.
type Packets struct{ io.Reader }

// WriteTo copies packets until reading or writing fails.
func (p Packets) WriteTo(to io.Writer) (written int64, _ error) {
	packet := make([]byte, maxPacketSize)
	for {
		if _, err := io.ReadFull(p, packet[:headerSize]); err != nil {
			return written, err
		}
		size := int(binary.BigEndian.Uint16(packet[2:]))
		if size < headerSize || size > maxPacketSize {
			return written, malformed("a packet of %d bytes", size)
		}
		if _, err := io.ReadFull(p, packet[headerSize:size]); err != nil {
			return written, err
		}
		n, err := to.Write(packet[:size])
		if written += int64(n); err != nil {
			return written, err
		}
	}
}
