package queryengine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/execute"
	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// row holds strings (empty for NULL), ints, bools and types.Values.
type row []any

// columnsOf reads "name, name type, …", where the type defaults to that of a name.
func columnsOf(list string) []types.Column {
	var columns []types.Column
	for declaration := range strings.SplitSeq(list, ",") {
		name, typeName, _ := strings.Cut(strings.TrimSpace(declaration), " ")
		t, err := types.Parse(cmp.Or(typeName, "nvarchar(4000)"))
		if err != nil {
			panic(err)
		}
		columns = append(columns, types.Column{Name: name, Type: t.Collate(types.DefaultCollation), Nullable: true})
	}
	return columns
}

func rowsOf(columns []types.Column, rows []row) connector.Rows {
	values := make([][]types.Value, len(rows))
	for i, r := range rows {
		values[i] = make([]types.Value, len(r))
		for j, v := range r {
			values[i][j] = valueOf(v)
		}
	}
	return connector.RowsOf(columns, values...)
}

func valueOf(v any) types.Value {
	switch v := v.(type) {
	case string:
		return textOrNull(v)
	case int:
		return intValue(v)
	case bool:
		return types.NewBit(v)
	}
	return v.(types.Value)
}

// systemView is a table of the schemas sys and INFORMATION_SCHEMA.
type systemView struct {
	columns string
	rows    func(ctx context.Context, s *Session, database string) ([]row, error)
}

const objectColumns = "name, object_id int, schema_id int, type, type_desc"

var systemViews = map[string]systemView{
	"sys.servers": {`server_id int, name, product, provider, data_source, catalog, connect_timeout int, query_timeout int, is_linked bit,
		is_rpc_out_enabled bit, is_data_access_enabled bit, is_collation_compatible bit, lazy_schema_validation bit`, serverRows},
	"sys.messages":    {"message_id int, language_id int, severity int, is_event_logged bit, text nvarchar(max)", messageRows},
	"sys.databases":   {"name, database_id int, state int, state_desc, compatibility_level int", databaseRows},
	"sys.schemas":     {"name, schema_id int", schemaRows},
	"sys.objects":     {objectColumns, objectRows(slices.Collect(maps.Keys(codeNames))...)},
	"sys.tables":      {objectColumns, objectRows(tableCode)},
	"sys.views":       {objectColumns, objectRows(viewCode)},
	"sys.procedures":  {objectColumns, objectRows(procedureCode)},
	"sys.sql_modules": {"object_id int, definition nvarchar(max)", fromEntries(moduleRows)},
	"sys.columns": {`object_id int, name, column_id int, is_nullable bit, is_identity bit, system_type_id int, user_type_id int,
		max_length int, precision int, scale int`, fromEntries(columnRows)},
	"sys.indexes":      {"object_id int, name, is_unique bit, is_primary_key bit", fromEntries(indexRows)},
	"sys.types":        {"name, system_type_id int, user_type_id int", typeRows},
	"sys.synonyms":     {"name, object_id int, schema_id int, base_object_name", fromEntries(synonymRows)},
	"sys.sysobjects":   {"name, id int, uid int, type, xtype", fromEntries(oldObjectRows)},
	"sys.sysdatabases": {"name, dbid int", narrowed(databaseRows, 0, 1)},
	"sys.sysservers":   {"srvid int, srvname, srvproduct, providername, datasource, catalog, isremote bit", narrowed(serverRows, 0, 1, 2, 3, 4, 5, 8)},
	"sys.spt_values":   {"name, number int, type", numberRows},

	"information_schema.tables": {"TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE", fromEntries(standardTableRows)},
	"information_schema.columns": {`TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION int, IS_NULLABLE, DATA_TYPE,
		CHARACTER_MAXIMUM_LENGTH int, NUMERIC_PRECISION int, NUMERIC_SCALE int`, fromEntries(standardColumnRows)},
}

func (s *Session) hostTable(ctx context.Context, name tsql.Name) (*execute.HostTable, error) {
	if strings.EqualFold(name.Schema, "executive") {
		if s.host.State == nil {
			return nil, unavailable("read the tables of the schema executive")
		}
		table, err := s.host.State.StateTable(ctx, strings.ToLower(name.Object))
		return (*execute.HostTable)(table), err
	}
	schema := name.Schema
	if strings.EqualFold(cmp.Or(schema, defaultSchema), defaultSchema) && slices.Contains(oldViews, strings.ToLower(name.Object)) {
		schema = "sys"
	}
	view, ok := systemViews[strings.ToLower(schema+"."+name.Object)]
	if !ok {
		return s.agentTable(ctx, name)
	}
	// The rows are made now, since Open may be called on another goroutine.
	rows, err := view.rows(ctx, s, cmp.Or(name.Database, s.options.Database))
	if err != nil {
		return nil, err
	}
	columns := columnsOf(view.columns)
	return &execute.HostTable{Columns: columns, Open: func(context.Context) (connector.Rows, error) { return rowsOf(columns, rows), nil }}, nil
}

// entry is a local table, view or procedure.
type entry struct {
	name    tsql.Name
	code    string
	columns []types.Column
	text    string
	table   execute.LocalTable
}

// SQL Server's codes for the kinds of entry.
const (
	tableCode     = "U"
	viewCode      = "V"
	procedureCode = "P"
	scalarCode    = "FN"
	inlineCode    = "IF"
	filledCode    = "TF"
	synonymCode   = "SN"
)

var (
	schemaObjects = []ObjectKind{ViewObject, ProcedureObject, FunctionObject, SynonymObject}
	codeNames     = map[string]string{
		tableCode: "USER_TABLE", viewCode: "VIEW", procedureCode: "SQL_STORED_PROCEDURE", synonymCode: "SYNONYM",
		scalarCode: "SQL_SCALAR_FUNCTION", inlineCode: "SQL_INLINE_TABLE_VALUED_FUNCTION", filledCode: "SQL_TABLE_VALUED_FUNCTION",
	}
)

func codeOf(o *Object) string {
	if o.Kind == FunctionObject {
		return functionCode(o)
	}
	return map[ObjectKind]string{ViewObject: viewCode, ProcedureObject: procedureCode, SynonymObject: synonymCode}[o.Kind]
}

func (e entry) id() types.Value { return idOf(objectKey(e.name)) }

func (s *Session) entries(ctx context.Context, database string) ([]entry, error) {
	tables, err := s.data.Tables(ctx)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, t := range tables {
		if strings.EqualFold(t.Name.Database, database) {
			entries = append(entries, entry{name: s.options.qualify(t.Name), code: tableCode, columns: t.Columns, table: t})
		}
	}
	objects, err := s.objects(ctx, func(o Object) bool {
		return slices.Contains(schemaObjects, o.Kind) && strings.EqualFold(o.Database, database)
	})
	for _, o := range objects {
		entries = append(entries, entry{name: tsql.Name{Database: o.Database, Schema: o.Schema, Object: o.Name}, code: codeOf(&o), text: o.Text})
	}
	return entries, err
}

func fromEntries(rowsOf func(entry) []row) func(context.Context, *Session, string) ([]row, error) {
	return func(ctx context.Context, s *Session, database string) (rows []row, err error) {
		entries, err := s.entries(ctx, database)
		for _, e := range entries {
			rows = append(rows, rowsOf(e)...)
		}
		return rows, err
	}
}

func objectRows(codes ...string) func(context.Context, *Session, string) ([]row, error) {
	return fromEntries(func(e entry) []row {
		if !slices.Contains(codes, e.code) {
			return nil
		}
		return []row{{e.name.Object, e.id(), schemaID(e.name.Schema), e.code, codeNames[e.code]}}
	})
}

func moduleRows(e entry) []row {
	if e.code == tableCode || e.code == synonymCode {
		return nil
	}
	return []row{{e.id(), e.text}}
}

func columnRows(e entry) (rows []row) {
	for i, c := range e.columns {
		id := typeIDs[c.Type.Kind.String()]
		rows = append(rows, row{e.id(), c.Name, i + 1, c.Nullable, c.Name == e.table.Identity, id, id, scalar.StoredLength(c.Type), c.Type.Precision, c.Type.Scale})
	}
	return rows
}

func standardTableRows(e entry) []row {
	if e.code != tableCode && e.code != viewCode {
		return nil
	}
	return []row{{e.name.Database, e.name.Schema, e.name.Object, map[string]string{tableCode: "BASE TABLE", viewCode: "VIEW"}[e.code]}}
}

func standardColumnRows(e entry) (rows []row) {
	for i, c := range e.columns {
		length, precision, scale := sizeOf(c.Type)
		rows = append(rows, row{e.name.Database, e.name.Schema, e.name.Object, c.Name, i + 1, yesNo(c.Nullable), c.Type.Kind.String(), length, precision, scale})
	}
	return rows
}

// sizeOf returns each of a type's sizes, or NULL where it has no such size.
func sizeOf(t types.Type) (length, precision, scale types.Value) {
	switch {
	case t.Kind.IsText(), t.Kind.IsBinary():
		length = intValue(t.Length)
	case t.Kind.IsDecimal():
		precision, scale = intValue(t.Precision), intValue(t.Scale)
	}
	return length, precision, scale
}

func yesNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

func messageRows(ctx context.Context, s *Session, _ string) (rows []row, err error) {
	const usEnglish = 1033
	messages, err := s.objects(ctx, func(o Object) bool { return o.Kind == MessageObject })
	for _, m := range messages {
		number, _ := strconv.Atoi(m.Name) // sp_addmessage wrote it
		rows = append(rows, row{number, usEnglish, m.Severity, m.Logged, m.Text})
	}
	return rows, err
}

func (s *Session) databases(ctx context.Context) ([]string, error) {
	names := slices.Clone(systemDatabases)
	created, err := s.objects(ctx, func(o Object) bool { return o.Kind == DatabaseObject })
	for _, o := range created {
		names = append(names, o.Name)
	}
	return names, err
}

func databaseID(name string) types.Value {
	if id, ok := map[string]int{"master": 1, "tempdb": 2, "msdb": 4}[name]; ok {
		return intValue(id)
	}
	return idOf(key("database", name))
}

func databaseRows(ctx context.Context, s *Session, _ string) (rows []row, err error) {
	names, err := s.databases(ctx)
	for _, name := range names {
		rows = append(rows, row{name, databaseID(name), 0, "ONLINE", 160})
	}
	return rows, err
}

// schemas returns those that were created, and those that exist because something is in them.
func (s *Session) schemas(ctx context.Context, database string) ([]string, error) {
	created, err := s.objects(ctx, func(o Object) bool { return o.Kind == SchemaObject && strings.EqualFold(o.Database, database) })
	if err != nil {
		return nil, err
	}
	entries, err := s.entries(ctx, database)
	names := append([]string{defaultSchema}, systemSchemas...)
	for _, o := range created {
		names = append(names, o.Name)
	}
	for _, e := range entries {
		names = append(names, e.name.Schema)
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(names, strings.EqualFold), err
}

func schemaID(name string) types.Value {
	if strings.EqualFold(name, defaultSchema) {
		return intValue(1)
	}
	return idOf(key("schema", name))
}

func schemaRows(ctx context.Context, s *Session, database string) (rows []row, err error) {
	names, err := s.schemas(ctx, database)
	for _, name := range names {
		rows = append(rows, row{name, schemaID(name)})
	}
	return rows, err
}
