package plan

import "slices"

// optimize rewrites a query, and hands its parts to the sites that can run them.
func (b *Binder) optimize(q *Query) *Query {
	q.Root = b.normalize(q.Root)
	prune(q)
	q.Root = rewriteAll(q.Root, liftOverSort)
	if !b.options.NoPushdown {
		q.Root = rewriteAll(q.Root, b.aggregateEarly)
	}
	q.Root = b.place(q.Root)
	if !b.options.NoPushdown {
		b.passKeys(q)
	}
	prune(q)
	for _, recursive := range Find[*Recursive](q.Root) {
		for _, fetch := range Find[*Fetch](recursive.Step.Root) {
			fetch.Repeated = true
		}
	}
	return q
}

// normalize moves conditions down, innermost subqueries first.
func (b *Binder) normalize(root Node) Node {
	var inside func(Node)
	inside = func(n Node) {
		for _, e := range Subqueries(n) {
			if e.Op == Exists {
				e.Query.Root = firstRow(b.normalize(rowsOnly(e.Query.Root)))
			} else {
				e.Query.Root = b.normalize(e.Query.Root)
			}
		}
		for _, input := range Inputs(n) {
			inside(input)
		}
	}
	inside(root)
	return push(root, nil)
}

// rowsOnly drops what cannot change whether there is a row.
func rowsOnly(n Node) Node {
	switch n := n.(type) {
	case *Compute:
		return rowsOnly(n.Input)
	case *Sort:
		if n.Limit != 0 && n.Offset == 0 {
			return rowsOnly(n.Input)
		}
	}
	return n
}

func firstRow(n Node) Node {
	if Correlated(n) {
		return n
	}
	return &Sort{Input: n, Limit: 1}
}

// liftOverSort computes after a sort whatever the sort does not need, so that it cannot keep the sort from a server.
func liftOverSort(n Node) Node {
	sort, ok := n.(*Sort)
	if !ok {
		return n
	}
	compute, ok := sort.Input.(*Compute)
	if !ok {
		return n
	}
	keys := setOf(mapped(sort.Keys, func(k SortKey) *Column { return k.Column }))
	below, above := partition(compute.Defs, func(def *Def) bool { return keys[def.Column] || def.Expr.HasSubquery() })
	if sort.Input = computed(compute.Input, below); len(below) == 0 {
		n = liftOverSort(sort)
	}
	return computed(n, above)
}

// prune drops the columns that nothing uses.
func prune(q *Query) { columnSet{}.keep(q) }

func (used columnSet) keep(q *Query) {
	used.add(q.Columns...)
	q.Root = used.prune(q.Root)
}

// prune must see a column's uses before the node that makes it: so it goes down the tree, and from right to left.
func (used columnSet) prune(n Node) Node {
	unusedFold := func(f *Fold) bool { return !used[f.Column] }
	switch n := n.(type) {
	case *Scan:
		if !n.Table.Whole() {
			n.Fields = kept(n.Fields, n.Columns, used)
			n.Columns = kept(n.Columns, n.Columns, used)
		}
	case *Fetch:
		for _, keys := range n.Gives {
			used.add(keys.Column)
		}
		n.Columns = kept(n.Columns, n.Columns, used)
	case *Compute:
		if n.Defs = slices.DeleteFunc(n.Defs, func(def *Def) bool { return !used[def.Column] }); len(n.Defs) == 0 {
			return used.prune(n.Input)
		}
	case *Window:
		if n.Folds = slices.DeleteFunc(n.Folds, unusedFold); len(n.Folds) == 0 {
			return used.prune(n.Input)
		}
	case *Aggregate:
		if n.Folds = slices.DeleteFunc(n.Folds, unusedFold); len(n.Folds)+len(n.Keys)+len(n.Sets) == 0 {
			return oneRow()
		}
		used.add(n.Keys...)
	case *Sort:
		used.add(mapped(n.Keys, func(k SortKey) *Column { return k.Column })...)
	case *Union:
		for _, member := range n.Members {
			member.Columns = kept(member.Columns, n.Columns, used)
		}
		n.Columns = kept(n.Columns, n.Columns, used)
		for _, member := range n.Members {
			used.add(member.Columns...)
		}
	case *Recursive:
		used.add(slices.Concat(n.Anchor.Columns, n.Step.Columns)...)
	}
	inputs, exprs, _ := n.parts()
	for _, e := range exprs {
		(*e).visit(func(e *Expr) {
			if e.Op == Ref {
				used.add(e.Column)
			} else if e.Query != nil {
				used.keep(e.Query)
			}
		})
	}
	for _, input := range slices.Backward(inputs) {
		*input = used.prune(*input)
	}
	return n
}

// kept returns the items at the places where columns has a used one.
func kept[T any](items []T, columns []*Column, used columnSet) (rest []T) {
	for i, c := range columns {
		if used[c] {
			rest = append(rest, items[i])
		}
	}
	return rest
}
