package tsql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Chapter is the child rows of one row of a SHAPE. Its query is FOR JSON in the mode SHAPE.
type Chapter struct {
	Pos
	Query *Query
}

func (*Chapter) expr() {}

func (p *parser) atShape() bool { return p.at("SHAPE", "{") || p.at("SHAPE", "(", "SHAPE") }

// shape reads SHAPE {parent} APPEND ({child} RELATE a TO b) AS name, as the query that it stands for:
// the parent's rows, each with a JSON array of its children.
func (p *parser) shape() *Query {
	p.descend()
	defer p.ascend()
	p.expect("SHAPE")
	q, parent := p.shaped()
	if p.accept("AS") {
		p.identifier()
	}
	if p.at("COMPUTE") {
		unsupported(p.tok.Pos, "SHAPE … COMPUTE")
	}
	p.expect("APPEND")
	s := q.Body.(*Select)
	s.Items = append(s.Items, list(p, func() SelectItem { return p.chapter(parent) })...)
	return q
}

// chapter reads a child with its relation to the parent, and its name, which may stand in either of two places.
func (p *parser) chapter(parent string) SelectItem {
	at := p.tok.Pos
	p.expect("(")
	q, child := p.shaped()
	name := ""
	if p.accept("AS") {
		name = p.identifier()
	}
	p.expect("RELATE")
	s := q.Body.(*Select)
	for more := true; more; more = p.accept(",") {
		left := &ColumnRef{Pos: p.tok.Pos, Parts: []string{parent, p.identifier()}}
		p.expect("TO")
		right := &ColumnRef{Pos: p.tok.Pos, Parts: []string{child, p.identifier()}}
		var related Expr = &Compare{Pos: left.Pos, Op: "=", Left: right, Right: left}
		if p.links++; s.Where != nil {
			related = &Logical{Pos: left.Pos, Op: "AND", Left: s.Where, Right: related}
		}
		s.Where = related
	}
	p.expect(")")
	if p.accept("AS") || name == "" && p.atOptionalName() {
		name = p.identifier()
	}
	q.For = &For{Pos: at, Format: "JSON", Mode: "SHAPE", IncludeNullValues: true}
	return SelectItem{Pos: at, Alias: cmp.Or(name, "Chapter"), Expr: &Chapter{Pos: at, Query: q}}
}

// shaped reads a {query} or a (SHAPE …), and returns a query of all its rows in their order, with the alias that it gives them.
func (p *parser) shaped() (*Query, string) {
	at, alias := p.tok.Pos, "shape "+strconv.Itoa(p.tok.offset)
	var inner *Query
	if p.at("(") {
		inner = inParens(p, p.shape)
	} else {
		p.expect("{")
		inner = p.query(p.tok.Pos, p.with())
		checkReturnsRows(inner.Body)
		p.expect("}")
	}
	outer := &Query{Pos: at, Body: &Select{
		Pos:   at,
		Items: []SelectItem{{Pos: at, Expr: &Star{Pos: at, Qualifier: []string{alias}}}},
		From:  []TableSource{&Derived{Pos: at, Query: inner, Alias: Alias{Name: alias}}},
	}}
	for _, key := range inner.OrderBy {
		outer.OrderBy = append(outer.OrderBy, OrderItem{Expr: outerKey(key.Expr, inner, alias), Desc: key.Desc})
	}
	if s, _ := inner.Body.(*Select); inner.Offset == nil && (s == nil || s.Top == nil) {
		inner.OrderBy = nil
	}
	return outer, alias
}

// outerKey returns a key of a query's ORDER BY as it is written outside that query.
func outerKey(key Expr, inner *Query, alias string) Expr {
	switch key := key.(type) {
	case *Literal:
		return key
	case *ColumnRef:
		// With two tables, a qualified name need not be the result's column of that name.
		s := inner.FirstSelect()
		for _, item := range s.Items {
			if shown, ok := item.Expr.(*ColumnRef); ok && len(key.Parts) > 1 && slices.EqualFunc(shown.Parts, key.Parts, strings.EqualFold) {
				return &ColumnRef{Pos: key.Pos, Parts: []string{alias, cmp.Or(item.Alias, key.Parts[len(key.Parts)-1])}}
			}
		}
		_, all := s.Items[0].Expr.(*Star)
		if len(key.Parts) == 1 || len(s.From) == 1 && !isJoin(s.From[0]) && (all || !slices.ContainsFunc(s.Items, renames)) {
			return &ColumnRef{Pos: key.Pos, Parts: []string{alias, key.Parts[len(key.Parts)-1]}}
		}
	}
	fail(key.Position(), 104, "In SHAPE, ORDER BY takes the plain names or the positions of the query's own result columns.")
	return nil
}

func renames(item SelectItem) bool { return item.Alias != "" }

func isJoin(source TableSource) bool {
	_, ok := source.(*Join)
	return ok
}
