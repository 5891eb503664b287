package trino

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/connector/native"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A conn is a session. A statement stops itself when its context ends.
type conn struct {
	source    *Source
	transport *http.Transport
	header    http.Header
	// altered says that a statement has changed the session's settings.
	altered bool
}

const (
	closePatience = 3 * time.Second
	nameLimit     = 128
)

var syntax = sqltext.Syntax{Dialect: connector.Trino}

// start sends a statement of the engine's.
func (c *conn) start(ctx context.Context, sql string, args []types.Value) (*statement, error) {
	if len(args) == 0 {
		return c.send(ctx, sql)
	}
	literals := make([]string, len(args))
	for i, arg := range args {
		literals[i] = native.TrinoLiteral(arg)
	}
	return c.send(ctx, "EXECUTE IMMEDIATE "+native.TrinoLiteral(types.NewText(sql))+" USING "+strings.Join(literals, ", "))
}

// bare drops the semicolon that people end a statement with, and Trino refuses.
func bare(sql string) string {
	if !strings.Contains(sql, ";") {
		return sql
	}
	if statements, err := syntax.Split(sql, nil); err == nil && len(statements) == 1 {
		return statements[0].Text
	}
	return sql
}

// Describe runs a query for none of its rows.
func (c *conn) Describe(ctx context.Context, query connector.Statement) ([]connector.Column, error) {
	sql := bare(query.SQL)
	switch syntax.Verb(sql) {
	case "SELECT", "WITH", "VALUES", "TABLE":
		sql = "SELECT * FROM (" + sql + "\n) LIMIT 0"
	case "SHOW", "DESCRIBE", "DESC":
	default:
		return nil, nil
	}
	st, err := c.start(ctx, sql, query.Args)
	if err != nil {
		return nil, err
	}
	return st.columns, st.finish()
}

func (c *conn) Query(ctx context.Context, query connector.Statement) (session.Cursor, error) {
	st, err := c.start(ctx, bare(query.SQL), query.Args)
	if err != nil {
		return nil, err
	}
	rows := &cursor{statement: st, want: query.Columns}
	if rows.want == nil {
		rows.want = connector.Plain(st.columns)
	}
	if err := session.CheckColumns(rows.want, st.columns); err != nil {
		return session.Refusing(rows, err), nil
	}
	return rows, nil
}

func (c *conn) Exec(ctx context.Context, statement connector.Statement) (count int64, err error) {
	st, err := c.start(ctx, bare(statement.SQL), statement.Args)
	if err == nil {
		err = st.finish()
	}
	if err == nil && st.count != nil {
		count = *st.count
	}
	return count, err
}

// maxInsert is half of the longest statement that Trino takes by default.
const maxInsert = 500_000

// Insert writes outside the transaction, as most catalogs take no write within one. Hence each table's NoRollback.
func (c *conn) Insert(ctx context.Context, table *connector.Table, columns []connector.Column, rows connector.Rows) (count int64, err error) {
	defer c.header.Set(transactionHeader, c.header.Get(transactionHeader))
	c.header.Set(transactionHeader, noTransaction)
	head := "INSERT INTO " + sqltext.Quote(connector.Trino, table.Name.Database, table.Name.Schema, table.Name.Table) +
		" " + session.ColumnList(connector.Trino, columns) + " VALUES "
	var values []byte
	flush := func() error {
		if len(values) == 0 {
			return nil
		}
		written, err := c.Exec(ctx, connector.Statement{SQL: head + string(values[1:])})
		count, values = count+written, values[:0]
		return err
	}
	err = connector.EachBatch(rows, func(b *types.Batch) error {
		for row := range b.Rows {
			items := make([]string, len(columns))
			for i, value := range b.Row(row) {
				if items[i] = native.TrinoLiteral(value); columns[i].NativeType == "json" && !value.IsNull() {
					items[i] = "JSON " + items[i]
				}
			}
			if values = append(values, ",("+strings.Join(items, ",")+")"...); len(values) > maxInsert {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	return count, err
}

func (c *conn) Run(ctx context.Context, s sqltext.Statement, _ []sqltext.Statement, sink connector.Sink) error {
	args := make([]types.Value, len(s.Args))
	for i, arg := range s.Args {
		args[i] = types.NewText(arg.Value)
	}
	st, err := c.start(ctx, s.Text, args)
	if err != nil {
		return err
	}
	if st.changes {
		err = st.finish()
	} else {
		err = emit(st, sink)
	}
	for _, warning := range st.warnings {
		sink.Message(connector.Message{Severity: connector.SeverityWarning, Text: warning, Line: s.Line})
	}
	if err == nil && st.count != nil {
		sink.Count(*st.count)
	}
	return err
}

func (c *conn) Begin(ctx context.Context) error {
	_, err := c.Exec(ctx, connector.Statement{SQL: "START TRANSACTION"})
	if open, _ := c.InTransaction(ctx); err == nil && !open {
		err = errors.New("the server did not start a transaction")
	}
	return err
}

func (c *conn) InTransaction(context.Context) (bool, error) {
	return c.header.Get(transactionHeader) != noTransaction, nil
}

func (c *conn) Syntax() sqltext.Syntax { return syntax }

func (c *conn) SetLabel(_ context.Context, label connector.Label) error {
	c.header.Set("X-Trino-Source", label.ApplicationName(nameLimit))
	return nil
}

func (c *conn) Clean() bool { return !c.altered }

// Alive drops idle sockets that a proxy may have forgotten, since a statement is not sent again.
func (c *conn) Alive(_ context.Context, idle time.Duration) bool {
	if idle > time.Second {
		c.transport.CloseIdleConnections()
	}
	return true
}

func (c *conn) Interrupt(context.Context, bool) {}

// Close rolls back, since a transaction would otherwise stay open for minutes.
func (c *conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if open, _ := c.InTransaction(ctx); open {
		_, _ = c.Exec(ctx, connector.Statement{SQL: "ROLLBACK"})
	}
	c.transport.CloseIdleConnections()
}
