package access

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

var (
	columnLine = regexp.MustCompile(`(?m)^\t\[(.*)\]\t+(.*?)(?: \((\d+)(?:, (\d+))?\))?(?: NOT NULL)?,? *\r?$`)
	primaryKey = regexp.MustCompile("ADD PRIMARY KEY \\(`(.*)`\\);")

	kinds = map[string]types.Kind{
		"boolean": types.Bit, "byte": types.TinyInt, "integer": types.SmallInt, "long integer": types.Int, "currency": types.Money,
		"single": types.Real, "double": types.Float, "numeric": types.Decimal, "datetime": types.DateTime2, "text": types.NVarChar,
		"memo/hyperlink": types.NVarChar, "binary": types.VarBinary, "ole": types.VarBinary, "replication id": types.UniqueIdentifier,
	}
)

// Table reads a table's definition. Access has neither databases nor schemas, so those parts of the name may be anything.
func (s *Source) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	names, err := s.tableNames(ctx)
	if err != nil {
		return nil, err
	}
	at, err := connector.Match("table", name.Table, names)
	if err != nil {
		return nil, fmt.Errorf("%w (saved queries and linked tables cannot be read)%s", err, fault.Suggest(name.Table, slices.Values(names)))
	}
	table := &connector.Table{Name: connector.Name{Table: names[at]}, RowEstimate: -1}
	only := []string{"--table=" + names[at], "--no-comments", "--no-relations"}
	var schema, indexes, properties, count string
	for _, ask := range []struct {
		answer            *string
		program           string
		options, operands []string
	}{
		{&schema, "mdb-schema", only, nil},
		{&indexes, "mdb-schema", only, []string{"mysql"}}, // the one dialect that keeps both keys and letter case
		{&properties, "mdb-prop", nil, names[at : at+1]},
		{&count, "mdb-count", nil, names[at : at+1]},
	} {
		if *ask.answer, err = s.output(ctx, ask.program, ask.options, ask.operands...); err != nil {
			return nil, err
		}
	}
	var key []string
	if match := primaryKey.FindStringSubmatch(indexes); match != nil {
		key = strings.Split(match[1], "`, `")
		table.Keys = []connector.Key{{Columns: key, Primary: true}}
	}
	calculated := calculatedColumns(properties)
	for _, line := range columnLine.FindAllStringSubmatch(schema, -1) {
		column := columnOf(line[1], strings.ToLower(line[2]), line[3], line[4])
		// "Required" does not bind the rows that were there before it was set.
		column.Nullable = column.Type.Kind != types.Bit && !slices.Contains(key, column.Name)
		column.Computed = slices.Contains(calculated, column.Name)
		table.Columns = append(table.Columns, column)
	}
	if rows, err := strconv.ParseInt(strings.TrimSpace(count), 10, 64); err == nil {
		table.RowEstimate = rows
	}
	return table, nil
}

func columnOf(name, native, size, scale string) connector.Column {
	c := connector.Column{Column: types.Column{Name: name, Type: types.Of(kinds[native])}, NativeType: native}
	n, _ := strconv.Atoi(size)
	digits, _ := strconv.Atoi(scale)
	switch c.Type.Kind {
	case types.Null:
		c.Type = cell.Text
	case types.DateTime2:
		c.Type.Scale = 0
	case types.Decimal:
		c.Type = types.DecimalOf(min(max(n, digits, 1), types.MaxPrecision), min(digits, types.MaxPrecision))
	case types.NVarChar:
		if c.Type = cell.Text; native == "text" && n > 0 {
			c.Type.Length = n
		}
	}
	return c
}

func calculatedColumns(properties string) (names []string) {
	var column string
	for line := range strings.Lines(properties) {
		line = strings.TrimRight(line, "\r\n")
		if name, ok := strings.CutPrefix(line, "name: "); ok {
			column = name
		} else if expression, ok := strings.CutPrefix(line, "\tExpression: "); ok && expression != "" {
			names = append(names, column)
		}
	}
	return names
}

// unreadable says why mdbtools would give wrong or empty values for a column, without a word.
func unreadable(c connector.Column) error {
	if c.Computed {
		return fmt.Errorf("column %q is calculated, and mdbtools misreads such columns: select the others, and compute it in the query", c.Name)
	}
	if _, known := kinds[c.NativeType]; !known {
		return fmt.Errorf("column %q has a type that mdbtools cannot read, such as Date/Time Extended, Large Number or Attachment: select the others", c.Name)
	}
	return nil
}
