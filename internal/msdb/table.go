package msdb

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A table is one of msdb's. Its columns are "name type, …", where the type defaults to int.
type table struct {
	columns string
	rows    func(v *view) ([]row, error)
	// page takes the place of rows in a table that may be long, and that only the daemon has any of.
	page func(v *view, cursor string) (rows []row, next string, err error)
}

// A view is what tables are computed from. An import has only the catalogue.
type view struct {
	*catalog
	// whole has all jobs, where the catalogue has been narrowed to one.
	whole  *catalog
	live   *session
	stored *snapshot
	server string
}

func columnsOf(list string) (columns []types.Column) {
	short := row{"": "int", "name": "nvarchar(256)", "text": "nvarchar(max)", "guid": "uniqueidentifier"}
	for declaration := range strings.SplitSeq(list, ",") {
		name, typeName, _ := strings.Cut(strings.TrimSpace(declaration), " ")
		t, err := types.Parse(cmp.Or(short[typeName], typeName))
		if err != nil {
			panic(err)
		}
		columns = append(columns, types.Column{Name: name, Type: t.Collate(types.DefaultCollation), Nullable: true})
	}
	return columns
}

// valuesOf gives a row's columns their types. Empty text is NULL.
func valuesOf(columns []types.Column, r row) ([]types.Value, error) {
	values := make([]types.Value, len(columns))
	for i, column := range columns {
		switch text := r[column.Name]; {
		case text == "":
		case column.Type.Kind == types.Int:
			values[i] = types.NewInt(types.Int, int64(r.int(column.Name)))
		case column.Type.Kind == types.VarBinary:
			values[i] = types.NewString(types.VarBinary, text)
		default:
			var err error
			if values[i], err = scalar.Convert(types.NewText(strings.ToValidUTF8(text, "\uFFFD")), column.Type); err != nil {
				return nil, fmt.Errorf("column %s: %w", column.Name, err)
			}
		}
	}
	return values, nil
}

// A pager returns the rows at a cursor, and the next cursor, which is empty at both ends.
type pager func(cursor string) (rows []row, next string, err error)

func tableOf(columns []types.Column, rows ...row) *queryengine.Table {
	return &queryengine.Table{Columns: columns, Open: func(context.Context) (connector.Rows, error) {
		return &pages{columns: columns, rows: rows, ended: true}, nil
	}}
}

type pages struct {
	columns []types.Column
	page    pager
	rows    []row
	cursor  string
	ended   bool
}

// batchRows is the most that one Read gives.
const batchRows = 1024

func (p *pages) Columns() []types.Column { return p.columns }
func (p *pages) Close() error            { return nil }

func (p *pages) Read(batch *types.Batch) (err error) {
	for batch.Reset(); len(p.rows) == 0; p.ended = p.cursor == "" {
		if p.ended {
			return io.EOF
		}
		if p.rows, p.cursor, err = p.page(p.cursor); err != nil {
			return err
		}
	}
	for ; len(p.rows) > 0 && batch.Len() < batchRows; p.rows = p.rows[1:] {
		values, err := valuesOf(p.columns, p.rows[0])
		if err != nil {
			return err
		}
		batch.AppendRow(values...)
	}
	return nil
}

// of returns the table as a view shows it. The view is taken each time that the table is opened.
func (t table) of(look func() (*view, error)) *queryengine.Table {
	columns := columnsOf(t.columns)
	return &queryengine.Table{Columns: columns, Open: func(context.Context) (connector.Rows, error) {
		v, err := look()
		if err != nil {
			return nil, err
		}
		return &pages{columns: columns, page: func(cursor string) ([]row, string, error) {
			switch {
			case t.rows != nil:
				rows, err := t.rows(v)
				return rows, "", err
			case t.page != nil && v.live != nil:
				return t.page(v, cursor)
			}
			return nil, "", nil
		}}, nil
	}}
}

// idOf numbers something by its name.
func idOf(name string) string {
	if key(name) == "" {
		return "0"
	}
	hash := fnv.New32a()
	hash.Write([]byte(key(name)))
	return itoa(computedIDs + int(hash.Sum32()%(math.MaxInt32-computedIDs)))
}

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

func function(name, user string) *queryengine.Function {
	switch name {
	case "agent_datetime":
		return agentDateTime
	case "suser_sname", "suser_name":
		return loginOfSID(user)
	case "suser_sid":
		return &queryengine.Function{Result: types.Sized(types.VarBinary, 512), Call: func(args []types.Value) (types.Value, error) {
			if args = append(args, types.NewText(user)); args[0].IsNull() {
				return types.Value{}, nil
			}
			return types.NewString(types.VarBinary, sidOf(args[0].String())), nil
		}}
	}
	return nil
}

func sidOf(login string) string {
	if key(login) == "sa" {
		return "\x01"
	}
	return login
}

// agentDateTime is msdb.dbo.agent_datetime, which joins a yyyymmdd and an hhmmss.
var agentDateTime = &queryengine.Function{Result: types.Of(types.DateTime), Call: func(args []types.Value) (types.Value, error) {
	if len(args) != 2 {
		return types.Value{}, types.Errorf(313, "The function agent_datetime takes a date and a time.")
	}
	if args[0].IsNull() || args[1].IsNull() {
		return types.Value{}, nil
	}
	at, err := time.Parse(dateLayout+"150405", fmt.Sprintf("%s%06s", args[0], args[1]))
	if err != nil {
		return types.Value{}, types.Errorf(242, "The date %s and time %s give an out-of-range datetime value.", args[0], args[1])
	}
	return types.NewTime(types.Of(types.DateTime), at), nil
}}

// loginOfSID is SUSER_SNAME with an argument. A job's owner_sid is its owner's name, and 0x01 is sa, as on any server.
func loginOfSID(user string) *queryengine.Function {
	return &queryengine.Function{Result: types.Sized(types.NVarChar, 256), Call: func(args []types.Value) (types.Value, error) {
		switch {
		case len(args) == 0:
			return types.NewText(user), nil
		case args[0].IsNull():
			return types.Value{}, nil
		case args[0].Str() == "\x01":
			return types.NewText("sa"), nil
		}
		return types.NewText(strings.ToValidUTF8(args[0].Str(), "\uFFFD")), nil
	}}
}
