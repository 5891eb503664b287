package postgres

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// conn speaks the protocol's messages itself, so that a label, a statement and a reset share one round trip.
type conn struct {
	source *Source
	pg     *pgconn.PgConn
	script bool
	// label is what the session should have, and sent is what it has.
	label, sent connector.Label
	// clean says that no statement has run since the session was new or reset.
	clean bool
}

// nameLimit is the length of a name, in bytes.
const nameLimit = 63

// request is a statement to send, with its arguments as text.
type request struct {
	sql     string
	args    [][]byte
	oids    []uint32
	formats []int16
	// describe stops after the columns are known. simple allows several statements, and no arguments.
	describe, simple bool
	// reset has the session cleared afterwards. That has a reply of its own.
	reset bool
}

// send writes a request, preceded by the label if that has changed. The request's reply is left to read.
func (c *conn) send(r request) error {
	out := c.pg.Frontend()
	relabel := c.label != c.sent && c.pg.TxStatus() == 'I'
	if relabel {
		out.SendQuery(&pgproto3.Query{String: "SET application_name = '" + c.label.ApplicationName(nameLimit) + "'"})
	}
	switch {
	case r.simple:
		out.SendQuery(&pgproto3.Query{String: r.sql})
	case r.describe:
		out.SendParse(&pgproto3.Parse{Query: r.sql, ParameterOIDs: r.oids})
		out.SendDescribe(&pgproto3.Describe{ObjectType: 'S'})
		out.SendSync(&pgproto3.Sync{})
	default:
		out.SendParse(&pgproto3.Parse{Query: r.sql, ParameterOIDs: r.oids})
		out.SendBind(&pgproto3.Bind{Parameters: r.args, ResultFormatCodes: r.formats})
		out.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
		out.SendExecute(&pgproto3.Execute{})
		out.SendSync(&pgproto3.Sync{})
	}
	if r.reset {
		out.SendQuery(&pgproto3.Query{String: "DISCARD ALL"})
	}
	c.clean = false
	if err := out.Flush(); err != nil {
		return session.Lost(err)
	}
	if !relabel {
		return nil
	}
	c.sent = c.label
	if err := c.reply(nil); errors.Is(err, connector.ErrConnectionLost) {
		return err
	}
	return nil
}

// receive returns the next message. Its only errors are those that end the connection.
func (c *conn) receive() (pgproto3.BackendMessage, error) {
	message, err := c.pg.ReceiveMessage(context.Background())
	if err == nil {
		return message, nil
	}
	return nil, c.translate(err)
}

func (c *conn) translate(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return serverError(failure)
	}
	return session.Lost(cmp.Or(errors.Unwrap(err), err))
}

// reply reads to the end of a request's reply, passing its messages to see, and returns its first error.
func (c *conn) reply(see func(pgproto3.BackendMessage)) (failure error) {
	for {
		message, err := c.receive()
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.ReadyForQuery:
			return failure
		case *pgproto3.ErrorResponse:
			if failure == nil {
				failure = serverError(pgconn.ErrorResponseToPgError(m))
			}
		case *pgproto3.CopyInResponse:
			c.pg.Frontend().Send(&pgproto3.CopyFail{Message: "there is no input to copy"})
			if err := c.pg.Frontend().Flush(); err != nil {
				return session.Lost(err)
			}
		}
		if see != nil {
			see(message)
		}
	}
}

func (c *conn) roundTrip(r request, see func(pgproto3.BackendMessage)) error {
	if err := c.send(r); err != nil {
		return err
	}
	return c.reply(see)
}

func (c *conn) command(sql string) error { return c.roundTrip(request{sql: sql, simple: true}, nil) }

func (c *conn) Syntax() sqltext.Syntax {
	return sqltext.Syntax{Dialect: connector.Postgres, Backslash: c.pg.ParameterStatus("standard_conforming_strings") == "off"}
}

func (c *conn) SetLabel(_ context.Context, label connector.Label) error {
	c.label = label
	return nil
}

func (c *conn) Exec(_ context.Context, statement connector.Statement) (count int64, err error) {
	r := engineRequest(statement)
	r.simple = len(r.args) == 0
	failed := c.pg.TxStatus() == 'E'
	err = c.roundTrip(r, func(message pgproto3.BackendMessage) {
		if done, ok := message.(*pgproto3.CommandComplete); ok {
			count, _ = rowCount(done)
		}
	})
	if err == nil && failed && statement.SQL == "COMMIT" {
		return 0, errors.New("the transaction was rolled back, because a statement in it had failed")
	}
	return count, err
}

func (c *conn) Begin(context.Context) error { return c.command("BEGIN") }

func (c *conn) InTransaction(context.Context) (bool, error) { return c.pg.TxStatus() != 'I', nil }

func (c *conn) Clean() bool { return c.clean }

func (c *conn) Alive(ctx context.Context, idle time.Duration) bool {
	clean := c.clean
	defer func() { c.clean = clean }()
	c.label = c.sent
	return session.Alive(ctx, c.pg.Conn(), idle, func() error { return c.command("") })
}

func (c *conn) Interrupt(ctx context.Context, force bool) {
	if !force {
		_ = c.pg.CancelRequest(ctx)
		return
	}
	// PL/pgSQL can catch a cancel.
	if other, err := c.source.connect(ctx, session.Target{}); err == nil {
		_, _ = other.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity "+
			"WHERE usename = session_user AND pid = "+strconv.Itoa(int(c.pg.PID()))).ReadAll()
		_ = other.Close(ctx)
	}
	_ = c.pg.Conn().Close()
}

func (c *conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.pg.Close(ctx)
}

// rowCount reads the number that ends a tag such as INSERT 0 5. Tags such as CREATE TABLE have none.
func rowCount(done *pgproto3.CommandComplete) (int64, bool) {
	tag := done.CommandTag
	if len(tag) == 0 || tag[len(tag)-1] > '9' {
		return 0, false
	}
	return pgconn.NewCommandTag(string(tag)).RowsAffected(), true
}
