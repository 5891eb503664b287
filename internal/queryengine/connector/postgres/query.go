package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// cursor reads a query's reply straight into batches.
type cursor struct {
	conn     *conn
	columns  []types.Column
	decoders []decoder
	sizes    []int
	oids     []uint32
	numerals bool
	ended    bool
}

func (c *conn) Describe(ctx context.Context, query connector.Statement) ([]connector.Column, error) {
	r := engineRequest(query)
	r.describe = true
	var fields []pgproto3.FieldDescription
	var names []string
	err := c.roundTrip(r, func(message pgproto3.BackendMessage) {
		if m, ok := message.(*pgproto3.RowDescription); ok {
			fields = slices.Clone(m.Fields)
			for _, field := range fields {
				names = append(names, string(field.Name))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	columns := make([]connector.Column, len(fields))
	for i, field := range fields {
		typeName := builtin[field.DataTypeOID].name
		if typeName == "" {
			rows, err := session.Texts(ctx, c, "SELECT max("+nativeType+") FROM pg_catalog.pg_type t WHERE oid = $1", strconv.Itoa(int(field.DataTypeOID)))
			if err != nil {
				return nil, err
			}
			typeName = rows[0][0]
		}
		columns[i] = c.source.column(names[i], field.DataTypeOID, int(field.TypeModifier), typeName)
	}
	return columns, nil
}

func (c *conn) Query(ctx context.Context, query connector.Statement) (session.Cursor, error) {
	columns := query.Columns
	if columns == nil {
		described, err := c.Describe(ctx, query)
		if err != nil {
			return nil, err
		}
		columns = connector.Plain(described)
	}
	r := engineRequest(query)
	r.formats = make([]int16, len(columns))
	for i, column := range columns {
		if !column.Type.Kind.IsText() {
			r.formats[i] = pgproto3.BinaryFormat
		}
	}
	if err := c.send(r); err != nil {
		return nil, err
	}
	// The server holds the row description back until it has rows to send with it, so Fill reads it.
	return &cursor{conn: c, columns: columns, numerals: query.Numerals}, nil
}

func (c *cursor) Columns() []types.Column { return c.columns }

func (c *cursor) Fill(b *types.Batch) error {
	for !b.Full() {
		message, err := c.conn.receive()
		if err != nil {
			c.ended = true
			return err
		}
		switch m := message.(type) {
		case *pgproto3.DataRow:
			err = c.addRow(b, m.Values)
		case *pgproto3.RowDescription:
			err = c.chooseDecoders(m.Fields)
		case *pgproto3.NoData:
			err = session.CheckWidth(c.columns, 0)
		case *pgproto3.CopyInResponse:
			_ = c.conn.pg.Conn().Close()
			err = session.Lost(errors.New("COPY FROM STDIN is not a query"))
		case *pgproto3.ErrorResponse:
			failure := serverError(pgconn.ErrorResponseToPgError(m))
			if m.Code == "08P01" { // more or fewer result formats than columns
				failure.Cause = connector.ErrChanged
			}
			err = failure
		case *pgproto3.ReadyForQuery:
			c.ended = true
			return io.EOF
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) chooseDecoders(fields []pgproto3.FieldDescription) error {
	if err := session.CheckWidth(c.columns, len(fields)); err != nil {
		return err
	}
	c.decoders, c.sizes = make([]decoder, len(fields)), make([]int, len(fields))
	for i, field := range fields {
		have, want := builtin[field.DataTypeOID], c.columns[i].Type.Kind
		c.oids = append(c.oids, field.DataTypeOID)
		// An expression, such as a bare NULL, may be text to the server whatever it is to us. A table's column may not.
		computed := field.TableOID == 0
		switch {
		case want.IsText() && have.kind == types.Decimal && c.numerals:
			c.decoders[i] = decodeNumeral
		case want.IsText() && (computed || have.kind.IsText() || have.kind == types.Null), computed && have.kind.IsText():
			c.decoders[i] = (*types.Vector).AppendText
		case have.kind != types.Null && session.Readable(have.kind, want):
			c.decoders[i], c.sizes[i] = binaryDecoders[field.DataTypeOID].decode, binaryDecoders[field.DataTypeOID].size
		case have.name == "":
			return session.Changed(c.columns[i], "of a type that is read as text")
		default:
			return session.Changed(c.columns[i], have.name)
		}
	}
	return nil
}

func (c *cursor) addRow(b *types.Batch, values [][]byte) error {
	if err := session.CheckWidth(c.columns[:len(c.decoders)], len(values)); err != nil {
		return err
	}
	for i, raw := range values {
		if err := c.add(i, &b.Vectors[i], raw); err != nil {
			return session.Unreadable(b, c.columns[i].Name, err,
				func(i int, v *types.Vector) error { return c.add(i, v, values[i]) },
				func(i int) []byte { return c.spell(i, values[i]) })
		}
	}
	b.EndRow()
	return nil
}

func (c *cursor) add(i int, v *types.Vector, raw []byte) error {
	switch {
	case raw == nil:
		v.AppendNull()
		return nil
	case len(raw) < c.sizes[i]:
		return fmt.Errorf("the server sent only %d bytes: %w", len(raw), types.ErrSyntax)
	}
	return c.decoders[i](v, raw)
}

// spell writes a value that T-SQL cannot hold, such as NaN or infinity.
func (c *cursor) spell(i int, raw []byte) []byte {
	known := pgtype.NewMap()
	if t, ok := known.TypeForOID(c.oids[i]); ok && !c.columns[i].Type.Kind.IsText() {
		if value, err := t.Codec.DecodeDatabaseSQLValue(known, c.oids[i], pgtype.BinaryFormatCode, raw); err == nil {
			return fmt.Append(nil, value)
		}
	}
	return raw
}

func (c *cursor) Drain() error {
	if c.ended {
		return nil
	}
	c.ended = true
	return c.conn.reply(nil)
}
