package pump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// engineRows are the one result of a script on the built-in engine.
type engineRows struct {
	queryengine.Discard
	log     io.Writer
	columns []types.Column

	// The script hands over nil once its columns are known, and then each batch.
	yield  func(*types.Batch) bool
	next   func() (*types.Batch, bool)
	stop   func()
	cancel context.CancelFunc
	err    error
}

// evaluate starts a script, and waits for the columns of its result.
func (c *copier) evaluate(ctx context.Context, options queryengine.SessionOptions, script string) (*engineRows, error) {
	r := &engineRows{log: c.Log}
	ctx, r.cancel = context.WithCancel(ctx)
	r.next, r.stop = iter.Pull(func(yield func(*types.Batch) bool) {
		r.yield = yield
		session := c.Engine.NewSession(options)
		err := session.Run(ctx, script, resultSink{r})
		r.err = cmp.Or(err, session.Close())
	})
	if _, ok := r.next(); !ok {
		r.cancel()
		return nil, cmp.Or(r.err, checkResult(nil))
	}
	return r, nil
}

func (r *engineRows) Columns() []types.Column { return r.columns }

func (r *engineRows) Read(b *types.Batch) error {
	b.Reset()
	batch, ok := r.next()
	if !ok {
		return cmp.Or(r.err, io.EOF)
	}
	appendRows(b, batch, 0, batch.Rows)
	return nil
}

func (r *engineRows) Close() error {
	r.cancel()
	r.stop()
	return nil
}

type resultSink struct{ *engineRows }

func (s resultSink) Columns(columns []types.Column) error {
	if s.columns != nil {
		return errors.New("the query gives more than one result")
	}
	s.columns = slices.Clone(columns)
	return s.Rows(nil)
}

func (s resultSink) Rows(batch *types.Batch) error {
	if !s.yield(batch) {
		return context.Canceled
	}
	return nil
}

func (s resultSink) Message(m queryengine.Message) error {
	if !m.IsError() {
		fmt.Fprintln(s.log, m.Text)
	}
	return nil
}

func (c *copier) engineSource(ctx context.Context) (*source, error) {
	result, err := c.evaluate(ctx, c.Session, c.spec.Query)
	if err != nil {
		return nil, err
	}
	s := &source{label: "the query", result: result}
	for _, column := range result.columns {
		s.columns = append(s.columns, connector.Column{Column: column})
	}
	if err := checkResult(namesOf(s.columns)); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// The table through which expressions see a copy's rows, and the columns that carry their places and watermarks past those.
const (
	sourceTable = "copy_source"
	lineColumn  = "executive_line"
	markColumn  = "executive_mark"
)

// offered shows rows to the engine as one more table of the schema executive.
type offered struct {
	queryengine.State
	rows    numbered
	columns []types.Column
	opened  atomic.Bool
	// failure is the source's own, which the engine would word as an error of T-SQL.
	failure atomic.Pointer[error]
}

func offer(state queryengine.State, rows numbered) *offered {
	columns := append(slices.Clone(rows.Columns()), types.Column{Name: lineColumn, Type: types.Of(types.BigInt)})
	return &offered{State: state, rows: rows, columns: columns}
}

func (o *offered) StateTable(ctx context.Context, name string) (*queryengine.Table, error) {
	switch {
	case name == sourceTable:
		return &queryengine.Table{Columns: o.columns, Open: o.open}, nil
	case o.State != nil:
		return o.State.StateTable(ctx, name)
	}
	return nil, nil
}

func (o *offered) open(context.Context) (connector.Rows, error) {
	if o.opened.Swap(true) {
		return nil, errors.New("the expressions need to read the source twice: write them in a query instead")
	}
	return o, nil
}

func (o *offered) Columns() []types.Column { return o.columns }

func (o *offered) Read(b *types.Batch) error {
	b.Reset()
	last := len(b.Vectors) - 1
	own := types.Batch{Vectors: b.Vectors[:last]}
	if err := o.rows.Read(&own); err != nil {
		if !isEnd(err) && !errors.Is(err, context.Canceled) {
			o.failure.Store(&err)
		}
		return err
	}
	b.Rows = own.Rows
	for i := range b.Rows {
		b.Vectors[last].AppendInt(o.rows.Line(i))
	}
	return nil
}

// cause returns what lies behind an error of the query over the rows.
func (o *offered) cause(err error) error {
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	return err
}

// Close leaves the rows to computed, since the engine may never have opened them.
func (o *offered) Close() error { return nil }

// computed rows are the result of a query over offered ones. Its last column has their places.
type computed struct {
	*engineRows
	input *offered
	lines []int64
}

func (c *computed) Read(b *types.Batch) error {
	if err := c.engineRows.Read(b); err != nil {
		return c.input.cause(err)
	}
	c.lines = append(c.lines[:0], b.Vectors[len(b.Vectors)-1].Ints...)
	return nil
}

func (c *computed) Line(i int) int64 { return c.lines[i] }

func (c *computed) Close() error { return errors.Join(c.engineRows.Close(), c.input.rows.Close()) }
