package plan

import "slices"

// pushIntoJoin returns the conditions that stay above the join: those that are stuck, and those that cannot move.
func pushIntoJoin(n *Join, conditions, fixed []*Expr) (_ Node, stuck, _ []*Expr) {
	left, right := setOf(Outputs(n.Left)), setOf(Outputs(n.Right))
	if n.Kind == Left && slices.ContainsFunc(conditions, func(e *Expr) bool { return e.rejectsNulls(right) }) {
		n.Kind = Inner
	}
	if n.Kind == Inner && !n.Lateral {
		return reorder(n, conditions, fixed)
	}
	within := func(side columnSet) func(*Expr) bool {
		return func(e *Expr) bool { return n.Kind != Full && side.hasAll(e.columns()) && !e.isVolatile() }
	}
	toLeft, stuck := partition(conditions, within(left))
	toRight, on := partition(n.On, within(right))
	n.Left, n.Right, n.On = push(n.Left, toLeft), push(n.Right, toRight), on
	return n, stuck, fixed
}

// rejectsNulls reports whether e fails for a row whose given columns are all NULL.
func (e *Expr) rejectsNulls(columns columnSet) bool {
	if e.Op == Not && e.Args[0].Op == IsNull {
		e = e.Args[0]
	} else if e.Op != In && (e.Op != Compare || e.Name == Same) {
		return false
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return columns[arg.Column] })
}

// operand is one side of an inner join.
type operand struct {
	node    Node
	columns columnSet
	site    *Site
}

// reorder takes a tree of inner joins apart, filters each table, and joins the tables of each site before any others.
// The order beyond that is left to whoever runs the joins.
func reorder(n *Join, conditions, fixed []*Expr) (_ Node, stuck, _ []*Expr) {
	own := setOf(Outputs(n))
	var operands []*operand
	var flatten func(Node)
	flatten = func(n Node) {
		join, ok := n.(*Join)
		if !ok || join.Kind != Inner || join.Lateral {
			operands = append(operands, &operand{node: n, columns: setOf(Outputs(n))})
			return
		}
		flatten(join.Left)
		flatten(join.Right)
		movable, others := partition(join.On, func(e *Expr) bool { return own.hasAll(e.columns()) && !e.isVolatile() })
		fixed = append(fixed, others...)
		for _, e := range movable {
			conditions = append(conditions, factored(e)...)
		}
	}
	flatten(n)

	for _, o := range operands {
		var mine []*Expr
		mine, conditions = partition(conditions, func(e *Expr) bool { return o.columns.hasAll(e.columns()) })
		for _, e := range conditions {
			if wider := e.implied(o.columns); wider != nil {
				mine = append(mine, wider)
			}
		}
		o.node = push(o.node, mine)
		o.site = siteOf(o.node)
	}
	conditions, stuck = partition(conditions, (*Expr).copyable)
	for len(operands) > 1 {
		i, j := nextPair(operands, conditions)
		a, b := operands[i], operands[j]
		join := &Join{Kind: Inner, Left: a.node, Right: b.node}
		if a.node = join; !a.site.Same(b.site) {
			a.site = nil
		}
		a.columns.add(Outputs(b.node)...)
		join.On, conditions = partition(conditions, func(e *Expr) bool { return a.columns.hasAll(e.columns()) })
		operands = slices.Delete(operands, j, j+1)
	}
	return operands[0].node, stuck, fixed
}

// A bond is an equality between two operands. It is keyed if one side is a table's key, so that it multiplies no rows.
type bond struct {
	i, j          int
	keyed, pinned bool
}

func bonds(operands []*operand, conditions []*Expr) (found []bond) {
	holder := func(e *Expr) int {
		columns := e.columns()
		return slices.IndexFunc(operands, func(o *operand) bool { return len(columns) > 0 && o.columns.hasAll(columns) })
	}
	for _, e := range conditions {
		if !e.isEquality() {
			continue
		}
		if i, j := holder(e.Args[0]), holder(e.Args[1]); i >= 0 && j >= 0 && i != j {
			isKey := func(side *Expr, of int) bool { return isUnique(operands[of].node, side.unwidened().Column) }
			found = append(found, bond{min(i, j), max(i, j), isKey(e.Args[0], i) || isKey(e.Args[1], j), e.pinned()})
		}
	}
	return found
}

// nextPair prefers two operands that an equality links on one site, then any that one links, then the first two.
// Operands that keys link through others, as a sale links a buyer and a supplier, are not joined by anything weaker,
// such as their country, unless only their site can compare that.
func nextPair(operands []*operand, conditions []*Expr) (int, int) {
	all, family := bonds(operands, conditions), make([]int, len(operands))
	for i := range family {
		family[i] = i
	}
	head := func(i int) int {
		for family[i] != i {
			i = family[i]
		}
		return i
	}
	for _, b := range all {
		if b.keyed {
			family[head(b.i)] = head(b.j)
		}
	}
	all = slices.DeleteFunc(all, func(b bond) bool { return !b.keyed && !b.pinned && head(b.i) == head(b.j) })
	if len(all) == 0 {
		return 0, 1
	}
	next := all[max(0, slices.IndexFunc(all, func(b bond) bool { return operands[b.i].site.Same(operands[b.j].site) }))]
	return next.i, next.j
}

func (e *Expr) isEquality() bool { return e.Op == Compare && e.Name == "=" }

// implied returns a condition on the given columns alone that an OR implies, or nil.
func (e *Expr) implied(columns columnSet) *Expr {
	if e.Op != Or || !e.copyable() {
		return nil
	}
	var branches []*Expr
	for _, branch := range e.Args {
		// Only plain tests are taken, since another might fail where the rest of its branch guards it.
		own, _ := partition(conjuncts(branch), func(e *Expr) bool {
			return columns.hasAll(e.columns()) && !e.contains(func(e *Expr) bool { return e.Op == Call && e.Name != "LIKE" })
		})
		if len(own) == 0 {
			return nil
		}
		branches = append(branches, logical(And, own...))
	}
	return logical(Or, branches...)
}
