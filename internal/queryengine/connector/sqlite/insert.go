package sqlite

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// insertArgs is about how many values one INSERT takes.
const insertArgs = 1000

func (c *conn) Insert(ctx context.Context, table *connector.Table, columns []connector.Column, rows connector.Rows) (count int64, err error) {
	if slices.ContainsFunc(columns, func(c connector.Column) bool { return c.Type.Precision > floatDigits }) {
		rows = session.Checked(rows, func(_ int, v *types.Vector, row int) error {
			if !v.Type.Kind.IsDecimal() {
				return nil
			}
			return checkStorable(v.Value(row))
		})
	}
	// OR ABORT overrides a constraint's ON CONFLICT clause, which could drop rows without a word.
	in := inserter{conn: c, prepared: map[int]*sqlite3.SQLiteStmt{},
		head: "INSERT OR ABORT INTO " + sqltext.Quote(connector.SQLite, table.Name.Table) + " " + session.ColumnList(connector.SQLite, columns)}
	defer in.close()
	err = connector.EachBatch(rows, func(b *types.Batch) error {
		// Powers of two cover any number of rows with a few statements, each prepared once.
		for from, size := 0, types.BatchRows; from < b.Rows; {
			if size > 1 && (size > b.Rows-from || size*len(columns) > insertArgs) {
				size /= 2
				continue
			}
			if err := in.insert(ctx, b, from, size); err != nil {
				return err
			}
			from, count = from+size, count+int64(size)
		}
		return nil
	})
	return count, err
}

// inserter holds INSERT statements by their number of rows.
type inserter struct {
	*conn
	head     string
	prepared map[int]*sqlite3.SQLiteStmt
	args     []driver.NamedValue
}

func (in *inserter) insert(ctx context.Context, b *types.Batch, from, size int) error {
	in.args = in.args[:0]
	for row := from; row < from+size; row++ {
		for i := range b.Vectors {
			arg := driver.NamedValue{Ordinal: len(in.args) + 1}
			if v := &b.Vectors[i]; !v.Nulls[row] {
				arg.Value = argument(v.Value(row))
			}
			in.args = append(in.args, arg)
		}
	}
	return in.whileBusy(ctx, func() error {
		if in.prepared[size] == nil {
			row := ",(?" + strings.Repeat(",?", len(b.Vectors)-1) + ")"
			sql := in.head + " VALUES " + strings.Repeat(row, size)[1:]
			in.expect(sql, in.args)
			statement, err := in.db.Prepare(sql)
			if err != nil {
				return err
			}
			in.prepared[size] = statement.(*sqlite3.SQLiteStmt)
		}
		_, err := in.prepared[size].ExecContext(ctx, in.args)
		return err
	})
}

func (in *inserter) close() {
	for _, statement := range in.prepared {
		_ = statement.Close() // it would only repeat the statement's own error
	}
}
