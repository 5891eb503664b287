package execute

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

// runBulk runs BULK INSERT as an INSERT from the file, whose fields are the table's columns, in order and with their types.
func (st *statement) runBulk(bulk *tsql.BulkInsert, sink Sink) (int64, error) {
	table, err := st.Resolve(bulk.Table)
	if err != nil {
		return 0, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(bulk.File.Options, func(h tsql.Hint) bool { return h.Name == name })
	}
	file := *bulk.File
	query := &tsql.Select{Pos: bulk.Pos, From: []tsql.TableSource{&file}}
	insert := &tsql.Insert{Pos: bulk.Pos, Target: bulk.Table, Source: &tsql.Query{Pos: bulk.Pos, Body: query}}
	var names, declarations []string
	for i, c := range table.Columns {
		name := fieldName(c.Name, i, names)
		if names = append(names, name); c.Computed || c.Identity && !has("KEEPIDENTITY") {
			continue
		}
		var value tsql.Expr = &tsql.ColumnRef{Pos: bulk.Pos, Parts: []string{name}}
		if table.Rules != nil && table.Rules[i].Default != nil && !has("KEEPNULLS") {
			value = &tsql.Call{Pos: bulk.Pos, Name: "COALESCE", Args: []tsql.Expr{value, table.Rules[i].Default}}
		}
		if c.Identity {
			st.settings.IdentityInsert = bulk.Table.Name
		}
		declarations, insert.Columns = append(declarations, name+":"+c.Type.String()), append(insert.Columns, c.Name)
		query.Items = append(query.Items, tsql.SelectItem{Pos: bulk.Pos, Expr: value})
	}
	defaults := []tsql.Hint{
		{Name: "HEADER", Value: "no"}, {Name: "NAMES", Value: strings.Join(names, ",")}, {Name: "TYPES", Value: strings.Join(declarations, ",")},
	}
	if !has("FORMAT") && !has("WIDTHS") {
		defaults = append(defaults, tsql.Hint{Name: "FIELDTERMINATOR", Value: "\t"}, tsql.Hint{Name: "FIELDQUOTE", Value: "none"})
	}
	file.Options = append(defaults, file.Options...)
	return st.runChange(insert, nil, sink)
}

var plainName = regexp.MustCompile(`^\pL[\pL\d_]*$`)

// fieldName is the column's own name, for messages, unless a list of options could not hold it.
func fieldName(column string, place int, taken []string) string {
	if !plainName.MatchString(column) || slices.Contains(taken, column) {
		return fmt.Sprint("#", place+1)
	}
	return column
}
