package plan

import "slices"

// Inputs returns the nodes whose rows n reads. A Fetch has none.
func Inputs(n Node) []Node {
	inputs, _, _ := n.parts()
	nodes := make([]Node, len(inputs))
	for i, input := range inputs {
		nodes[i] = *input
	}
	return nodes
}

// Subqueries returns the subqueries in n's own expressions.
func Subqueries(n Node) (found []*Expr) {
	_, exprs, _ := n.parts()
	for _, e := range exprs {
		found = append(found, (*e).subqueries()...)
	}
	return found
}

// Walk visits n and then all nodes below it, those of subqueries too, but none inside a Fetch.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
	for _, e := range Subqueries(n) {
		Walk(e.Query.Root, visit)
	}
}

// Find returns the nodes of one type that Walk visits.
func Find[T Node](root Node) (found []T) {
	Walk(root, func(n Node) {
		if match, ok := n.(T); ok {
			found = append(found, match)
		}
	})
	return found
}

// Correlated reports whether n uses columns from outside itself.
func Correlated(n Node) bool { return len(free(n)) > 0 }

// columnSet is a set of columns.
type columnSet map[*Column]bool

func setOf(columns []*Column) columnSet {
	set := make(columnSet, len(columns))
	set.add(columns...)
	return set
}

func (s columnSet) add(columns ...*Column) {
	for _, c := range columns {
		s[c] = true
	}
}

func (s columnSet) has(c *Column) bool { return s[c] }

func (s columnSet) hasAny(columns []*Column) bool { return slices.ContainsFunc(columns, s.has) }

func (s columnSet) hasAll(columns []*Column) bool { return all(columns, s.has) }

// free returns the columns that n uses and nothing in it makes.
func free(n Node) []*Column {
	var used []*Column
	made := columnSet{}
	Walk(n, func(n Node) {
		_, exprs, columns := n.parts()
		made.add(columns...)
		for _, e := range exprs {
			(*e).visit(func(e *Expr) {
				if e.Op == Ref {
					used = append(used, e.Column)
				}
			})
		}
	})
	return slices.DeleteFunc(used, made.has)
}

// rewrite replaces each input of n by what change makes of it.
func rewrite(n Node, change func(Node) Node) Node {
	inputs, _, _ := n.parts()
	for _, input := range inputs {
		*input = change(*input)
	}
	return n
}

// rewriteAll applies change to every node from the leaves up, in subqueries too.
func rewriteAll(n Node, change func(Node) Node) Node {
	for _, e := range Subqueries(n) {
		e.Query.Root = rewriteAll(e.Query.Root, change)
	}
	return change(rewrite(n, func(input Node) Node { return rewriteAll(input, change) }))
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func partition[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

func mapped[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		defer func() { seen[item] = true }()
		return seen[item]
	})
}

func filtered(input Node, conditions []*Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Conditions: conditions}
}

func computed(input Node, defs []*Def) Node {
	if len(defs) == 0 {
		return input
	}
	return &Compute{Input: input, Defs: defs}
}

// oneRow is what a SELECT without FROM reads.
func oneRow() *Values { return &Values{Rows: [][]*Expr{nil}} }
