package connector

import (
	"io"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// RowsOf returns rows from memory. Each value must be NULL or have its column's type.
func RowsOf(columns []types.Column, rows ...[]types.Value) Rows {
	return &memoryRows{columns: columns, rows: rows}
}

type memoryRows struct {
	columns []types.Column
	rows    [][]types.Value
}

func (r *memoryRows) Columns() []types.Column { return r.columns }

func (r *memoryRows) Read(b *types.Batch) error {
	b.Reset()
	if len(r.rows) == 0 {
		return io.EOF
	}
	for ; len(r.rows) > 0 && !b.Full(); r.rows = r.rows[1:] {
		b.AppendRow(r.rows[0]...)
	}
	return nil
}

func (r *memoryRows) Close() error { return nil }

// EachBatch passes all of rows to use, in one batch that it refills. It does not close them.
func EachBatch(rows Rows, use func(*types.Batch) error) error {
	batch := types.NewBatch(rows.Columns())
	for {
		err := rows.Read(batch)
		if err == io.EOF { //nolint:errorlint // a failed source may wrap io.EOF
			return nil
		}
		if err == nil {
			err = use(batch)
		}
		if err != nil {
			return err
		}
	}
}

// Collect reads all of a small result into memory, and closes it. It takes what Query returns.
func Collect(rows Rows, err error) ([][]types.Value, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all [][]types.Value
	err = EachBatch(rows, func(b *types.Batch) error {
		for i := range b.Rows {
			all = append(all, b.Row(i))
		}
		return nil
	})
	return all, err
}
