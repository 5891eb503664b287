package trino

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

var errNoCatalog = errors.New("name a catalog, as in server.catalog.schema.table, or give the URL a default one")

// ask runs a query in which each $ stands for a catalog's information_schema.
func (s *Source) ask(ctx context.Context, catalog, query string, args ...string) ([][]string, error) {
	if catalog == "" {
		return nil, errNoCatalog
	}
	rows, err := s.Texts(ctx, "", strings.ReplaceAll(query, "$", sqltext.Quote(connector.Trino, catalog, "information_schema")), args...)
	if failure, ok := errors.AsType[*connector.Error](err); ok && failure.Number == errCatalogNotFound {
		return nil, fmt.Errorf("catalog %q %w", catalog, connector.ErrNotFound)
	}
	return rows, err
}

// Tables implements connector.Source. In the URL's catalog it lists only the URL's schema, if there is one, as a lake may be vast.
func (s *Source) Tables(ctx context.Context, database string) ([]connector.Entry, error) {
	catalog, schema := s.place(connector.Name{Database: database})
	test := "= ?"
	if schema == "" {
		test, schema = "<> ?", "information_schema"
	}
	return session.Entries(s.ask(ctx, catalog,
		"SELECT table_catalog, table_schema, table_name, table_type = 'VIEW' FROM $.tables WHERE table_schema "+test+" ORDER BY 2, 3", schema))
}

const tableQuery = `SELECT c.column_name, c.data_type, c.is_nullable = 'YES', t.table_type = 'VIEW' FROM $.columns c, $.tables t
	WHERE c.table_schema = ? AND c.table_name = ? AND t.table_schema = ? AND t.table_name = ? ORDER BY c.ordinal_position`

// Table implements connector.Source. Trino knows no keys or checks, and all its names are in lower case.
func (s *Source) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	table := &connector.Table{Name: connector.Name{Table: strings.ToLower(name.Table)}, RowEstimate: -1, NoRollback: true}
	at := &table.Name
	if at.Database, at.Schema = s.place(name); at.Database != "" && at.Schema == "" {
		return nil, fmt.Errorf("table %q %w: name its schema in catalog %q", name.Table, connector.ErrNotFound, at.Database)
	}
	rows, err := s.ask(ctx, at.Database, tableQuery, at.Schema, at.Table, at.Schema, at.Table)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("table %q %w in schema %q", name.Table, connector.ErrNotFound, at.Schema)
	}
	for _, row := range rows {
		column := describe(row[0], row[1])
		column.Nullable, table.View = session.Flag(row[2]), session.Flag(row[3])
		table.Columns = append(table.Columns, column)
	}
	// A table can do without statistics. Its own are in the row that names no column.
	stats, _ := s.Texts(ctx, "", "SHOW STATS FOR "+sqltext.Quote(connector.Trino, at.Database, at.Schema, at.Table))
	for _, row := range stats {
		if count, err := strconv.ParseFloat(row[4], 64); err == nil && row[0] == "" {
			table.RowEstimate = int64(count)
		}
	}
	return table, ctx.Err()
}
