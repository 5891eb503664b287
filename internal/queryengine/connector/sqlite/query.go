package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/mattn/go-sqlite3"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// sampleRows is how many rows decide the type of a column that declares none. A later value that does not fit is refused.
const sampleRows = 100_000

func oneStatement(sql string) (string, error) {
	parts, err := split(sql)
	if err != nil {
		return "", err
	}
	if len(parts) != 1 {
		return "", errors.New("a SQLite query must be one statement")
	}
	return parts[0].Text, nil
}

func (c *conn) Describe(ctx context.Context, query connector.Statement) ([]connector.Column, error) {
	sql, err := oneStatement(query.SQL)
	if err != nil {
		return nil, err
	}
	args := session.DriverArgs(query.Args, argument)
	if err := c.checkReadOnly(ctx, sql, args); err != nil {
		return nil, err
	}
	rows, declared, err := c.query(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns := make([]connector.Column, len(declared))
	var untyped []int
	for i, name := range rows.Columns() {
		if columns[i] = column(name, declared[i]); columns[i].Type.Kind == types.Null {
			untyped = append(untyped, i)
		}
	}
	values := make([]driver.Value, len(columns))
	for n := 0; n < sampleRows && len(untyped) > 0; n++ {
		if more, err := session.Next(rows, values); err != nil {
			return nil, c.translate(err)
		} else if !more {
			break
		}
		for _, i := range untyped {
			columns[i].Type.Kind = widen(columns[i].Type.Kind, values[i])
		}
	}
	for _, i := range untyped {
		if columns[i].Type = plain(columns[i].Type.Kind); columns[i].Type.Kind == types.Null {
			columns[i].Type = plain(types.NVarChar)
		}
	}
	return columns, nil
}

func (c *conn) checkReadOnly(ctx context.Context, sql string, args []driver.NamedValue) error {
	c.expect(sql, args)
	return c.whileBusy(ctx, func() error {
		prepared, err := c.db.Prepare(sql)
		if err != nil {
			return err
		}
		defer prepared.Close()
		if !prepared.(*sqlite3.SQLiteStmt).Readonly() {
			return errors.New("SQLite cannot describe a statement that changes data without running it")
		}
		return nil
	})
}

func (c *conn) Query(ctx context.Context, query connector.Statement) (session.Cursor, error) {
	sql, err := oneStatement(query.SQL)
	if err != nil {
		return nil, err
	}
	want := query.Columns
	if want == nil {
		described, err := c.Describe(ctx, query)
		if err != nil {
			return nil, err
		}
		want = connector.Plain(described)
	}
	rows, declared, err := c.query(ctx, sql, session.DriverArgs(query.Args, argument))
	if err != nil {
		return nil, err
	}
	if err := checkDeclared(want, declared); err != nil {
		_ = rows.Close()
		return nil, err
	}
	return &session.DriverCursor{Rows: rows, Want: want, Append: appendValue, Fail: c.translate}, nil
}

func checkDeclared(want []types.Column, declared []string) error {
	if err := session.CheckWidth(want, len(declared)); err != nil {
		return err
	}
	for i, declaration := range declared {
		if !session.Readable(column("", declaration).Type.Kind, want[i].Type.Kind) {
			return session.Changed(want[i], declaration)
		}
	}
	return nil
}
