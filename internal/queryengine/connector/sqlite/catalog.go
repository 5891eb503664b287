package sqlite

import (
	"context"
	"fmt"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

const (
	listTables = `SELECT '', '', name, type = 'view' FROM sqlite_schema
		WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`
	listColumns = `SELECT name, type, "notnull", dflt_value IS NOT NULL, pk, hidden > 1 FROM pragma_table_xinfo(?) WHERE hidden <> 1`
	listKeys    = `SELECT l.name, l.origin = 'pk', i.name FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l."unique" AND NOT l.partial ORDER BY l.origin = 'pk' DESC, l.name, i.seqno`

	// No pragma tells a column's collation, but a UNION compares by that of its first part.
	countDistinct = `SELECT count(*) FROM (SELECT %s FROM %s WHERE 0 UNION VALUES ('a'), ('A'), ('b'), ('b '), ('b  '))`

	// countedRows limits the counting that stands in for statistics.
	countedRows = 10_000
)

// Tables implements connector.Source.
func (s *Source) Tables(ctx context.Context, database string) ([]connector.Entry, error) {
	return session.Entries(s.Texts(ctx, database, listTables))
}

// Table implements connector.Source. The schema may be empty, main or dbo.
func (s *Source) Table(ctx context.Context, name connector.Name) (table *connector.Table, err error) {
	if _, err := connector.Match("schema", name.Schema, []string{"", "main", "dbo"}); err != nil {
		return nil, err
	}
	err = s.With(ctx, name.Database, func(c session.Conn) (err error) {
		table, err = c.(*conn).table(ctx, name.Table)
		return err
	})
	return table, err
}

func (c *conn) table(ctx context.Context, name string) (*connector.Table, error) {
	found, err := session.Texts(ctx, c, listTables)
	if err != nil {
		return nil, err
	}
	if found, err = session.Pick("table", name, found, 2); err != nil {
		return nil, err
	}
	table := &connector.Table{Name: connector.Name{Table: found[0][2]}, View: session.Flag(found[0][3]), RowEstimate: -1}
	keys, err := session.Texts(ctx, c, listKeys, table.Name.Table)
	if err != nil {
		return nil, err
	}
	table.Keys = session.Keys(keys)
	columns, err := session.Texts(ctx, c, listColumns, table.Name.Table)
	if err != nil {
		return nil, err
	}
	indexedKey := len(table.Keys) > 0 && table.Keys[0].Primary
	for _, row := range columns {
		col, err := c.tableColumn(ctx, table.Name.Table, row)
		if err != nil {
			return nil, err
		}
		// A primary key that needs no index is the rowid.
		if session.Number(row[4]) > 0 && !indexedKey {
			col.Identity, col.HasDefault, col.Nullable = true, true, false
			table.Keys = slices.Insert(table.Keys, 0, connector.Key{Columns: []string{col.Name}, Primary: true})
		}
		table.Columns = append(table.Columns, col)
	}
	if table.View {
		return table, nil
	}
	definitions, err := session.Texts(ctx, c, "SELECT sql FROM sqlite_schema WHERE name = ? AND type = 'table' AND rootpage > 0", table.Name.Table)
	if err != nil {
		return nil, err
	}
	for _, definition := range definitions {
		table.Checks = syntax.Checks(definition[0])
	}
	table.RowEstimate, err = c.estimate(ctx, sqltext.Quote(connector.SQLite, table.Name.Table))
	return table, err
}

func (c *conn) tableColumn(ctx context.Context, table string, row []string) (connector.Column, error) {
	col := column(row[0], row[1])
	col.Nullable, col.HasDefault, col.Computed = !session.Flag(row[2]), session.Flag(row[3]), session.Flag(row[5])
	name, from := sqltext.Quote(connector.SQLite, col.Name), sqltext.Quote(connector.SQLite, table)
	// A view reports BLOB for a column that has no type.
	if col.Type.Kind == types.Null || col.NativeType == "blob" {
		sampled, err := c.Describe(ctx, connector.Statement{SQL: "SELECT " + name + " FROM " + from})
		if err != nil {
			return col, err
		}
		col.Type = sampled[0].Type
		col.AsText = col.Type.Kind.IsText() // it may hold numbers, which SQLite does not compare as text
	}
	if !col.Type.Kind.IsText() {
		return col, nil
	}
	distinct, err := session.Texts(ctx, c, fmt.Sprintf(countDistinct, name, from))
	if err != nil {
		return col, err
	}
	switch col.NativeCollation = "BINARY"; distinct[0][0] {
	case "4": // it folds only ASCII letters
		col.NativeCollation, col.Type.Collation = "NOCASE", types.Collation{IgnoreCase: true, Opaque: "NOCASE"}
	case "3":
		col.NativeCollation, col.Type.Collation = "RTRIM", types.Collation{IgnoreTrailingSpaces: true}
	}
	return col, nil
}

// estimate counts a small table, and judges a large one by the span of its rowids, if it has them.
func (c *conn) estimate(ctx context.Context, table string) (int64, error) {
	counted, err := session.Texts(ctx, c, fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d)", table, countedRows))
	if err != nil {
		return 0, err
	}
	if count := session.Estimate(counted[0][0]); count < countedRows {
		return count, nil
	}
	span, err := session.Texts(ctx, c, fmt.Sprintf("SELECT (SELECT max(_rowid_) FROM %[1]s) - (SELECT min(_rowid_) FROM %[1]s) + 1", table))
	if err != nil {
		return -1, ctx.Err()
	}
	return session.Estimate(span[0][0]), nil
}
