package eventlog

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/store"
)

// A block is events with consecutive ids that were appended at one instant.
// Storing them as one record makes a batch cost one write.
type block []Event

// blocks are keyed by the id of their last event.
var blocks = store.NewLog[block]("events")

const (
	blockFormat = 1
	// A block ends at either limit, so that reading one event stays cheap.
	blockEvents = 256
	blockText   = 32 << 10
)

// putBlocks stores the events, and returns the bytes that they take.
func putBlocks(tx *store.Tx, batch []Event) (bytes int) {
	start, text := 0, 0
	for i := range batch {
		if text += len(batch[i].Message); i+1 == len(batch) || i+1-start == blockEvents || text >= blockText {
			bytes += blocks.Put(tx, store.ID(batch[i].ID), batch[start:i+1]) + recordOverhead
			start, text = i+1, 0
		}
	}
	return bytes
}

// names are the fields that a block writes only where they differ from the event before.
func (e *Event) names() [4]*string { return [...]*string{&e.Source, &e.Server, &e.Database, &e.Task} }

// After one bit for each name that changed, these say what else follows.
const (
	hasRun = 1 << (4 + iota)
	hasCause
)

// AppendRecord writes the block.
func (b *block) AppendRecord(buf []byte) []byte {
	events, room := *b, 32
	for i := range events {
		room += len(events[i].Message) + 16
	}
	buf = append(slices.Grow(buf, room), blockFormat)
	buf = binary.AppendUvarint(buf, events[0].ID)
	buf = binary.AppendVarint(buf, events[0].Time.UnixMicro())
	buf = binary.AppendUvarint(buf, uint64(len(events)))
	before := new(Event).names()
	for i := range events {
		e, flags := &events[i], len(buf)
		buf = binary.AppendVarint(append(buf, 0, byte(e.Severity)), int64(e.Number))
		buf = appendText(buf, e.Message)
		names := e.names()
		for bit, name := range names {
			if *name != *before[bit] {
				buf[flags] |= 1 << bit
				buf = appendText(buf, *name)
			}
		}
		if before = names; e.Run != 0 {
			buf[flags] |= hasRun
			buf = binary.AppendUvarint(buf, e.Run)
		}
		if len(e.Cause) > 0 {
			buf[flags] |= hasCause
			buf = binary.AppendUvarint(buf, uint64(len(e.Cause)))
			for _, alert := range e.Cause {
				buf = appendText(buf, alert)
			}
		}
	}
	return buf
}

func appendText(buf []byte, text string) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(text))), text...)
}

// ReadRecord reads a block.
func (b *block) ReadRecord(data []byte) error {
	r := reader{data: data, copied: string(data)}
	if r.number() != blockFormat {
		return errors.New("events are stored in a format that this release does not read")
	}
	e := Event{ID: r.number(), Time: time.UnixMicro(r.signed())}
	*b = make(block, r.length())
	for i := range *b {
		flags := r.number()
		e.Severity, e.Number, e.Message, e.Run, e.Cause = int(r.number()), int(r.signed()), r.text(), 0, nil
		for bit, name := range e.names() {
			if flags&(1<<bit) != 0 {
				*name = r.text()
			}
		}
		if flags&hasRun != 0 {
			e.Run = r.number()
		}
		if flags&hasCause != 0 {
			for range r.length() {
				e.Cause = append(e.Cause, r.text())
			}
		}
		(*b)[i] = e
		e.ID++
	}
	if r.broken || len(*b) == 0 {
		return errors.New("a block of events is cut short")
	}
	return nil
}

// A reader takes all its texts from one copy of the record.
type reader struct {
	data   []byte
	copied string
	at     int
	broken bool
}

func (r *reader) number() uint64 {
	n, width := binary.Uvarint(r.data[r.at:])
	r.advance(width)
	return n
}

func (r *reader) signed() int64 {
	n, width := binary.Varint(r.data[r.at:])
	r.advance(width)
	return n
}

func (r *reader) advance(width int) {
	r.broken = r.broken || width <= 0
	r.at += max(width, 0)
}

// length reads a count of things that each take at least a byte.
func (r *reader) length() int {
	n := r.number()
	if n > uint64(len(r.data)-r.at) {
		r.broken = true
		return 0
	}
	return int(n)
}

func (r *reader) text() string {
	n := r.length()
	r.at += n
	return r.copied[r.at-n : r.at]
}
