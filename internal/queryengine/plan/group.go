package plan

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

const maxGroupingSets = 4096

// grouping is a GROUP BY clause.
type grouping struct {
	keys []*Expr
	// sets holds indexes of keys.
	sets [][]int
}

// group puts an Aggregate over input, and rewrites the expressions that stand above it to use its columns.
func (b *Binder) group(s *scope, sel *tsql.Select, input Node, folds []*Fold, above []**Expr) Node {
	g := grouping{sets: [][]int{nil}}
	for _, item := range sel.GroupBy {
		g.sets = product(item, g.sets, b.groupingSets(s, &g, item))
	}
	keyed := b.project(input, g.keys...)
	node := &Aggregate{Input: keyed.Root, Keys: keyed.Columns, Folds: folds}
	if len(g.sets) > 1 {
		node.Sets = mapped(g.sets, func(set []int) []*Column {
			return mapped(distinct(set), func(i int) *Column { return keyed.Columns[i] })
		})
		allowNulls(node.Keys)
	}

	keys := setOf(node.Keys)
	toKey := func(e *Expr) *Expr {
		if i := slices.IndexFunc(g.keys, e.equal); i >= 0 {
			return ref(node.Keys[i])
		}
		return nil
	}
	for _, f := range folds {
		if f.Name == "GROUPING" {
			if f.Args = mapped(f.Args, toKey); slices.Contains(f.Args, nil) {
				fail(sel, 8161, "An argument of the GROUPING function does not match any of the expressions in the GROUP BY clause.")
			}
		}
	}
	for _, e := range above {
		*e = (*e).replace(toKey)
		for _, c := range (*e).columns() {
			if s.owns(c) && !keys[c] {
				fail(sel, 8120, "Column '%s' is invalid here because it is not contained in either an aggregate function or the GROUP BY clause.", s.nameOf(c))
			}
		}
	}
	if len(sel.GroupBy) > 0 && slices.ContainsFunc(g.sets, func(set []int) bool { return len(set) == 0 }) {
		// Unlike standard SQL, T-SQL gives no grand total of no rows.
		rows := b.collect(&node.Folds, Fold{Name: "COUNT"}, bigintType)
		return filtered(node, []*Expr{b.compare(sel, ">", rows, integer(bigintType, 0))})
	}
	return node
}

func (s *scope) nameOf(c *Column) string {
	for _, r := range s.relations {
		if i := slices.Index(r.columns, c); i >= 0 {
			return r.name[len(r.name)-1] + "." + r.names[i]
		}
	}
	return c.Name
}

// groupingSets returns the sets that one item of GROUP BY stands for.
func (b *Binder) groupingSets(s *scope, g *grouping, item tsql.Expr) [][]int {
	list, ok := item.(*tsql.Grouping)
	if !ok {
		key := b.expr(s, item)
		if key.HasSubquery() {
			fail(item, 144, "Cannot use an aggregate or a subquery in an expression used for the group by list of a GROUP BY clause.")
		}
		if _, written := item.(*tsql.Literal); written {
			fail(item, 164, "Each GROUP BY expression must contain at least one column that is not an outer reference.")
		}
		if !slices.ContainsFunc(g.keys, key.equal) {
			g.keys = append(g.keys, key)
		}
		return [][]int{{slices.IndexFunc(g.keys, key.equal)}}
	}
	sets := [][]int{nil}
	if list.Kind == "SETS" {
		sets = nil
	}
	for _, item := range list.Items {
		switch own := b.groupingSets(s, g, item); list.Kind {
		case "SETS":
			sets = append(sets, own...)
		case "ROLLUP":
			sets = append(sets, product(item, sets[len(sets)-1:], own)...)
		case "CUBE":
			sets = product(item, sets, append(own, nil))
		default:
			sets = product(item, sets, own)
		}
	}
	return sets
}

func product(at tsql.Node, left, right [][]int) (sets [][]int) {
	if len(left)*len(right) > maxGroupingSets {
		fail(at, 10703, "Too many grouping sets. The maximum number is %d.", maxGroupingSets)
	}
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, slices.Concat(l, r))
		}
	}
	return sets
}

func allowNulls(columns []*Column) {
	for _, c := range columns {
		c.Nullable = true
	}
}
