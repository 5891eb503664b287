package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"math/big"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

func (c *conn) Query(_ context.Context, query connector.Statement) (session.Cursor, error) {
	want := query.Columns
	// As text, a FLOAT is cut to six digits.
	floats := want == nil || slices.ContainsFunc(want, func(c types.Column) bool { return c.Type.Kind.IsFloat() })
	rows, finish, err := c.query(query.SQL, session.DriverArgs(query.Args, argument), floats)
	if err != nil {
		return nil, err
	}
	have := resultColumns(rows)
	if want == nil {
		want = connector.Plain(have)
	}
	cursor := &session.DriverCursor{Rows: rows, Want: want, Fail: translate, Finish: finish}
	cursor.Append = func(i int, v *types.Vector, value driver.Value) error {
		if raw, ok := value.([]byte); ok && have[i].NativeType == "bit" {
			return v.AppendText(new(big.Int).SetBytes(raw).Append(nil, 10))
		}
		return session.AppendValue(v, value)
	}
	if err := checkReadable(have, want); err != nil {
		return session.Refusing(cursor, err), nil
	}
	return cursor, nil
}

func resultColumns(rows driver.Rows) []connector.Column {
	columns := make([]connector.Column, len(rows.Columns()))
	for i := range columns {
		columns[i] = resultColumn(rows, i)
	}
	return columns
}

func checkReadable(have []connector.Column, want []types.Column) error {
	if err := session.CheckWidth(want, len(have)); err != nil {
		return err
	}
	for i, h := range have {
		from, to := h.Type.Kind, want[i].Type.Kind
		// The server has no literal for a date, and sends a uuid as text. Neither text can be misread.
		spelled := from.IsText() && !to.IsNumeric() || from.IsBinary() && to.IsText()
		if !spelled && h.NativeType != "null" && !session.Readable(from, to) {
			return session.Changed(want[i], h.NativeType)
		}
	}
	return nil
}

// Describe runs the query as a derived table that is asked for no rows. What cannot be one,
// such as SHOW, CALL or a result with two columns of one name, is run with the session read-only.
func (c *conn) Describe(_ context.Context, query connector.Statement) ([]connector.Column, error) {
	parts, err := c.Syntax().Split(query.SQL, nil)
	if err != nil {
		return nil, err
	}
	if len(parts) != 1 {
		return nil, errors.New("a MySQL query must be one statement")
	}
	args := session.DriverArgs(query.Args, argument)
	empty := "SELECT * FROM (" + parts[0].Text + "\n) q LIMIT 0"
	columns, err := c.columnsOf(empty, args)
	failure, _ := errors.AsType[*connector.Error](err)
	switch {
	case err == nil:
		return columns, c.addCollations(columns, empty, args)
	case failure == nil || failure.Number != errSyntax && failure.Number != errDuplicateColumn:
		return nil, err
	case !slices.Contains([]string{"SELECT", "WITH", "VALUES", "TABLE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "CALL"}, parts[0].Verb):
		return nil, errors.New("only a statement that returns rows can be described, and this one starts with " + parts[0].Verb)
	}
	if _, err := c.exec("SET SESSION TRANSACTION READ ONLY", nil); err != nil {
		return nil, err
	}
	columns, err = c.columnsOf(parts[0].Text, args)
	if _, err := c.exec("SET SESSION TRANSACTION READ WRITE", nil); err != nil {
		return nil, session.Lost(err)
	}
	return columns, err
}

func (c *conn) columnsOf(sql string, args []driver.NamedValue) ([]connector.Column, error) {
	rows, finish, err := c.query(sql, args, false)
	if err != nil {
		return nil, err
	}
	columns := resultColumns(rows)
	return columns, translate(finish())
}

func (c *conn) addCollations(columns []connector.Column, empty string, args []driver.NamedValue) error {
	asked := make([]string, len(columns))
	for i, column := range columns {
		asked[i] = "COLLATION(" + sqltext.Quote(connector.MySQL, "e", column.Name) + ")"
	}
	var names session.TextSink
	if err := c.emit("SELECT "+strings.Join(asked, ", ")+" FROM (SELECT 1) one LEFT JOIN ("+empty+") e ON TRUE", args, &names); err != nil {
		return err
	}
	for i, name := range names.Rows[0] {
		if columns[i].Type.Kind.IsText() {
			columns[i].Type.Collation, columns[i].NativeCollation = collation(name), name
		}
	}
	return nil
}
