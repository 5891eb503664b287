package odbc

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// conn runs one statement at a time.
type conn struct {
	link
	// begun says that a script has started a transaction, which ODBC has no call to ask about.
	begun bool

	mu      sync.Mutex
	running *statement
}

var errReadOnly = errors.New("through ODBC, data is changed only by scripts")

// start makes a statement that Interrupt can stop, until its rows are closed.
func (c *conn) start(begin func(*statement) error) (*rows, error) {
	s, err := c.statement()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.running = s
	c.mu.Unlock()
	r := &rows{statement: s, conn: c}
	if err = begin(s); err == nil {
		r.described, err = s.columns()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func executing(sql string, args []*string) func(*statement) error {
	return func(s *statement) error {
		if err := s.prepare(sql, args); err != nil {
			return err
		}
		return s.execute()
	}
}

func texts(values []types.Value) []*string {
	args := make([]*string, len(values))
	for i, v := range values {
		if !v.IsNull() {
			args[i] = new(v.String())
		}
	}
	return args
}

func (c *conn) Describe(_ context.Context, query connector.Statement) ([]connector.Column, error) {
	r, err := c.start(func(s *statement) error { return s.prepare(query.SQL, texts(query.Args)) })
	if err != nil {
		return nil, err
	}
	return r.described, r.Close()
}

func (c *conn) Query(_ context.Context, query connector.Statement) (session.Cursor, error) {
	r, err := c.start(executing(query.SQL, texts(query.Args)))
	if err != nil {
		return nil, err
	}
	cursor := &session.DriverCursor{Rows: r, Want: query.Columns, Append: appendValue, Fail: func(err error) error { return err }}
	if cursor.Want == nil {
		cursor.Want = connector.Plain(r.described)
	}
	// Some drivers guess a computed column's type, so only a change away from a planned number is refused.
	err = session.CheckWidth(cursor.Want, len(r.described))
	for i := 0; err == nil && i < len(r.described); i++ {
		if want, have := cursor.Want[i], r.described[i].Type; want.Name != "" && want.Type.Kind.IsNumeric() && !session.Readable(have.Kind, want.Type.Kind) {
			err = session.Changed(want, have.String())
		}
	}
	if err != nil {
		return session.Refusing(cursor, err), nil
	}
	return cursor, nil
}

func appendValue(_ int, v *types.Vector, value driver.Value) error {
	if digits, ok := value.([]byte); ok && v.Type.Kind.IsNumeric() && !v.Type.Kind.IsFloat() {
		return session.AppendExact(v, digits)
	}
	return session.AppendValue(v, value)
}

func (c *conn) Run(_ context.Context, s sqltext.Statement, _ []sqltext.Statement, sink connector.Sink) error {
	args := make([]*string, len(s.Args))
	for i := range s.Args {
		args[i] = &s.Args[i].Value
	}
	switch words := strings.ToUpper(strings.Join(strings.Fields(comments.ReplaceAllString(s.Text, " ")), " ")); {
	case plainBegin.MatchString(words):
		c.begun = true
		return c.setAutoCommit(false)
	case otherBegin.MatchString(words):
		return errors.New("through ODBC, a transaction starts with a plain BEGIN TRANSACTION")
	case c.begun && plainEnd.MatchString(words):
		return c.end(!strings.HasPrefix(words, "ROLLBACK"))
	}
	return c.run(executing(s.Text, args), sink)
}

// Transactions go through ODBC's own calls, since a driver may commit after every statement, whatever that began.
var (
	comments   = regexp.MustCompile(`--.*|/\*(?s:.*?)\*/`)
	plainBegin = regexp.MustCompile(`^(BEGIN|BEGIN TRAN|BEGIN WORK|(BEGIN|START) TRANSACTION)$`)
	otherBegin = regexp.MustCompile(`^(BEGIN|START) (TRAN|TRANSACTION|WORK|ISOLATION|READ|DEFERRED|IMMEDIATE|EXCLUSIVE|DISTRIBUTED)\b`)
	plainEnd   = regexp.MustCompile(`^(COMMIT|ROLLBACK|END)( (TRAN|TRANSACTION|WORK))?$`)
)

func (c *conn) end(commit bool) error {
	if err := c.endTransaction(commit); err != nil {
		return err
	}
	c.begun = false
	return c.setAutoCommit(true)
}

// run passes on every result, since an error may follow any of them.
func (c *conn) run(begin func(*statement) error, sink connector.Sink) error {
	r, err := c.start(begin)
	if err != nil {
		return err
	}
	defer r.Close()
	for {
		count := r.count()
		if len(r.described) > 0 {
			count, err = session.Emit(r, sink, func(i int, value driver.Value) []byte {
				return session.Display(value, r.described[i].Type.Kind.IsBinary())
			})
		}
		if err != nil {
			return err
		}
		if count >= 0 {
			sink.Count(count)
		}
		if more, err := r.nextResult(); !more {
			return err
		}
		if r.described, err = r.columns(); err != nil {
			return err
		}
	}
}

// Exec serves to roll back what a script left open.
func (c *conn) Exec(context.Context, connector.Statement) (int64, error) { return 0, c.end(false) }

func (c *conn) Insert(context.Context, *connector.Table, []connector.Column, connector.Rows) (int64, error) {
	return 0, errReadOnly
}

func (c *conn) Begin(context.Context) error { return errReadOnly }

func (c *conn) InTransaction(context.Context) (bool, error) { return c.begun, nil }

func (c *conn) Syntax() sqltext.Syntax { return sqltext.Syntax{Dialect: connector.ODBC} }

func (c *conn) SetLabel(context.Context, connector.Label) error { return nil }

func (c *conn) Clean() bool { return false }

// Alive trusts only a connection that was in use a moment ago, since no ping suits every server.
func (c *conn) Alive(_ context.Context, idle time.Duration) bool { return idle < time.Second }

func (c *conn) Interrupt(context.Context, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running != nil {
		c.running.cancel()
	}
}

// Close rolls back first, as a driver will not disconnect within a transaction.
func (c *conn) Close() {
	if c.begun {
		_ = c.endTransaction(false)
	}
	c.close()
}

// rows is a statement's present result, as driver.Rows.
type rows struct {
	*statement
	conn      *conn
	described []connector.Column
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.described))
	for i, c := range r.described {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Next(values []driver.Value) error {
	if more, err := r.fetch(); !more {
		return cmp.Or(err, io.EOF)
	}
	for i, c := range r.described {
		value, err := r.value(i, c.Type.Kind.IsBinary())
		if err != nil {
			return err
		}
		if values[i] = nil; value != nil {
			values[i] = value
		}
	}
	return nil
}

func (r *rows) Close() error {
	r.conn.mu.Lock()
	defer r.conn.mu.Unlock()
	r.conn.running = nil
	r.close()
	return nil
}
