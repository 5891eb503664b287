package pump

import (
	"context"
	"io"
	"sort"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A stream reads ahead on a goroutine of its own, so that source and destination work at the same time.
type stream struct {
	columns      []types.Column
	ready, spare chan *chunk
	stop         context.CancelFunc
	// failure is set before ready is closed.
	failure error

	// next has been waited for, but not read.
	next *chunk
	// lines are the places in the source of the rows last read, and before counts the rows before those.
	lines  []int64
	before int64
	// jumps say where the earlier rows were, for a server that names a row long after it was sent.
	jumps []jump
	// err is what Read has returned at the end, if that was not io.EOF.
	err error
}

// A chunk is some rows, with the place of each in the source.
type chunk struct {
	*types.Batch
	lines []int64
}

// readAhead is the number of batches in flight, which bounds a copy's memory.
const readAhead = 4

// newStream takes over rows. They must have been opened under a context that stop ends.
func newStream(ctx context.Context, stop context.CancelFunc, rows numbered, label string) *stream {
	s := &stream{columns: rows.Columns(), ready: make(chan *chunk, readAhead), spare: make(chan *chunk, readAhead), stop: stop}
	for range readAhead {
		s.spare <- &chunk{Batch: types.NewBatch(s.columns)}
	}
	go func() {
		defer close(s.ready)
		defer rows.Close()
		if s.failure = s.fill(ctx, rows); !isEnd(s.failure) {
			s.failure = at(label, s.failure)
		}
	}()
	return s
}

func (s *stream) fill(ctx context.Context, rows numbered) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case c := <-s.spare:
			if err := rows.Read(c.Batch); err != nil {
				return err
			}
			c.lines = c.lines[:0]
			for i := range c.Rows {
				c.lines = append(c.lines, rows.Line(i))
			}
			s.ready <- c
		}
	}
}

// wait returns once the source has given its first rows, ended or failed.
func (s *stream) wait() error {
	if s.next == nil {
		s.next = <-s.ready
	}
	if s.next == nil && !isEnd(s.failure) {
		s.err = s.failure
	}
	return s.err
}

func (s *stream) Columns() []types.Column { return s.columns }

func (s *stream) Read(b *types.Batch) error {
	s.before, s.lines = s.count(), s.lines[:0]
	if b.Reset(); s.wait() != nil || s.next == nil {
		return s.failure
	}
	*b, *s.next.Batch = *s.next.Batch, *b
	s.lines, s.next.lines = s.next.lines, s.lines
	s.noteJumps()
	s.spare <- s.next
	s.next = nil
	return nil
}

// A jump is a row, counted from 1, whose place is ahead of that number by another distance than the row before.
type jump struct{ row, ahead int64 }

// maxJumps bounds their memory. The places of later rows are forgotten.
const maxJumps = 100_000

func (s *stream) noteJumps() {
	for i, line := range s.lines {
		if row, n := s.before+int64(i)+1, len(s.jumps); n == 0 || n < maxJumps && s.jumps[n-1].ahead != line-row {
			s.jumps = append(s.jumps, jump{row, line - row})
		}
	}
}

// place returns where in the source a row that has been read was, or 0 if that is not known.
func (s *stream) place(row int64) int64 {
	if row > s.before && row <= s.count() {
		return s.lines[row-s.before-1]
	}
	after := sort.Search(len(s.jumps), func(i int) bool { return s.jumps[i].row > row })
	if after == 0 || after == maxJumps || row > s.count() {
		return 0
	}
	return row + s.jumps[after-1].ahead
}

// count is the number of rows that have been read.
func (s *stream) count() int64 { return s.before + int64(len(s.lines)) }

// Close returns once the source has been closed.
func (s *stream) Close() error {
	s.stop()
	for range s.ready {
	}
	return nil
}

func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // a failed source may wrap io.EOF

// appendRows adds rows from to to-1 of a batch with the same columns.
func appendRows(into, b *types.Batch, from, to int) {
	if from == to {
		return
	}
	into.Rows += to - from
	for i := range into.Vectors {
		dst, src := &into.Vectors[i], &b.Vectors[i]
		dst.Nulls = append(dst.Nulls, src.Nulls[from:to]...)
		switch src.Type.Kind.Storage() {
		case types.InInts:
			if dst.Ints = append(dst.Ints, src.Ints[from:to]...); src.Type.Kind == types.DateTimeOffset {
				dst.Offsets = append(dst.Offsets, src.Offsets[from:to]...)
			}
		case types.InFloats:
			dst.Floats = append(dst.Floats, src.Floats[from:to]...)
		case types.InDecimals:
			dst.Decimals = append(dst.Decimals, src.Decimals[from:to]...)
		case types.InBytes:
			for row := from; row < to; row++ {
				dst.Data = append(dst.Data, src.Bytes(row)...)
				dst.Ends = append(dst.Ends, len(dst.Data))
			}
		}
	}
}

// A window is part of a batch, as rows to be read once.
type window struct {
	columns  []types.Column
	batch    *types.Batch
	from, to int
}

var _ connector.Rows = (*window)(nil)

func (w *window) Columns() []types.Column { return w.columns }

func (w *window) Read(b *types.Batch) error {
	if b.Reset(); w.from == w.to {
		return io.EOF
	}
	appendRows(b, w.batch, w.from, w.to)
	w.from = w.to
	return nil
}

func (w *window) Close() error { return nil }
