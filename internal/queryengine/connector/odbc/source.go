package odbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// source is a connector.Source and a Scripter. It is no Writer, since how a server takes each type of value is not known.
type source struct {
	pooled
}

type pooled interface {
	connector.Scripter
	Dialect() connector.Dialect
	Describe(context.Context, connector.Statement) ([]connector.Column, error)
	Query(context.Context, connector.Statement) (connector.Rows, error)
	With(ctx context.Context, database string, work func(session.Conn) error) error
	Close() error
}

func open(config connector.Config, text string) (connector.Source, error) {
	dial := func(_ context.Context, target session.Target) (session.Conn, error) {
		if target.Database != "" {
			return nil, errors.New("an ODBC server's database is chosen by its connection string")
		}
		l, err := connect(text, cmp.Or(config.ConnectTimeout, connector.DefaultConnectTimeout))
		if err != nil {
			return nil, fmt.Errorf("connect through ODBC: %w", err)
		}
		return &conn{link: l}, nil
	}
	return source{session.New(config, session.Server{Dialect: connector.ODBC, Dial: dial})}, nil
}

func (s source) Ping(ctx context.Context) (version string, err error) {
	err = s.With(ctx, "", func(c session.Conn) error {
		version = c.(*conn).version() + " through ODBC"
		return nil
	})
	return version, err
}

// tables returns rows of catalogue, schema, name and kind, and the driver's quote for names.
func (s source) tables(ctx context.Context, database string) (rows [][]string, quote string, err error) {
	var sink session.TextSink
	err = s.With(ctx, "", func(c session.Conn) error {
		quote = c.(*conn).quote()
		return c.(*conn).run((*statement).listTables, &sink)
	})
	return slices.DeleteFunc(sink.Rows, func(row []string) bool { return differs(database, row[0]) }), quote, err
}

// differs ignores a part of a name that was left out, or that the server does not have.
func differs(wanted, actual string) bool {
	return wanted != "" && actual != "" && !strings.EqualFold(wanted, actual)
}

func entry(row []string) connector.Entry {
	return connector.Entry{Name: connector.Name{Database: row[0], Schema: row[1], Table: row[2]}, View: row[3] == "VIEW"}
}

func (s source) Tables(ctx context.Context, database string) (entries []connector.Entry, err error) {
	rows, _, err := s.tables(ctx, database)
	for _, row := range rows {
		entries = append(entries, entry(row))
	}
	return entries, err
}

func (s source) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	rows, quote, err := s.tables(ctx, name.Database)
	if err != nil {
		return nil, err
	}
	if quote != `"` {
		return nil, errors.New("this ODBC driver does not take names in double quotes: read its tables with OPENQUERY")
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return differs(name.Schema, row[1]) })
	if rows, err = session.Pick("table", name.Table, rows, 2); errors.Is(err, connector.ErrNotFound) && name.Database+name.Schema != "" {
		return nil, fmt.Errorf("table %s %w", name, connector.ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	if len(rows) > 1 {
		return nil, fmt.Errorf("table %q could be %s or %s: write its name in full", name.Table, entry(rows[0]).Name, entry(rows[1]).Name)
	}
	found := entry(rows[0])
	table := &connector.Table{Name: found.Name, View: found.View, RowEstimate: -1}
	if table.Name.Schema == "" {
		table.Name.Database = ""
	}
	from := sqltext.Quote(connector.ODBC, table.Name.Database, table.Name.Schema, table.Name.Table)
	table.Columns, err = s.Describe(ctx, connector.Statement{SQL: "SELECT * FROM " + from + " WHERE 1 = 0"})
	return table, err
}

// column gives the T-SQL type for one of ODBC's type codes. Lengths and NOT NULL are not believed, as drivers guess them.
func column(name string, code, size, digits int) connector.Column {
	c := connector.Column{Column: types.Column{Name: name, Nullable: true}}
	switch code {
	case -7:
		c.Type = types.Of(types.Bit)
	case -6, 5, 4, -5:
		c.Type, c.NativeType = types.Of(types.BigInt), "bigint"
	case 2, 3:
		c.Type = session.Decimal(size, digits)
	case 6, 7, 8:
		c.Type = types.Of(types.Float)
	case 91:
		c.Type = types.Of(types.Date)
	case 92:
		c.Type = types.Type{Kind: types.Time, Scale: types.MaxTimeScale}
	case 93:
		c.Type = types.Type{Kind: types.DateTime2, Scale: types.MaxTimeScale}
	case -2, -3, -4:
		c.Type = types.Sized(types.VarBinary, types.Max)
	case -11:
		c.Type = types.Of(types.UniqueIdentifier)
	default:
		c.Type = session.Text(types.NVarChar, 0, types.DefaultCollation)
	}
	return c
}
