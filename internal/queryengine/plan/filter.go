package plan

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// push returns n under conditions, with those and its own as far down as they can go.
// One that uses an outer query's columns stays where it is, so that all below it can run by itself.
func push(n Node, conditions []*Expr) Node {
	if filter, ok := n.(*Filter); ok {
		return push(filter.Input, slices.Concat(filter.Conditions, conditions))
	}
	var split []*Expr
	for _, e := range conditions {
		split = append(split, factored(e)...)
	}
	if scan, ok := n.(*Scan); ok && scan.excludes(split) || slices.ContainsFunc(split, (*Expr).isConst) {
		return empty(n)
	}
	var own columnSet
	if len(split) > 0 {
		own = setOf(Outputs(n))
	}
	movable, fixed := partition(split, func(e *Expr) bool { return own.hasAll(e.columns()) && !e.isVolatile() })
	var stuck []*Expr
	switch node := n.(type) {
	case *Compute:
		stuck = pushThroughCompute(node, movable)
	case *Aggregate:
		stuck = pushThroughAggregate(node, movable)
	case *Union:
		n, stuck = pushIntoUnion(node, movable)
	case *Join:
		n, stuck, fixed = pushIntoJoin(node, movable, fixed)
	default:
		stuck = movable
		rewrite(n, func(input Node) Node { return push(input, nil) })
	}
	return withSemiJoins(n, slices.Concat(stuck, fixed))
}

func empty(n Node) Node { return &Values{Columns: Outputs(n)} }

func isEmpty(n Node) bool {
	switch n := n.(type) {
	case *Values:
		return len(n.Rows) == 0
	case *Compute:
		return isEmpty(n.Input)
	}
	return false
}

// factored splits a condition at AND, and takes out of an OR what all its branches demand.
func factored(e *Expr) []*Expr {
	if e.Op != Or {
		return conjuncts(e)
	}
	common, _ := partition(conjuncts(e.Args[0]), func(c *Expr) bool {
		return c.copyable() && all(e.Args, func(branch *Expr) bool { return slices.ContainsFunc(conjuncts(branch), c.equal) })
	})
	if len(common) == 0 {
		return []*Expr{e}
	}
	rest := logical(Or, mapped(e.Args, func(branch *Expr) *Expr {
		return logical(And, slices.DeleteFunc(conjuncts(branch), func(c *Expr) bool { return slices.ContainsFunc(common, c.equal) })...)
	})...)
	return append(common, conjuncts(rest)...)
}

// maxInlined bounds the size to which a condition may grow as it passes through computed columns.
const maxInlined = 2000

func pushThroughCompute(n *Compute, conditions []*Expr) (stuck []*Expr) {
	values := map[*Column]*Expr{}
	for _, def := range n.Defs {
		if def.Expr.copyable() {
			values[def.Column] = def.Expr
		}
	}
	_, _, columns := n.parts()
	made := setOf(columns)
	var below []*Expr
	for _, e := range conditions {
		inlined, size := e.substitute(values), 0
		inlined.visit(func(*Expr) { size++ })
		if made.hasAny(inlined.columns()) || inlined != e && size > maxInlined {
			stuck = append(stuck, e)
		} else {
			below = append(below, inlined)
		}
	}
	n.Input = push(n.Input, below)
	return stuck
}

func pushThroughAggregate(n *Aggregate, conditions []*Expr) []*Expr {
	keys := setOf(n.Keys)
	below, stuck := partition(conditions, func(e *Expr) bool {
		return len(n.Keys) > 0 && n.Sets == nil && all(e.columns(), func(c *Column) bool { return keys[c] && e.respects(c) })
	})
	n.Input = push(n.Input, below)
	return stuck
}

// respects reports whether the condition e treats all values of c that are equal alike.
func (e *Expr) respects(c *Column) bool {
	if identical(c.Type) {
		return true
	}
	bare := all(e.Args, func(arg *Expr) bool { return arg.Op == Ref || arg.isConst() })
	return bare && (e.Op == IsNull || (e.Op == Compare || e.Op == In) && sameEquality(e.Collation, c.Type.Collation))
}

// identical reports whether values of t are equal only when nothing can tell them apart.
func identical(t types.Type) bool {
	return t.Kind != types.DateTimeOffset && sameEquality(t.Collation, types.Collation{})
}

func sameEquality(a, b types.Collation) bool { return a.SameFlags(b) && a.Opaque == b.Opaque }

// pushIntoUnion drops the members that the conditions rule out.
func pushIntoUnion(n *Union, conditions []*Expr) (Node, []*Expr) {
	below, stuck := partition(conditions, (*Expr).copyable)
	for _, member := range n.Members {
		values := n.within(member)
		member.Root = push(member.Root, mapped(below, func(e *Expr) *Expr { return e.substitute(values) }))
	}
	if n.Members = slices.DeleteFunc(n.Members, func(member *Query) bool { return isEmpty(member.Root) }); len(n.Members) == 0 {
		return empty(n), nil
	}
	return n, stuck
}

// within maps the union's columns to a member's.
func (n *Union) within(member *Query) map[*Column]*Expr {
	values := make(map[*Column]*Expr, len(n.Columns))
	for i, c := range n.Columns {
		values[c] = ref(member.Columns[i])
	}
	return values
}

// withSemiJoins filters n, and makes joins of the EXISTS and IN conditions that have a join's shape.
func withSemiJoins(n Node, conditions []*Expr) Node {
	var joins []*Join
	var rest []*Expr
	for _, e := range conditions {
		if join := semiJoin(e); join != nil && setOf(Outputs(n)).hasAll(e.columns()) {
			joins = append(joins, join)
		} else {
			rest = append(rest, e)
		}
	}
	n = filtered(n, rest)
	for _, join := range joins {
		join.Left, n = n, join
	}
	return n
}

func semiJoin(e *Expr) *Join {
	join := &Join{Kind: Semi}
	if e.Op == Not && e.Args[0].Op == Exists {
		join.Kind, e = Anti, e.Args[0]
	}
	if e.Op != Exists && e.Op != Any {
		return nil
	}
	join.Right = e.Query.Root
	if filter, ok := join.Right.(*Filter); ok {
		own := setOf(Outputs(filter))
		var inner []*Expr
		inner, join.On = partition(filter.Conditions, func(e *Expr) bool { return own.hasAll(e.columns()) })
		join.Right = filtered(filter.Input, inner)
	}
	if e.Op == Any {
		join.On = append(join.On, comparison(e.Name, e.Args[0], ref(e.Query.Columns[0]), e.Collation))
	}
	if len(join.On) == 0 || !all(join.On, (*Expr).copyable) || Correlated(join.Right) {
		return nil
	}
	return join
}
