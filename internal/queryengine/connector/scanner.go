package connector

import (
	"context"
	"errors"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Scanner is a source with no SQL of its own. Its tables are read whole, and the engine does the rest.
type Scanner interface {
	// Scan reads some columns, or none, of a table that Table returned. They keep the types that it gave.
	Scan(ctx context.Context, table *Table, columns []types.Column) (Rows, error)
}

// NoSQL is the dialect of a Scanner.
const NoSQL Dialect = ""

// ErrNoSQL is what a Scanner answers to a query.
var ErrNoSQL = errors.New("this source runs no SQL of its own: name one of its tables, as in server...table")

// WithoutSQL is embedded in a Scanner, and gives it the methods of a Source that concern SQL.
type WithoutSQL struct{}

// Dialect returns NoSQL.
func (WithoutSQL) Dialect() Dialect { return NoSQL }

// Describe returns ErrNoSQL.
func (WithoutSQL) Describe(context.Context, Statement) ([]Column, error) { return nil, ErrNoSQL }

// Query returns ErrNoSQL.
func (WithoutSQL) Query(context.Context, Statement) (Rows, error) { return nil, ErrNoSQL }

// Pick returns the row that holds, of some values by name, those of the given columns. A missing one is NULL.
func Pick(values map[string]types.Value, columns []types.Column) []types.Value {
	row := make([]types.Value, len(columns))
	for i, c := range columns {
		row[i] = values[c.Name]
	}
	return row
}
