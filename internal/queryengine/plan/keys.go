package plan

import (
	"cmp"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Keys are the values that one fetch finds in a column, by which another leaves out rows that could join nothing.
type Keys struct {
	From   *Fetch
	Column *Column
	// Values are set, and Known, once From has ended with no more than MaxKeys of them.
	Values []types.Value
	Known  bool
}

const (
	// MaxKeys is the most keys that are sent to a server.
	MaxKeys = 10_000
	// A fetch waits for keys only from one that is thought to be this many times smaller, and not far beyond MaxKeys.
	keyAdvantage = 2
	maxKeyRows   = 5 * MaxKeys
	rowsPerKey   = 10
)

// link says that a fetch's rows matter only where a column equals some value of another.
type link struct {
	fetch     *Fetch
	column    *Column
	other     *Column
	collation types.Collation
}

// passKeys lets the smallest fetch narrow those that it is joined to, then the next smallest, and so on.
// No fetch waits for a later one, so none waits for itself.
func (b *Binder) passKeys(q *Query) {
	var links []link
	Walk(q.Root, func(n Node) { links = append(links, linksOf(n)...) })
	if len(links) == 0 {
		return
	}
	q.Root = fetchSmallTables(q.Root, setOf(mapped(links, func(l link) *Column { return l.other })))
	for waiting := Find[*Fetch](q.Root); len(waiting) > 1; {
		from := slices.MinFunc(waiting, func(a, b *Fetch) int { return cmp.Compare(a.Rows, b.Rows) })
		waiting = slices.DeleteFunc(waiting, func(f *Fetch) bool { return f == from })
		for _, l := range links {
			if from.Rows <= maxKeyRows && from.Rows*keyAdvantage <= l.fetch.Rows && slices.Contains(waiting, l.fetch) && slices.Contains(from.Columns, l.other) {
				b.narrow(l, from)
			}
		}
	}
}

func (b *Binder) narrow(l link, from *Fetch) {
	keys := &Keys{From: from, Column: l.other}
	among := &Expr{Op: AmongKeys, Type: bitType, Args: []*Expr{ref(l.column)}, Keys: keys, Collation: l.collation}
	if !b.options.Accepts(l.fetch.Site, filtered(l.fetch.Root, []*Expr{among})) {
		return
	}
	l.fetch.Root = withCondition(l.fetch.Root, among)
	from.Gives, l.fetch.Needs = append(from.Gives, keys), append(l.fetch.Needs, keys)
	l.fetch.Rows = min(l.fetch.Rows, from.Rows*rowsPerKey)
}

// withCondition filters below a grouping by the condition's column, where an index can serve.
func withCondition(n Node, among *Expr) Node {
	c := among.Args[0].Column
	if a, ok := n.(*Aggregate); ok && a.Sets == nil && slices.Contains(a.Keys, c) && identical(c.Type) {
		a.Input = withCondition(a.Input, among)
		return a
	}
	return filtered(n, []*Expr{among})
}

func linksOf(n Node) (links []link) {
	var conditions []*Expr
	narrowable := Inputs(n)
	switch n := n.(type) {
	case *Filter:
		conditions = n.Conditions
	case *Join:
		if n.Kind != Full {
			conditions = n.On
		}
		if n.Kind == Left || n.Kind == Anti {
			narrowable = narrowable[1:]
		}
	}
	for _, e := range conditions {
		if !e.isEquality() || e.Args[0].Op != Ref || e.Args[1].Op != Ref {
			continue
		}
		for _, input := range narrowable {
			for i, arg := range e.Args {
				links = append(links, trace(input, link{column: arg.Column, other: e.Args[1-i].Column, collation: e.Collation})...)
			}
		}
	}
	return links
}

// trace follows a link's column down to its fetches, through nodes that treat rows with different values of it separately.
func trace(n Node, l link) (links []link) {
	switch n := n.(type) {
	case *Fetch:
		if l.fetch = n; siteOf(n.Root) != nil && slices.Contains(n.Columns, l.column) {
			return []link{l}
		}
	case *Compute:
		for _, def := range n.Defs {
			if def.Column == l.column {
				l.column = def.Expr.unwidened().Column
			}
		}
		return trace(n.Input, l)
	case *Filter, *Join:
		for _, input := range Inputs(n) {
			links = append(links, trace(input, l)...)
		}
	case *Aggregate:
		if n.Sets == nil && slices.Contains(n.Keys, l.column) && identical(l.column.Type) {
			return trace(n.Input, l)
		}
	case *Union:
		if at := slices.Index(n.Columns, l.column); at >= 0 {
			for _, member := range n.Members {
				l.column = member.Columns[at]
				links = append(links, trace(member.Root, l)...)
			}
		}
	}
	return links
}

// fetchSmallTables makes the local tables and written rows that could give keys run first, by themselves.
func fetchSmallTables(n Node, wanted columnSet) Node {
	leaf := n
	if filter, ok := n.(*Filter); ok {
		leaf = filter.Input
	}
	switch leaf.(type) {
	case *Scan, *Values:
		if wanted.hasAny(Outputs(n)) && len(Subqueries(n))+len(Subqueries(leaf)) == 0 && !Correlated(n) && Estimate(n) <= maxKeyRows {
			return fetch(n, nil)
		}
	}
	for _, e := range Subqueries(n) {
		e.Query.Root = fetchSmallTables(e.Query.Root, wanted)
	}
	return rewrite(n, func(input Node) Node { return fetchSmallTables(input, wanted) })
}
