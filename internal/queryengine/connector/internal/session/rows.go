package session

import (
	"context"
	"errors"
	"io"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// rows gives up its connection as soon as the query ends, well or badly.
type rows struct {
	ctx    context.Context
	cursor Cursor
	// abandon stops the query on the server. It does nothing in a transaction, which that would end.
	abandon func()
	// finish takes the query's outcome, frees the connection, and returns the outcome to report.
	finish func(error) error
	reject func(*connector.ValueError) error
	read   int64
	err    error // set once the query has ended
}

var errRowsClosed = errors.New("the rows are closed")

func startQuery(ctx context.Context, l *lease, query connector.Statement, stoppable bool, ended func(error)) (connector.Rows, error) {
	inner, cancel := context.WithCancel(ctx)
	stopWatching := l.watch(inner)
	r := &rows{ctx: ctx, abandon: func() {}, reject: query.Reject}
	if stoppable {
		r.abandon = cancel
	}
	r.finish = func(err error) error {
		err = stopWatching(err)
		cancel()
		ended(err)
		return err
	}
	l.note(query.SQL)
	var err error
	if r.cursor, err = l.Query(inner, query); err != nil {
		return nil, r.finish(err)
	}
	return r, nil
}

func (r *rows) Columns() []types.Column { return r.cursor.Columns() }

func (r *rows) Read(b *types.Batch) error {
	b.Reset()
	if r.err != nil {
		return r.err
	}
	err := r.ctx.Err()
	if err == nil {
		err = r.fill(b)
	}
	switch _, isValue := errors.AsType[*connector.ValueError](err); {
	case err == nil:
		r.read += int64(b.Rows)
		return nil
	case err == io.EOF: //nolint:errorlint // a lost connection may wrap io.EOF, and is no end of the rows
		if r.err = r.finish(nil); r.err == nil {
			r.err = io.EOF
			if b.Rows > 0 {
				return nil
			}
		}
	case isValue, errors.Is(err, connector.ErrChanged):
		_ = r.Close()
		r.err = err
	default:
		_ = r.cursor.Drain()
		r.err = r.finish(err)
	}
	b.Reset()
	return r.err
}

func (r *rows) fill(b *types.Batch) error {
	for {
		err := r.cursor.Fill(b)
		refused, isValue := errors.AsType[*connector.ValueError](err)
		if !isValue {
			return err
		}
		if refused.Row += r.read; r.reject == nil || errors.Is(err, connector.ErrChanged) {
			return err
		}
		if failure := r.reject(refused); failure != nil {
			refused.Err = failure
			return refused
		}
		r.read++
	}
}

// Unreadable takes back a row whose value in one column could not be added to b, and describes it.
// add is what adds a column's value to a vector, and raw gives the source's text of one that cannot be.
func Unreadable(b *types.Batch, column string, cause error, add func(int, *types.Vector) error, raw func(int) []byte) error {
	e := &connector.ValueError{Row: int64(b.Rows) + 1, Column: column, Texts: make([]types.Value, len(b.Vectors)), Err: cause}
	for i := range b.Vectors {
		b.Vectors[i].Truncate(b.Rows)
		if v := (types.Vector{Type: b.Vectors[i].Type}); add(i, &v) != nil {
			e.Texts[i] = types.NewText(string(raw(i)))
		} else if !v.Nulls[0] {
			e.Texts[i] = types.NewText(v.Value(0).String())
		}
	}
	return e
}

func (r *rows) Close() error {
	if r.err == nil {
		r.abandon()
		r.err = errRowsClosed
		_ = r.finish(r.cursor.Drain())
	}
	return nil
}
