package sqldriver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// conn is a session. It is its own driver.Tx.
type conn struct {
	owner   *Connector
	session *queryengine.Session
	inTx    bool
	reading bool
}

var (
	errRolledBack = errors.New("the transaction has already ended, rolled back by an error or by the SQL itself")
	errReading    = errors.New("close the rows of the last query before running another on the same connection")
)

// prepare checks that a script may start, and binds its arguments.
func (c *conn) prepare(args []driver.NamedValue) error {
	switch {
	case c.reading:
		return errReading
	case c.inTx && !c.session.InTransaction():
		// Otherwise what follows would be committed statement by statement.
		return errRolledBack
	}
	c.session.Unbind()
	for _, arg := range args {
		value, err := valueOf(arg.Value)
		if err != nil {
			return fmt.Errorf("argument %d: %w", arg.Ordinal, err)
		}
		c.session.Bind(cmp.Or(arg.Name, "p"+strconv.Itoa(arg.Ordinal)), value)
	}
	return nil
}

func valueOf(v driver.Value) (types.Value, error) {
	switch v := v.(type) {
	case nil:
		return types.Value{}, nil
	case bool:
		return types.NewBit(v), nil
	case int64:
		return types.NewInt(types.BigInt, v), nil
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return types.NewFloat(types.Float, v), nil
		}
	case string:
		return types.NewText(v), nil
	case []byte:
		if v == nil {
			return types.Value{}, nil
		}
		return types.NewString(types.VarBinary, string(v)), nil
	case time.Time:
		if v.Year() >= 1 && v.Year() <= 9999 {
			return types.NewTime(types.Of(types.DateTimeOffset), v), nil
		}
	}
	return types.Value{}, fmt.Errorf("no T-SQL type holds %v", v)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.prepare(args); err != nil {
		return nil, err
	}
	sink := &counter{onMessage: c.owner.onMessage}
	err := c.session.Run(ctx, query, sink)
	return driver.RowsAffected(sink.rows), err
}

// counter adds up the rows that a script's statements count.
type counter struct {
	queryengine.Discard
	onMessage func(string)
	rows      int64
}

func (c *counter) Count(rows int64) error {
	c.rows += rows
	return nil
}

func (c *counter) Message(m queryengine.Message) error {
	if c.onMessage != nil && !m.IsError() {
		c.onMessage(m.Text)
	}
	return nil
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.prepare(args); err != nil {
		return nil, err
	}
	return openRows(ctx, c, query)
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options.ReadOnly || sql.IsolationLevel(options.Isolation) > sql.LevelReadCommitted {
		return nil, errors.New("a transaction can be neither read-only nor stricter than READ COMMITTED")
	}
	_, err := c.ExecContext(ctx, "BEGIN TRANSACTION", nil)
	c.inTx = err == nil
	return c, err
}

func (c *conn) Commit() error {
	_, err := c.ExecContext(context.Background(), "COMMIT", nil)
	c.inTx = false
	return err
}

func (c *conn) Rollback() error {
	c.inTx = false
	_, err := c.ExecContext(context.Background(), "IF @@TRANCOUNT > 0 ROLLBACK", nil)
	return err
}

// IsValid keeps a connection with an open transaction out of the pool, which closes it instead.
func (c *conn) IsValid() bool { return !c.session.InTransaction() }

// ResetSession gives the connection's next user a clean session.
func (c *conn) ResetSession(context.Context) error {
	if err := c.session.Close(); err != nil {
		return errors.Join(driver.ErrBadConn, err)
	}
	c.session = c.owner.newSession()
	return nil
}

func (c *conn) Close() error { return c.session.Close() }

// Prepare only checks the text: the engine keeps what it has parsed by itself.
func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return statement{c, query}, queryengine.Check(query)
}

type statement struct {
	conn  *conn
	query string
}

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

// database/sql never calls these two, since the forms with a context exist.
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }
