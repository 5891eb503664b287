package plan

import (
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

// Update plans an UPDATE.
func (b *Binder) Update(written *tsql.Update) (change *Change, err error) {
	defer catch(&err)
	b.hints(written.Options)
	defer b.with(written.With)()
	s, node := b.searched(written.Target, written.From, written.Where)
	c := b.changing(written, b.written, b.assignedColumns(written.Set), written.Top)
	c.locate()
	c.update(s, written.Set)
	return c.finish(node, written.Output, c.others(s)), nil
}

// Delete plans a DELETE.
func (b *Binder) Delete(written *tsql.Delete) (change *Change, err error) {
	defer catch(&err)
	b.hints(written.Options)
	defer b.with(written.With)()
	s, node := b.searched(written.Target, written.From, written.Where)
	c := b.changing(written, b.written, nil, written.Top)
	c.locate()
	c.action(Delete, nil, nil)
	return c.finish(node, written.Output, c.others(s)), nil
}

func (c *changing) others(s *scope) []*relation {
	return slices.DeleteFunc(slices.Clone(s.relations), func(r *relation) bool { return r == c.target })
}

// searched binds FROM and WHERE. The target is one of FROM's tables, or else joins them.
func (b *Binder) searched(target tsql.TableSource, from []tsql.TableSource, where tsql.Expr) (*scope, Node) {
	if b.target = b.among(target, from); b.target == nil {
		b.target, from = target, append([]tsql.TableSource{target}, from...)
	}
	s := &scope{}
	node := b.from(s, from)
	return s, filtered(node, b.where(s, where))
}

func (b *Binder) among(target tsql.TableSource, from []tsql.TableSource) tsql.TableSource {
	table, ok := target.(*tsql.Table)
	if !ok || table.Alias.Name != "" {
		return nil
	}
	var same []tsql.TableSource
	for _, source := range leaves(from...) {
		alias := aliasOf(source).Name
		if alias != "" && strings.EqualFold(alias, table.Name.String()) {
			return source
		}
		if other, ok := source.(*tsql.Table); ok && b.sameTable(table, other) {
			same = append(same, source)
		}
	}
	if len(same) > 1 {
		if same = slices.DeleteFunc(same, func(s tsql.TableSource) bool { return aliasOf(s).Name != "" }); len(same) != 1 {
			fail(target, 8154, "The table '%s' is ambiguous.", table.Name)
		}
	}
	if len(same) == 0 {
		return nil
	}
	return same[0]
}

func leaves(sources ...tsql.TableSource) (found []tsql.TableSource) {
	for _, source := range sources {
		if join, ok := source.(*tsql.Join); ok {
			found = append(found, leaves(join.Left, join.Right)...)
		} else {
			found = append(found, source)
		}
	}
	return found
}

// sameTable reports whether two names, which may leave out different parts, are of one table or view.
func (b *Binder) sameTable(x, y *tsql.Table) bool {
	switch {
	case !strings.EqualFold(x.Name.Object, y.Name.Object), !strings.EqualFold(x.Name.Server, y.Name.Server):
		return false
	case x.Name.String() == y.Name.String():
		return true
	case b.ctes.find(x.Name) != nil || b.ctes.find(y.Name) != nil:
		return b.ctes.find(x.Name) == b.ctes.find(y.Name)
	}
	return b.identity(x) == b.identity(y)
}

func (b *Binder) identity(written *tsql.Table) string {
	if written.Name.Server == "" {
		view, err := b.catalog.View(written.Name)
		if check(written, err); view != nil {
			return view.Text
		}
	}
	table, err := b.catalog.Resolve(written)
	check(written, err)
	return table.Storage + table.Name.String()
}

func (b *Binder) assignedColumns(set []tsql.Assignment) (columns []*Column) {
	for _, a := range set {
		if a.Column != nil {
			columns = append(columns, b.written.only(a, a.Column.Parts[len(a.Column.Parts)-1]))
		}
	}
	return columns
}

// update adds the action of a SET clause. As in SQL Server, variables are set first, from left to right.
func (c *changing) update(s *scope, set []tsql.Assignment) {
	c.assigned = c.variables(mapped(set, func(a tsql.Assignment) tsql.SelectItem { return tsql.SelectItem{Pos: a.Pos, Variable: a.Variable} }))
	defer func() { c.assigned = nil }()
	var first []*Def
	var values []*Expr
	for _, a := range set {
		value := c.valueOrDefault(s, a.Value)
		if variable := c.assigned[strings.ToLower(a.Variable)]; variable != nil {
			if value == nil {
				fail(a, 156, "Incorrect syntax near the keyword 'DEFAULT'.")
			}
			held := c.define("", c.hoist(value, &c.hoisted))
			value = ref(held.Column)
			first = append(first, held, &Def{Column: variable, Expr: c.convert(a, value, variable.Type)})
			c.Variables = append(c.Variables, variable)
		}
		if a.Column != nil {
			values = append(values, value)
		}
	}
	action := c.action(Update, c.assignedColumns(set), values)
	action.Defs = append(first, action.Defs...)
}
