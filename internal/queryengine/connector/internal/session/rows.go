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
	read   int64
	err    error // set once the query has ended
}

var errRowsClosed = errors.New("the rows are closed")

func startQuery(ctx context.Context, l *lease, query connector.Statement, stoppable bool, ended func(error)) (connector.Rows, error) {
	inner, cancel := context.WithCancel(ctx)
	stopWatching := l.watch(inner)
	r := &rows{ctx: ctx, abandon: func() {}}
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
		err = r.cursor.Fill(b)
	}
	switch refused, isValue := errors.AsType[*connector.ValueError](err); {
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
		if isValue {
			refused.Row += r.read
		}
		_ = r.Close()
		r.err = err
	default:
		_ = r.cursor.Drain()
		r.err = r.finish(err)
	}
	b.Reset()
	return r.err
}

func (r *rows) Close() error {
	if r.err == nil {
		r.abandon()
		r.err = errRowsClosed
		_ = r.finish(r.cursor.Drain())
	}
	return nil
}
