package msdb

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A table is one of msdb's. Its columns are "name type, …", where the type defaults to int.
type table struct {
	columns []types.Column
	rows    func(v *view) ([]row, error)
}

// A view is what tables are computed from. An import has only the catalogue.
type view struct {
	*catalog
	live *session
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

func tableOf(columns []types.Column, rows func() ([]row, error)) *queryengine.Table {
	return &queryengine.Table{Columns: columns, Open: func(context.Context) (connector.Rows, error) {
		all, err := rows()
		values := make([][]types.Value, len(all))
		for i := 0; i < len(all) && err == nil; i++ {
			values[i], err = valuesOf(columns, all[i])
		}
		return connector.RowsOf(columns, values...), err
	}}
}

func (t table) of(v *view) *queryengine.Table {
	return tableOf(t.columns, func() ([]row, error) { return t.rows(v) })
}

// idOf numbers an operator or alert by its name.
func idOf(name string) string {
	if key(name) == "" {
		return "0"
	}
	hash := fnv.New32a()
	hash.Write([]byte(key(name)))
	return itoa(int(hash.Sum32()>>1 | 1))
}

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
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
