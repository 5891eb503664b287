package sqlhost

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/store"
)

// A field is a column of a table whose rows are values of T.
type field[T any] struct {
	types.Column
	of func(*T) types.Value
}

// listing makes a table of a list that a service gives page by page, so that no read of the store stays open.
func listing[T any](list func(store.Page) (store.List[T], error), fields ...field[T]) *queryengine.Table {
	columns := make([]types.Column, len(fields))
	for i, f := range fields {
		columns[i] = f.Column
	}
	return &queryengine.Table{Columns: columns, Open: func(context.Context) (connector.Rows, error) {
		return &pages[T]{columns: columns, fields: fields, list: list}, nil
	}}
}

type pages[T any] struct {
	columns []types.Column
	fields  []field[T]
	list    func(store.Page) (store.List[T], error)
	cursor  string
	done    bool
}

func (p *pages[T]) Columns() []types.Column { return p.columns }
func (p *pages[T]) Close() error            { return nil }

func (p *pages[T]) Read(batch *types.Batch) error {
	batch.Reset()
	row := make([]types.Value, len(p.fields))
	for batch.Len() == 0 {
		if p.done {
			return io.EOF
		}
		page, err := p.list(store.Page{Limit: store.MaxLimit, Cursor: p.cursor})
		if err != nil {
			return err
		}
		p.cursor, p.done = page.Next, page.Next == ""
		for i := range page.Items {
			for j, f := range p.fields {
				row[j] = f.of(&page.Items[i])
			}
			batch.AppendRow(row...)
		}
	}
	return nil
}

// The constructors of fields. Empty text, a zero id and a zero time are NULL.

func column[T any](name string, t types.Type, of func(*T) types.Value) field[T] {
	return field[T]{types.Column{Name: name, Type: t, Nullable: true}, of}
}

func text[T any](name string, of func(*T) string) field[T] {
	return column(name, types.Sized(types.NVarChar, types.Max), func(item *T) types.Value {
		if s := of(item); s != "" {
			return types.NewString(types.NVarChar, strings.ToValidUTF8(s, "\uFFFD"))
		}
		return types.Value{}
	})
}

func id[T any](name string, of func(*T) uint64) field[T] {
	return column(name, types.Of(types.BigInt), func(item *T) types.Value {
		if n := of(item); n != 0 {
			return types.NewInt(types.BigInt, int64(n))
		}
		return types.Value{}
	})
}

func number[T any](name string, of func(*T) int) field[T] {
	return column(name, types.Of(types.Int), func(item *T) types.Value { return types.NewInt(types.Int, int64(of(item))) })
}

func flag[T any](name string, of func(*T) bool) field[T] {
	return column(name, types.Of(types.Bit), func(item *T) types.Value { return types.NewBit(of(item)) })
}

func seconds[T any](name string, of func(*T) float64) field[T] {
	return column(name, types.Of(types.Float), func(item *T) types.Value {
		if s := of(item); s != 0 {
			return types.NewFloat(types.Float, s)
		}
		return types.Value{}
	})
}

func instant[T any](name string, of func(*T) *time.Time) field[T] {
	t := types.TimeOf(types.DateTimeOffset, 3)
	return column(name, t, func(item *T) types.Value {
		if at := of(item); at != nil && !at.IsZero() {
			return types.NewTime(t, at.UTC().Truncate(time.Millisecond))
		}
		return types.Value{}
	})
}
