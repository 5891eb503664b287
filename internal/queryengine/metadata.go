package queryengine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// oldViews are the system views that are also in the schema dbo.
var oldViews = []string{"sysobjects", "sysdatabases", "sysservers", "spt_values"}

var typeIDs = map[string]int{
	"uniqueidentifier": 36, "date": 40, "time": 41, "datetime2": 42, "datetimeoffset": 43, "tinyint": 48, "smallint": 52, "int": 56,
	"smalldatetime": 58, "real": 59, "money": 60, "datetime": 61, "float": 62, "bit": 104, "decimal": 106, "smallmoney": 122, "bigint": 127,
	"varbinary": 165, "varchar": 167, "binary": 173, "char": 175, "nvarchar": 231, "nchar": 239,
}

type rowsFunc = func(ctx context.Context, s *Session, database string) ([]row, error)

// narrowed returns some columns of another view's rows.
func narrowed(list rowsFunc, columns ...int) rowsFunc {
	return func(ctx context.Context, s *Session, database string) ([]row, error) {
		rows, err := list(ctx, s, database)
		for i, whole := range rows {
			rows[i] = nil
			for _, at := range columns {
				rows[i] = append(rows[i], whole[at])
			}
		}
		return rows, err
	}
}

func typeRows(context.Context, *Session, string) (rows []row, _ error) {
	for _, name := range slices.Sorted(maps.Keys(typeIDs)) {
		rows = append(rows, row{name, typeIDs[name], typeIDs[name]})
	}
	return rows, nil
}

// numberRows are those of spt_values that scripts count with.
func numberRows(context.Context, *Session, string) (rows []row, _ error) {
	for n := range 2048 {
		rows = append(rows, row{"", n, "P"})
	}
	return rows, nil
}

func indexRows(e entry) (rows []row) {
	for _, index := range e.table.Indexes {
		rows = append(rows, row{e.id(), index.Name, index.Unique, index.Primary})
	}
	return rows
}

func synonymRows(e entry) []row {
	if e.code != synonymCode {
		return nil
	}
	return []row{{e.name.Object, e.id(), schemaID(e.name.Schema), e.text}}
}

func oldObjectRows(e entry) []row {
	return []row{{e.name.Object, e.id(), schemaID(e.name.Schema), e.code, e.code}}
}

// entryOf returns the entry with an id in a database, which has no code if there is none.
func (s *Session) entryOf(ctx context.Context, database, id string) (entry, error) {
	entries, err := s.entries(ctx, database)
	if at := slices.IndexFunc(entries, func(e entry) bool { return e.id().String() == id }); at >= 0 {
		return entries[at], err
	}
	return entry{}, err
}

func (s *Session) entryNamed(ctx context.Context, text string) (entry, error) {
	name, _ := tsql.ParseName(text) // a text that is no name finds nothing
	if name.IsTemp() {
		name.Database = "tempdb"
	}
	if name = s.options.qualify(name); name.Server != "" {
		return entry{}, nil
	}
	return s.entryOf(ctx, name.Database, idOf(objectKey(name)).String())
}

func (e entry) column(name string) int {
	return slices.IndexFunc(e.columns, func(c types.Column) bool { return strings.EqualFold(c.Name, name) })
}

// property returns one of an object's properties, or NULL if the object was not found.
func property(found bool, name string, all map[string]any, err error) (types.Value, error) {
	value, known := all[strings.ToLower(name)]
	if !known {
		return types.Value{}, cmp.Or[error](err, types.Errorf(notSupported, "The property '%s' is not supported.", name))
	} else if !found {
		return types.Value{}, err
	}
	return intValue(valueOf(value).Int()), err
}

func objectProperty(ctx context.Context, s *Session, args []string) (types.Value, error) {
	e, err := s.entryOf(ctx, s.options.Database, args[0])
	return property(e.code != "", args[1], map[string]any{
		"istable": e.code == tableCode, "isusertable": e.code == tableCode, "isview": e.code == viewCode, "isprocedure": e.code == procedureCode,
		"isscalarfunction": e.code == scalarCode, "isinlinefunction": e.code == inlineCode, "istablefunction": e.code == filledCode,
		"ismsshipped": false, "tablehasidentity": e.table.Identity != "",
	}, err)
}

func columnProperty(ctx context.Context, s *Session, args []string) (types.Value, error) {
	e, err := s.entryOf(ctx, s.options.Database, args[0])
	at := e.column(args[1])
	return property(at >= 0, args[2], map[string]any{
		"allowsnull": at >= 0 && e.columns[at].Nullable, "isidentity": strings.EqualFold(e.table.Identity, args[1]), "columnid": at + 1,
	}, err)
}

func columnLength(ctx context.Context, s *Session, args []string) (types.Value, error) {
	e, err := s.entryNamed(ctx, args[0])
	if at := e.column(args[1]); at >= 0 {
		return intValue(scalar.StoredLength(e.columns[at].Type)), err
	}
	return types.Value{}, err
}

func currentIdentity(ctx context.Context, s *Session, args []string) (types.Value, error) {
	e, err := s.entryNamed(ctx, args[0])
	if e.table.Identity == "" {
		return types.Value{}, err
	}
	return types.NewDecimal(identityType, types.Int128Of(e.table.LastIdentity)), err
}
