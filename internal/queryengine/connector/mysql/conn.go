package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// conn uses the driver directly, because database/sql would send a statement again on a new connection.
// It gives the driver no context to watch: that would only close the socket, and leave the statement running.
type conn struct {
	source *Source
	socket net.Conn
	wire   wire
	script bool
	// id is the session's, on the server of that hostname.
	id, hostname string
	backslash    bool
	localInfile  bool
	run          string
	// told are the warnings that were last passed on.
	told [][]string
}

type wire interface {
	driver.Conn
	driver.Pinger
	driver.QueryerContext
	driver.ExecerContext
}

type prepared interface {
	driver.Stmt
	driver.StmtQueryContext
	driver.StmtExecContext
}

func (c *conn) open(ctx context.Context, config *mysql.Config) error {
	opener, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	opened, err := opener.Connect(ctx)
	if _, refused := errors.AsType[*mysql.MySQLError](err); refused {
		return translate(err)
	} else if err != nil {
		return err
	}
	c.wire = opened.(wire)
	defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
	if !c.script {
		_, err = c.exec(engineSettings, nil)
	}
	var facts [][]string
	if err == nil {
		facts, err = c.texts("SELECT CONNECTION_ID(), @@hostname, @@sql_mode, @@local_infile")
	}
	if err != nil {
		c.Close()
		return err
	}
	c.id, c.hostname, c.localInfile = facts[0][0], facts[0][1], session.Flag(facts[0][3])
	c.backslash = !strings.Contains(facts[0][2], "NO_BACKSLASH_ESCAPES")
	return nil
}

// query starts a statement. A prepared one binds arguments, and sends floats with all their digits.
// The function that it returns ends the statement, and reports errors that follow its rows.
func (c *conn) query(sql string, args []driver.NamedValue, prepare bool) (driver.Rows, func() error, error) {
	if !prepare && len(args) == 0 {
		rows, err := c.wire.QueryContext(context.Background(), sql, nil)
		if err != nil {
			return nil, nil, translate(err)
		}
		return rows, rows.Close, nil
	}
	statement, err := c.prepare(sql, args)
	if err != nil {
		return nil, nil, err
	}
	rows, err := statement.QueryContext(context.Background(), args)
	if err != nil {
		_ = statement.Close()
		return nil, nil, translate(err)
	}
	return rows, func() error {
		defer statement.Close()
		return rows.Close()
	}, nil
}

func (c *conn) prepare(sql string, args []driver.NamedValue) (prepared, error) {
	statement, err := c.wire.Prepare(sql)
	if err != nil {
		return nil, translate(err)
	}
	if statement.NumInput() != len(args) {
		_ = statement.Close()
		return nil, &connector.Error{Message: connector.Message{Severity: connector.SeverityError, Text: "the statement has a ? for which there is no value"}}
	}
	return statement.(prepared), nil
}

func (c *conn) exec(sql string, args []driver.NamedValue) (int64, error) {
	var result driver.Result
	var err error
	if len(args) == 0 {
		result, err = c.wire.ExecContext(context.Background(), sql, nil)
	} else {
		var statement prepared
		if statement, err = c.prepare(sql, args); err != nil {
			return 0, err
		}
		defer statement.Close()
		result, err = statement.ExecContext(context.Background(), args)
	}
	if err != nil {
		return 0, translate(err)
	}
	return result.RowsAffected()
}

func (c *conn) texts(sql string) ([][]string, error) {
	var sink session.TextSink
	err := c.emit(sql, nil, &sink)
	return sink.Rows, err
}

func (c *conn) Exec(_ context.Context, statement connector.Statement) (int64, error) {
	return c.exec(statement.SQL, session.DriverArgs(statement.Args, argument))
}

func (c *conn) Begin(context.Context) error {
	_, err := c.exec("START TRANSACTION", nil)
	return err
}

// InTransaction asks in a way that both products answer: this statement is refused inside a transaction.
// Its effect does no harm, as a connection that is asked and has none is not used again.
func (c *conn) InTransaction(context.Context) (bool, error) {
	_, err := c.exec("SET TRANSACTION READ ONLY", nil)
	if failure, ok := errors.AsType[*connector.Error](err); ok && failure.Number == errInTransaction {
		return true, nil
	}
	return false, err
}

func (c *conn) Syntax() sqltext.Syntax {
	return sqltext.Syntax{Dialect: connector.MySQL, Backslash: c.backslash}
}

// SetLabel goes on without the mark on a server that has no named locks, such as some Galera clusters.
func (c *conn) SetLabel(_ context.Context, label connector.Label) error {
	if label.Run == c.run {
		return nil
	}
	sql := "DO RELEASE_LOCK(" + runLock(c.run, c.id) + ")"
	if c.run = label.Run; c.run != "" {
		sql += ", GET_LOCK(" + runLock(c.run, c.id) + ", 0)"
	}
	_ = c.socket.SetDeadline(time.Now().Add(c.source.address.Timeout))
	_, err := c.exec(sql, nil)
	if errors.Is(err, connector.ErrConnectionLost) {
		return err
	}
	return c.socket.SetDeadline(time.Time{})
}

// Clean is never true, since the driver cannot reset a session. Each script gets a new one.
func (c *conn) Clean() bool { return false }

func (c *conn) Alive(ctx context.Context, idle time.Duration) bool {
	return session.Alive(ctx, c.socket, idle, func() error { return c.wire.Ping(context.Background()) })
}

// Interrupt ends the session, which is of no further use anyway. A handler could catch a KILL QUERY.
func (c *conn) Interrupt(ctx context.Context, force bool) {
	if other, err := c.source.connect(ctx, session.Target{Script: true}); err == nil {
		// After a restart or a fail-over, the id may be someone else's.
		if other.hostname == c.hostname && session.Estimate(other.id) > session.Estimate(c.id) {
			_, _ = other.wire.ExecContext(ctx, "KILL "+c.id, nil)
		}
		other.Close()
	}
	if force {
		_ = c.socket.Close()
	}
}

func (c *conn) Close() { _ = c.wire.Close() }
