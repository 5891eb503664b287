package postgres

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// Run leaves the types of parameters to the server, as for a quoted literal. Where it cannot tell, as in
// @x IS NULL, it says so while parsing, before anything has run, and that parameter is then declared as text.
func (c *conn) Run(_ context.Context, statement sqltext.Statement, rest []sqltext.Statement, sink connector.Sink) error {
	if statement.Input != nil {
		count, err := c.copyFrom(statement.Text, strings.NewReader(*statement.Input))
		if err == nil {
			sink.Count(count)
		}
		return c.resetIfLast(rest, err)
	}
	r := request{sql: statement.Text, simple: len(statement.Args) == 0, oids: make([]uint32, len(statement.Args))}
	for _, arg := range statement.Args {
		r.args = append(r.args, []byte(arg.Value))
	}
	if !r.simple && c.pg.TxStatus() == 'T' {
		if err := c.settleTypes(r); err != nil {
			return err
		}
	}
	// A reset after a failed parse would undo what earlier statements set, so only a lone statement takes it along.
	r.reset = c.script && len(rest) == 0 && (r.simple || c.clean)
	for {
		out := output{statement: statement, sink: sink}
		err := out.place(c.roundTrip(r, out.see))
		if r.reset && !errors.Is(err, connector.ErrConnectionLost) {
			c.noteReset(c.reply(nil))
		}
		switch {
		case !out.parsed && declareAsText(r.oids, err):
		case r.reset:
			return err
		default:
			return c.resetIfLast(rest, err)
		}
	}
}

func (c *conn) resetIfLast(rest []sqltext.Statement, outcome error) error {
	if c.script && len(rest) == 0 && outcome == nil && c.pg.TxStatus() == 'I' {
		c.noteReset(c.command("DISCARD ALL"))
	}
	return outcome
}

// noteReset takes the outcome of DISCARD ALL. If that failed, the connection is just not used again.
func (c *conn) noteReset(err error) {
	c.clean, c.sent = err == nil, connector.Label{}
}

// settleTypes parses under a savepoint, since a failure to parse would spoil the script's transaction.
func (c *conn) settleTypes(r request) error {
	r.describe = true
	if err := c.command("SAVEPOINT executive_types"); err != nil {
		return err
	}
	for {
		failure := c.roundTrip(r, nil)
		if errors.Is(failure, connector.ErrConnectionLost) {
			return failure
		}
		if !declareAsText(r.oids, failure) {
			return c.command("ROLLBACK TO executive_types; RELEASE executive_types")
		}
		if err := c.command("ROLLBACK TO executive_types"); err != nil {
			return err
		}
	}
}

var parameterNumber = regexp.MustCompile(`\$(\d+)`)

// declareAsText reports whether err is about a parameter of unknown type, which it then declares.
func declareAsText(oids []uint32, err error) bool {
	failure, ok := errors.AsType[*connector.Error](err)
	if !ok || failure.SQLState != "42P18" && failure.SQLState != "42P08" {
		return false
	}
	match := parameterNumber.FindStringSubmatch(failure.Text)
	if match == nil {
		return false
	}
	n, _ := strconv.Atoi(match[1])
	if n < 1 || n > len(oids) || oids[n-1] != 0 {
		return false
	}
	oids[n-1] = oidText
	return true
}

// output passes one statement's reply to the sink.
type output struct {
	statement sqltext.Statement
	sink      connector.Sink
	parsed    bool
	position  int32
	binary    []int
}

func (o *output) see(received pgproto3.BackendMessage) {
	switch m := received.(type) {
	case *pgproto3.ParseComplete:
		o.parsed = true
	case *pgproto3.ErrorResponse:
		o.position = m.Position
	case *pgproto3.NoticeResponse:
		notice := message(pgconn.ErrorResponseToPgError((*pgproto3.ErrorResponse)(m)))
		notice.Line = o.statement.Line
		o.sink.Message(notice)
	case *pgproto3.RowDescription:
		names := make([]string, len(m.Fields))
		o.binary = nil
		for i, field := range m.Fields {
			names[i] = string(field.Name)
			if field.DataTypeOID == oidBytea {
				o.binary = append(o.binary, i)
			}
		}
		o.sink.Columns(names)
	case *pgproto3.DataRow:
		for _, i := range o.binary {
			if digits, ok := bytes.CutPrefix(m.Values[i], []byte(`\x`)); ok {
				m.Values[i] = append([]byte("0x"), bytes.ToUpper(digits)...)
			}
		}
		o.sink.Row(m.Values)
	case *pgproto3.CopyOutResponse:
		o.sink.Columns([]string{"copy"})
	case *pgproto3.CopyData:
		o.sink.Row([][]byte{bytes.TrimSuffix(m.Data, []byte("\n"))})
	case *pgproto3.CommandComplete:
		if count, ok := rowCount(m); ok {
			o.sink.Count(count)
		}
	}
}

// place gives an error the line in the script that the server pointed at.
func (o *output) place(err error) error {
	if failure, ok := errors.AsType[*connector.Error](err); ok && o.statement.Line > 0 {
		failure.Line = o.statement.Line + linesBefore(o.statement.Text, o.position)
	}
	return err
}
