package queryengine

import (
	"context"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/execute"
	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// nameMatcher returns a test of names against a LIKE pattern, or against a plain name. An empty one matches all.
func nameMatcher(pattern string, like bool) (func(name string) bool, error) {
	if pattern == "" || !like {
		return func(name string) bool { return pattern == "" || strings.EqualFold(name, pattern) }, nil
	}
	f, err := scalar.Resolve("LIKE", []scalar.Arg{{Type: textType}, scalar.StringLiteral(pattern, true)}, nil)
	if err != nil {
		return nil, err
	}
	return func(name string) bool {
		matches, err := f.Call([]types.Value{types.NewText(name), types.NewText(pattern)})
		return err == nil && matches.Bool()
	}, nil
}

// remoteTables lists the tables that the arguments of sp_tables_ex and sp_columns_ex select.
func (s *Session) remoteTables(ctx context.Context, args arguments, like bool) (execute.Server, []connector.Entry, error) {
	server, err := environment{s}.Server(ctx, args.text("@table_server"))
	if err != nil {
		return server, nil, err
	}
	table, err := nameMatcher(args.text("@table_name"), like)
	if err != nil {
		return server, nil, err
	}
	schema, err := nameMatcher(args.text("@table_schema"), like)
	if err != nil {
		return server, nil, err
	}
	entries, err := server.Source.Tables(ctx, args.text("@table_catalog"))
	entries = slices.DeleteFunc(entries, func(e connector.Entry) bool { return !table(e.Name.Table) || !schema(e.Name.Schema) })
	return server, entries, onServer(server.Name, err)
}

func spTablesEx(ctx context.Context, s *Session, args arguments) error {
	_, entries, err := s.remoteTables(ctx, args, args.number("@fusepattern") == 1)
	if err != nil {
		return err
	}
	var rows []row
	wanted := strings.ToUpper(args.text("@table_type"))
	for _, e := range entries {
		kind := "TABLE"
		if e.View {
			kind = "VIEW"
		}
		if wanted == "" || strings.Contains(wanted, kind) {
			rows = append(rows, row{e.Name.Database, e.Name.Schema, e.Name.Table, kind, ""})
		}
	}
	return s.sendRows(rowsOf(columnsOf("TABLE_CAT, TABLE_SCHEM, TABLE_NAME, TABLE_TYPE, REMARKS"), rows))
}

// odbcTypes are ODBC's codes for the types.
var odbcTypes = map[types.Kind]int{
	types.Char: 1, types.VarChar: 12, types.NChar: -8, types.NVarChar: -9, types.Binary: -2, types.VarBinary: -3, types.UniqueIdentifier: -11,
	types.Bit: -7, types.TinyInt: -6, types.SmallInt: 5, types.Int: 4, types.BigInt: -5, types.SmallMoney: 3, types.Money: 3, types.Decimal: 3,
	types.Real: 7, types.Float: 6, types.Date: 91, types.Time: -154, types.SmallDateTime: 93, types.DateTime: 93, types.DateTime2: 93,
	types.DateTimeOffset: -155,
}

const remoteColumns = `TABLE_CAT, TABLE_SCHEM, TABLE_NAME, COLUMN_NAME, DATA_TYPE int, TYPE_NAME, COLUMN_SIZE int, BUFFER_LENGTH int,
	DECIMAL_DIGITS int, NUM_PREC_RADIX int, NULLABLE bit, REMARKS, COLUMN_DEF, SQL_DATA_TYPE int, SQL_DATETIME_SUB int,
	CHAR_OCTET_LENGTH int, ORDINAL_POSITION int, IS_NULLABLE, SS_DATA_TYPE int`

func spColumnsEx(ctx context.Context, s *Session, args arguments) error {
	server, entries, err := s.remoteTables(ctx, args, true)
	if err != nil {
		return err
	}
	wanted, err := nameMatcher(args.text("@column_name"), true)
	if err != nil {
		return err
	}
	var rows []row
	for _, e := range entries {
		table, err := server.Source.Table(ctx, e.Name)
		if err != nil {
			return onServer(server.Name, err)
		}
		for i, c := range table.Columns {
			if wanted(c.Name) {
				rows = append(rows, append(row{e.Name.Database, e.Name.Schema, e.Name.Table}, describeColumn(c.Column, i)...))
			}
		}
	}
	return s.sendRows(rowsOf(columnsOf(remoteColumns), rows))
}
