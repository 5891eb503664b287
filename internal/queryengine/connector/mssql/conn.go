package mssql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	mssqldb "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// conn uses the driver directly, because database/sql would send a statement again on a new connection.
// The driver tells the server to stop when a statement's context ends.
type conn struct {
	wire *mssqldb.Conn
	// socket is the one last written to. The driver may dial several, to find the server.
	socket atomic.Pointer[socket]
	// unread says that the driver gave up on a reply without reading all of it.
	unread bool
}

// socket remembers that it broke, which the driver does not always report.
type socket struct {
	net.Conn
	owner  *conn
	broken atomic.Pointer[error]
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if cause := err; cause != nil {
		s.broken.CompareAndSwap(nil, &cause)
	}
	return n, err
}

func (s *socket) fault() error {
	if cause := s.broken.Load(); cause != nil {
		return *cause
	}
	return nil
}

func (s *socket) Write(p []byte) (int, error) {
	s.owner.socket.Store(s)
	return s.Conn.Write(p)
}

// DialContext implements the driver's Dialer.
func (c *conn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialled, err := (&net.Dialer{}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: dialled, owner: c}, nil
}

func (c *conn) open(ctx context.Context, config msdsn.Config) error {
	opener := mssqldb.NewConnectorConfig(config)
	opener.Dialer = c
	stop := context.AfterFunc(ctx, func() { c.Interrupt(ctx, true) })
	opened, err := opener.Connect(ctx)
	if !stop() {
		return ctx.Err()
	}
	if refusal, ok := errors.AsType[mssqldb.Error](err); ok {
		return serverError(all(refusal), sqltext.Statement{})
	}
	if err != nil {
		return err
	}
	c.wire = opened.(*mssqldb.Conn)
	return nil
}

func (c *conn) start(ctx context.Context, sql string, args []driver.NamedValue) (driver.RowsNextResultSet, error) {
	if !strings.Contains(sql, "\n") {
		sql += "\n" // the driver would send one word, such as COMMIT, as a procedure call
	}
	statement, err := c.wire.PrepareContext(ctx, sql)
	if err != nil {
		return nil, translate(err)
	}
	rows, err := statement.(*mssqldb.Stmt).QueryContext(ctx, args)
	if err != nil {
		c.unread = true
		return nil, translate(err)
	}
	return rows.(driver.RowsNextResultSet), nil
}

// tally keeps what a statement says of the rows that it changed.
type tally struct {
	connector.Discard
	counted  int64
	lastCell string
}

func (t *tally) Count(rows int64)    { t.counted += rows }
func (t *tally) Row(values [][]byte) { t.lastCell = string(values[0]) }

// Exec asks for the count where it can, since the counts in a reply include those of triggers.
func (c *conn) Exec(ctx context.Context, statement connector.Statement) (int64, error) {
	sql := statement.SQL
	asks := slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "MERGE", "WITH"}, c.Syntax().Verb(sql))
	if asks {
		sql += "\n;SELECT ROWCOUNT_BIG()"
	}
	var t tally
	if err := c.batch(ctx, sqltext.Statement{Text: sql}, session.DriverArgs(statement.Args, argument), &t); err != nil {
		return 0, err
	}
	if asks {
		return session.Estimate(t.lastCell), nil
	}
	return t.counted, nil
}

func (c *conn) command(ctx context.Context, sql string) error {
	return c.batch(ctx, sqltext.Statement{Text: sql}, nil, connector.Discard{})
}

func (c *conn) Begin(ctx context.Context) error { return c.command(ctx, "BEGIN TRANSACTION") }

// InTransaction also turns off the settings under which a script would leave this unanswered.
func (c *conn) InTransaction(ctx context.Context) (bool, error) {
	const ask = "SELECT @@TRANCOUNT"
	rows, err := session.Texts(ctx, c, ask)
	if err == nil && !slices.ContainsFunc(rows, isNumber) {
		err = c.command(ctx, "SET SHOWPLAN_XML OFF")
		err = cmp.Or(err, c.command(ctx, "SET PARSEONLY OFF; SET NOEXEC OFF; SET FMTONLY OFF"))
		if err == nil {
			rows, err = session.Texts(ctx, c, ask)
		}
	}
	return slices.ContainsFunc(rows, func(row []string) bool { return isNumber(row) && row[0] != "0" }), err
}

func isNumber(row []string) bool { return len(row) == 1 && session.Estimate(row[0]) >= 0 }

func (c *conn) Syntax() sqltext.Syntax { return sqltext.Syntax{Dialect: connector.SQLServer} }

func (c *conn) SetLabel(context.Context, connector.Label) error { return nil }

// Clean is never true: a label is fixed at login, and the server's own reset keeps the isolation level.
func (c *conn) Clean() bool { return false }

func (c *conn) Alive(ctx context.Context, idle time.Duration) bool {
	return !c.unread && session.Alive(ctx, c.socket.Load().Conn, idle, func() error { return c.wire.Ping(ctx) })
}

func (c *conn) Interrupt(_ context.Context, force bool) {
	if s := c.socket.Load(); force && s != nil {
		_ = s.Close()
	}
}

func (c *conn) Close() { _ = c.wire.Close() }
