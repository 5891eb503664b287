package plan

import (
	"cmp"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// CheckRules binds the defaults, computed columns and checks of a new local table, and gives the computed columns their types.
func (b *Binder) CheckRules(table *Table) (err error) {
	defer catch(&err)
	var plain []*Column
	for _, field := range table.Columns {
		if !field.Computed {
			plain = append(plain, b.column(field.Name, field.Type))
		}
	}
	bind := func(s *scope, written tsql.Expr) *Expr {
		e := b.expr(s, written)
		if e.HasSubquery() {
			fail(written, 1046, "Subqueries are not allowed in this context. Only scalar expressions are allowed.")
		}
		return e
	}
	every := slices.Clone(plain)
	for i, rule := range table.Rules {
		field := &table.Columns[i]
		if b.storing = rule.Computed != nil; b.storing {
			field.Type = cmp.Or(bind(rowScope(table, plain), rule.Computed).Type, intType)
			every = append(every, b.column(field.Name, field.Type))
		} else if rule.Default != nil {
			check(rule.Default, scalar.CheckImplicit(bind(&scope{}, rule.Default).Type, field.Type))
		}
	}
	b.storing = false
	for _, rule := range table.Constraints {
		bind(rowScope(table, every), rule.Condition)
	}
	return nil
}

// Duplicate plans a search of a local table for a key that two rows have. Only the
// given value of the key's first column is searched for, if there is one.
func (b *Binder) Duplicate(table *Table, key []string, first ...types.Value) *Query {
	r := b.scan(table)
	columns := mapped(key, func(name string) *Column { return r.columns[table.field(name)] })
	t := columns[0].Type
	groups := &Aggregate{Keys: columns, Input: filtered(r.node, mapped(first, func(v types.Value) *Expr {
		return comparison(Same, ref(columns[0]), constant(v, t), t.Collation)
	}))}
	twice := comparison(">", b.collect(&groups.Folds, Fold{Name: "COUNT"}, bigintType), integer(bigintType, 1), types.Collation{})
	q := &Query{Root: &Sort{Input: filtered(groups, []*Expr{twice}), Limit: 1}, Columns: columns}
	prune(q)
	return q
}
