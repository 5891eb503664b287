package mssql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	mssqldb "github.com/microsoft/go-mssqldb"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

const describeQuery = `SELECT name, ` + typeFacts + `, error_number, error_message
	FROM sys.dm_exec_describe_first_result_set(@p1, @p2, 0) c ORDER BY column_ordinal`

func (c *conn) Describe(ctx context.Context, query connector.Statement) ([]connector.Column, error) {
	declarations := make([]string, len(query.Args))
	for i, arg := range query.Args {
		declarations[i] = fmt.Sprintf("@p%d %s", i+1, arg.Type())
	}
	rows, err := session.Texts(ctx, c, describeQuery, query.SQL, strings.Join(declarations, ", "))
	if err != nil {
		return nil, err
	}
	columns := make([]connector.Column, len(rows))
	for i, row := range rows {
		if row[7] != "" {
			return nil, translate(mssqldb.Error{Number: int32(session.Number(row[7])), Class: connector.SeverityError, State: 1, Message: row[8]})
		}
		columns[i] = catalogColumn(row)
	}
	return columns, nil
}

func (c *conn) Query(ctx context.Context, query connector.Statement) (session.Cursor, error) {
	rows, err := c.start(ctx, query.SQL, session.DriverArgs(query.Args, argument))
	if err != nil {
		return nil, err
	}
	have, want := resultColumns(rows), query.Columns
	if want == nil {
		want = connector.Plain(have)
	}
	cursor := &session.DriverCursor{
		Rows: rows, Want: want, Fail: translate,
		Append: func(i int, v *types.Vector, value driver.Value) error {
			if value != nil && !session.Readable(have[i].Type.Kind, v.Type.Kind) {
				return session.Changed(want[i], have[i].NativeType)
			}
			return appendValue(have[i], v, value)
		},
		Finish: func() error { return cmp.Or(drain(rows), c.socket.Load().fault()) },
	}
	if err := checkReadable(have, want); err != nil {
		return session.Refusing(cursor, err), nil
	}
	return cursor, nil
}

func checkReadable(have []connector.Column, want []types.Column) error {
	if err := session.CheckWidth(want, len(have)); err != nil {
		return err
	}
	for i, h := range have {
		// A bare NULL is an int to the server, so an int is judged by its values.
		if h.Type.Kind != types.Int && !session.Readable(h.Type.Kind, want[i].Type.Kind) {
			return session.Changed(want[i], h.NativeType)
		}
	}
	return nil
}

// drain reads to the end of the batch. An error may hide behind later results, and closing early would cancel them.
func drain(rows driver.RowsNextResultSet) (first error) {
	defer rows.Close()
	for {
		more, err := session.Next(rows, nil)
		if first == nil {
			first = err
		}
		if _, goesOn := errors.AsType[mssqldb.Error](err); err != nil && !goesOn {
			return err
		}
		if err == nil && !more && rows.NextResultSet() != nil {
			return first
		}
	}
}
