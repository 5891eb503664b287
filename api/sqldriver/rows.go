package sqldriver

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"iter"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// rows streams a script's results. The script runs as a coroutine, only while the reader waits for it.
type rows struct {
	conn *conn
	pull func() (event, bool)
	err  error // the script's, once it has ended

	columns []types.Column
	batch   *types.Batch
	row     int
	next    []types.Column // of the following result, once this one has ended
	ended   bool           // this result has no more batches
}

// event is a result's start, or a batch of its rows.
type event struct {
	columns []types.Column
	batch   *types.Batch
}

type eventSink struct {
	counter
	yield  func(event) bool
	failed bool
}

func (s *eventSink) Columns(columns []types.Column) error { return s.send(event{columns: columns}) }

func (s *eventSink) Rows(batch *types.Batch) error { return s.send(event{batch: batch}) }

// send holds back what follows an error, so that a result which was cut short ends with that error.
func (s *eventSink) send(e event) error {
	if !s.failed {
		s.yield(e)
	}
	return nil
}

func (s *eventSink) Message(m queryengine.Message) error {
	s.failed = s.failed || m.IsError()
	return s.counter.Message(m)
}

func openRows(ctx context.Context, c *conn, query string) (driver.Rows, error) {
	r := &rows{conn: c}
	// Close pulls to the end, so the coroutine never needs stopping.
	r.pull, _ = iter.Pull(func(yield func(event) bool) {
		r.err = c.session.Run(ctx, query, &eventSink{counter: counter{onMessage: c.owner.onMessage}, yield: yield})
	})
	if r.advance(); r.err != nil {
		return nil, r.err
	}
	if r.next != nil {
		r.start()
	}
	c.reading = true
	return r, nil
}

func (r *rows) advance() {
	e, _ := r.pull()
	r.batch, r.row, r.next, r.ended = e.batch, 0, e.columns, e.batch == nil
}

func (r *rows) start() { r.columns, r.next, r.ended = r.next, nil, false }

func (r *rows) Next(dest []driver.Value) error {
	for r.batch == nil || r.row == r.batch.Rows {
		if r.ended {
			return cmp.Or(r.err, io.EOF)
		}
		r.advance()
	}
	for i := range dest {
		dest[i] = r.batch.Vectors[i].Value(r.row).Go()
	}
	r.row++
	return nil
}

func (r *rows) HasNextResultSet() bool { return r.next != nil }

func (r *rows) NextResultSet() error {
	for !r.ended {
		r.advance()
	}
	if r.next == nil {
		return cmp.Or(r.err, io.EOF)
	}
	r.start()
	return nil
}

// Close runs the script to its end, so that its later statements are not skipped
// and their errors not lost. To stop it instead, cancel its context.
func (r *rows) Close() error {
	for r.NextResultSet() == nil {
	}
	r.conn.reading = false
	return r.err
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	name, _, _ := strings.Cut(r.columns[i].Type.String(), "(")
	return strings.ToUpper(name)
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) { return r.columns[i].Nullable, true }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.columns[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind.IsDecimal()
}
