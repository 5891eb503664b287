package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

var (
	// looksBack matches a statement that asks about the one before it, so nothing may come between them.
	looksBack  = regexp.MustCompile(`(?i)ROW_COUNT|FOUND_ROWS|DIAGNOSTICS|SHOW\s+WARNINGS`)
	syntaxLine = regexp.MustCompile(` at line (\d+)$`)
)

func (c *conn) Run(_ context.Context, statement sqltext.Statement, rest []sqltext.Statement, sink connector.Sink) (err error) {
	args := session.ScriptArgs(statement.Args)
	if statement.OnlyChangesRows() {
		var count int64
		if count, err = c.exec(statement.Text, args); err == nil {
			sink.Count(count)
		}
		c.told = nil
	} else {
		err = c.emit(statement.Text, args, sink)
	}
	if failure, ok := errors.AsType[*connector.Error](err); ok && failure.Number == errSyntax {
		if at := syntaxLine.FindStringSubmatch(failure.Text); at != nil {
			failure.Text, failure.Line = failure.Text[:len(failure.Text)-len(at[0])], statement.Line+session.Number(at[1])-1
		}
	}
	if err != nil || !c.script || len(rest) > 0 && looksBack.MatchString(rest[0].Text) {
		return err
	}
	return c.tellWarnings(statement.Line, sink)
}

// emit passes on every result of a statement. A procedure may give several, and fail after them.
func (c *conn) emit(sql string, args []driver.NamedValue, sink connector.Sink) error {
	rows, finish, err := c.query(sql, args, false)
	if err != nil {
		return err
	}
	for err == nil && len(rows.Columns()) > 0 {
		binary := make([]bool, len(rows.Columns()))
		for i := range binary {
			binary[i] = resultColumn(rows, i).Type.Kind.IsBinary() || typeName(rows, i) == "bit"
		}
		var count int64
		if count, err = session.Emit(rows, sink, func(i int, value driver.Value) []byte { return session.Display(value, binary[i]) }); err == nil {
			sink.Count(count)
			err = rows.(driver.RowsNextResultSet).NextResultSet()
		}
	}
	if late := finish(); err == nil || errors.Is(err, io.EOF) {
		err = late
	}
	return translate(err)
}

func (c *conn) tellWarnings(line int, sink connector.Sink) error {
	warnings, err := c.texts("SHOW WARNINGS")
	// MariaDB keeps the list over statements that use no table.
	if err != nil || slices.EqualFunc(warnings, c.told, slices.Equal) {
		return err
	}
	c.told = warnings
	for _, w := range warnings {
		m := connector.Message{Number: session.Number(w[1]), Text: w[2], Line: line}
		if w[0] != "Note" {
			m.Severity = connector.SeverityWarning
		}
		sink.Message(m)
	}
	return nil
}
