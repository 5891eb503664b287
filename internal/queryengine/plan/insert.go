package plan

import (
	"fmt"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Insert plans an INSERT. One without a source of its own takes the rows of the given tables.
func (b *Binder) Insert(written *tsql.Insert, results []*Table) (change *Change, err error) {
	defer catch(&err)
	b.hints(written.Options)
	defer b.with(written.With)()
	b.target = written.Target
	target := b.source(nil, written.Target)
	columns := mapped(written.Columns, func(name string) *Column { return target.only(written, name) })
	c := b.changing(written, target, columns, written.Top)

	var node Node = oneRow()
	switch source := written.Source; {
	case written.DefaultValues:
		c.action(Insert, nil, nil)
	case source == nil:
		node = c.insertResults(columns, results)
	default:
		if values, ok := source.Body.(*tsql.Values); ok {
			node = c.insertValues(columns, values)
			break
		}
		r := b.query(nil, source)
		node = r.node
		c.action(Insert, c.receiving(columns, len(r.columns)), mapped(r.columns, ref))
	}
	return c.finish(node, written.Output, nil), nil
}

// receiving returns the columns that take count values: those that are listed, or else those that need values.
// A linked server's identity column takes a value if one is given for it.
func (c *changing) receiving(listed []*Column, count int) []*Column {
	if len(listed) > 0 {
		if len(listed) != count {
			fail(c.at, map[bool]int{true: 109, false: 110}[count < len(listed)], "The INSERT statement lists %d columns, but gives %d values.", len(listed), count)
		}
		return listed
	}
	own, _ := partition(c.target.columns, func(column *Column) bool {
		return slices.Contains(c.base.Columns, column) && !c.Table.Columns[c.fieldOf(column)].Computed
	})
	if c.Table.Site == nil || len(own) != count {
		own = slices.DeleteFunc(own, func(column *Column) bool { return c.Table.Columns[c.fieldOf(column)].Identity })
	}
	if len(own) != count {
		fail(c.at, 213, "Column name or number of supplied values does not match table definition.")
	}
	return own
}

// toward converts a value to the type of the column that it is for.
func (c *changing) toward(column *Column, value *Expr) *Expr {
	return c.store(value, types.Column{Name: column.Name, Type: column.Type, Nullable: true})
}

// insertValues makes an action for each pattern in which the rows say DEFAULT.
func (c *changing) insertValues(listed []*Column, written *tsql.Values) Node {
	columns := c.receiving(listed, len(written.Rows[0]))
	node := &Values{Columns: mapped(columns, func(column *Column) *Column { return c.column(column.Name, column.Type) })}
	choice := c.column("", intType)
	actions := map[string]int{}
	for _, cells := range written.Rows {
		if len(cells) != len(columns) {
			fail(cells[0], 10709, "The number of columns for each row in a table value constructor must be the same.")
		}
		row, values, pattern := make([]*Expr, len(cells)), mapped(node.Columns, ref), ""
		for i, cell := range cells {
			if value := c.valueOrDefault(&scope{}, cell); value != nil {
				row[i] = c.toward(columns[i], value)
				continue
			}
			row[i], values[i], pattern = null(columns[i].Type), nil, pattern+fmt.Sprint(i, ",")
		}
		if _, known := actions[pattern]; !known {
			actions[pattern] = len(c.Actions)
			c.action(Insert, columns, values)
		}
		node.Rows = append(node.Rows, append(row, integer(intType, int64(actions[pattern]))))
	}
	if node.Columns = append(node.Columns, choice); len(actions) > 1 {
		c.Choice = choice
	}
	return node
}

func (c *changing) valueOrDefault(s *scope, written tsql.Expr) *Expr {
	if _, isDefault := written.(*tsql.Default); isDefault {
		return nil
	}
	return c.expr(s, written)
}

func (c *changing) insertResults(listed []*Column, results []*Table) Node {
	if len(results) == 0 {
		c.action(Insert, nil, nil)
		return &Values{}
	}
	columns := c.receiving(listed, len(results[0].Columns))
	union := &Union{Columns: mapped(columns, func(column *Column) *Column { return c.column(column.Name, column.Type) })}
	for _, table := range results {
		r := c.scan(table)
		values := mapped(r.columns, ref)
		for i, column := range c.receiving(columns, len(values)) {
			values[i] = c.toward(column, values[i])
		}
		union.Members = append(union.Members, c.project(r.node, values...))
	}
	c.action(Insert, columns, mapped(union.Columns, ref))
	return union
}
