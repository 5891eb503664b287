package postgres

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// copyWillDo says whether COPY does what INSERT would: it refuses views and row security, and passes rules by.
const copyWillDo = `SELECT relkind <> 'v' AND NOT relhasrules AND NOT row_security_active(oid)
	FROM pg_catalog.pg_class WHERE oid = $1::regclass`

func (c *conn) Insert(ctx context.Context, table *connector.Table, columns []connector.Column, rows connector.Rows) (int64, error) {
	name := sqltext.Quote(connector.Postgres, table.Name.Schema, table.Name.Table)
	present, err := c.checkUnchanged(ctx, table, columns)
	if err != nil {
		return 0, err
	}
	answer, err := session.Texts(ctx, c, copyWillDo, name)
	if err != nil {
		return 0, err
	}
	for i := range present {
		present[i].AnyScale = present[i].AnyScale || columns[i].AnyScale
	}
	into := name + " " + session.ColumnList(connector.Postgres, columns)
	load := func(rows connector.Rows) (int64, error) {
		if len(answer) == 0 || !session.Flag(answer[0][0]) {
			return session.InsertValues(ctx, c, "INSERT INTO "+into+" OVERRIDING SYSTEM VALUE", rows)
		}
		return c.copyRows(into, present, rows)
	}
	tests, err := c.lossTests(ctx, name, columns)
	if err != nil {
		return 0, err
	} else if len(tests) > 0 {
		return c.loadTested(ctx, tests, rows, load)
	}
	return load(rows)
}

var copyLine = regexp.MustCompile(`(?m)COPY .*?, line (\d+)`)

func (c *conn) copyRows(into string, columns []connector.Column, rows connector.Rows) (int64, error) {
	data := &session.Encoded{Rows: rows, Encode: binaryRows(columns)}
	format, input := "binary", io.MultiReader(strings.NewReader(binaryHeader), data, strings.NewReader(binaryTrailer))
	if data.Encode == nil {
		format, input, data.Encode = "text", data, session.TabText(`\\x`)
	}
	count, err := c.copyFrom("COPY "+into+" FROM STDIN (FORMAT "+format+")", input)
	return count, cmp.Or(session.WithRow(err, copyLine), data.Err)
}

// checkUnchanged matters because values were checked against the columns as they were, and the server
// would round them to a narrower type. Parsing the query locks the table's definition until the transaction ends.
func (c *conn) checkUnchanged(ctx context.Context, table *connector.Table, columns []connector.Column) ([]connector.Column, error) {
	list := session.ColumnList(connector.Postgres, columns)
	sql := "SELECT " + list[1:len(list)-1] + " FROM " + sqltext.Quote(connector.Postgres, table.Name.Schema, table.Name.Table)
	present, err := c.Describe(ctx, connector.Statement{SQL: sql})
	if err != nil {
		return nil, err
	}
	for i, now := range present {
		if now.Type.String() != columns[i].Type.String() {
			return nil, session.Changed(columns[i].Column, now.Type.String())
		}
	}
	return present, nil
}

func (c *conn) copyFrom(sql string, data io.Reader) (int64, error) {
	if c.label != c.sent {
		if err := c.command(""); err != nil {
			return 0, err
		}
	}
	c.clean = false
	tag, err := c.pg.CopyFrom(context.Background(), data, sql)
	if err != nil {
		return 0, c.translate(err)
	}
	return tag.RowsAffected(), nil
}
