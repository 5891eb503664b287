package tsql

import "strings"

// subquery reads a query within another statement or a view.
func (p *parser) subquery() *Query {
	at := p.tok.Pos
	return checkNested(p.query(at, p.with()))
}

// continueQuery reads the rest of a query whose first operand, in parentheses,
// was read before it could be known that more would follow.
func (p *parser) continueQuery(first *Query) *Query {
	return checkNested(p.queryFrom(&Query{Pos: first.Pos}, func() QueryBody { return first }))
}

func (p *parser) atQueryTail() bool {
	return p.at("UNION") || p.at("EXCEPT") || p.at("INTERSECT") || p.at("ORDER")
}

func checkNested(q *Query) *Query {
	checkReturnsRows(q.Body)
	if s, _ := q.Body.(*Select); q.OrderBy != nil && q.Offset == nil && q.For == nil && (s == nil || s.Top == nil) {
		fail(q.OrderBy[0].Expr.Position(), 1033, "The ORDER BY clause is invalid in views, derived tables, subqueries "+
			"and common table expressions, unless TOP, OFFSET or FOR XML is also specified.")
	}
	return q
}

// checkReturnsRows refuses INTO and assignments where they would be overlooked.
func checkReturnsRows(body QueryBody) {
	s := (&Query{Body: body}).FirstSelect()
	switch {
	case s == nil:
	case s.Into != nil:
		fail(s.Into.Pos, 196, "SELECT INTO must be the first query of its own statement.")
	case s.Items[0].Variable != "":
		fail(s.Pos, 141, "A SELECT that assigns a value to a variable must be a statement of its own.")
	}
}

func (p *parser) with() []*CTE {
	if !p.accept("WITH") {
		return nil
	}
	return list(p, func() *CTE {
		c := &CTE{Pos: p.tok.Pos}
		c.Name = p.identifier()
		if p.at("(") {
			c.Columns = p.identifiers()
		}
		p.expect("AS")
		c.Query = inParens(p, p.subquery)
		return c
	})
}

func (p *parser) query(at Pos, with []*CTE) *Query {
	return p.queryFrom(&Query{Pos: at, With: with}, nil)
}

func (p *parser) queryFrom(q *Query, first func() QueryBody) *Query {
	p.descend()
	defer p.ascend()
	var named map[string]*Window
	operand := func() QueryBody {
		if p.at("(") {
			return inParens(p, p.subquery)
		}
		var s *Select
		s, named = p.selectCore()
		return s
	}
	if first == nil {
		first = operand
	}
	q.Body = p.intersections(first(), operand)
	for p.at("UNION") || p.at("EXCEPT") {
		op := p.setOp(q.Body)
		op.Right = p.intersections(operand(), operand)
		checkReturnsRows(op.Right)
		q.Body = op
	}
	if p.at("ORDER") {
		from := len(p.windows)
		q.OrderBy = p.orderBy()
		p.resolveWindows(from, named)
		p.offsetFetch(q)
	}
	if p.at("FOR", "XML") || p.at("FOR", "JSON") {
		q.For = p.forClause()
	}
	return q
}

func (p *parser) intersections(left QueryBody, operand func() QueryBody) QueryBody {
	for p.at("INTERSECT") {
		op := p.setOp(left)
		op.Right = operand()
		checkReturnsRows(op.Right)
		left = op
	}
	return left
}

func (p *parser) setOp(left QueryBody) *SetOp {
	if s, ok := left.(*Select); ok && s.Items[0].Variable != "" {
		checkReturnsRows(s)
	}
	p.links++
	word := p.take()
	return &SetOp{Pos: word.Pos, Op: word.key, All: word.key == "UNION" && p.accept("ALL"), Left: left}
}

func (p *parser) selectCore() (s *Select, named map[string]*Window) {
	s = &Select{Pos: p.tok.Pos}
	firstWindow := len(p.windows)
	p.expect("SELECT")
	s.Distinct = p.acceptAny("ALL", "DISTINCT") == "DISTINCT"
	s.Top = p.top()
	s.Items = list(p, p.selectItem)
	if p.accept("INTO") {
		into := p.name()
		s.Into = &into
	}
	for _, item := range s.Items {
		if _, numbers := item.Expr.(*NewIdentity); numbers && s.Into == nil {
			fail(item.Pos, 177, "The IDENTITY function can only be used when the SELECT statement has an INTO clause.")
		}
		if assigns := item.Variable != ""; assigns != (s.Items[0].Variable != "") || assigns && s.Into != nil {
			fail(item.Pos, 141, "A SELECT statement that assigns a value to a variable must not be combined with data-retrieval operations.")
		}
	}
	s.From = p.from()
	s.Where = p.where()
	if p.accept("GROUP") {
		s.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		s.Having = p.condition()
	}
	if p.atWindowClause() {
		named = p.windowClause()
	}
	p.resolveWindows(firstWindow, named)
	return s, named
}

func (p *parser) where() Expr {
	if !p.accept("WHERE") {
		return nil
	}
	if p.at("CURRENT", "OF") {
		unsupported(p.tok.Pos, "WHERE CURRENT OF")
	}
	return p.condition()
}

func (p *parser) top() *Top {
	if !p.accept("TOP") {
		return nil
	}
	top := &Top{Pos: p.prev.Pos}
	if !p.at("(") && p.tok.kind != tokLiteral {
		p.expected("a number, or an expression in parentheses")
	}
	top.Count = asValue(p.primary())
	top.Percent = p.accept("PERCENT")
	top.WithTies = p.accept("WITH", "TIES")
	return top
}

func (p *parser) selectItem() SelectItem {
	at := p.tok.Pos
	switch {
	case p.tok.kind == tokVariable && assignments[p.peek(1).key]:
		name := p.variable()
		return SelectItem{Pos: at, Variable: name, Expr: p.assigned(&Variable{Pos: at, Name: name}, p.value)}
	case (p.tok.isIdentifier() || p.tok.isString()) && p.peek(1).key == "=":
		alias := p.nameOrString()
		p.take()
		return SelectItem{Pos: at, Alias: alias, Expr: p.valueOrIdentity()}
	}
	return p.outputItem()
}

func (p *parser) outputItem() SelectItem {
	item := SelectItem{Pos: p.tok.Pos}
	if p.accept("*") {
		item.Expr = &Star{Pos: item.Pos}
		return item
	}
	item.Expr = p.valueOrIdentity()
	if column, ok := item.Expr.(*ColumnRef); ok && p.accept(".", "*") {
		item.Expr = &Star{Pos: item.Pos, Qualifier: column.Parts}
	} else if p.accept("AS") || p.tok.isString() || p.atAlias() {
		item.Alias = p.nameOrString()
	}
	return item
}

func (p *parser) valueOrIdentity() Expr {
	at := p.tok.Pos
	if !p.accept("IDENTITY", "(") {
		return p.value()
	}
	e := &NewIdentity{Pos: at, Type: p.typeName(), Identity: Identity{Seed: 1, Increment: 1}}
	if p.accept(",") {
		e.Identity = *p.identity()
	}
	p.expect(")")
	return e
}

func (p *parser) nameOrString() string {
	if p.tok.isString() {
		return p.take().text
	}
	return p.identifier()
}

// atAlias reports whether an alias without AS follows, rather than an
// unreserved word that begins the next clause.
func (p *parser) atAlias() bool {
	if p.at("OUTPUT") && (p.peek(2).key == "." || p.peek(1).key == "$ACTION") {
		return false
	}
	return p.atOptionalName() && !p.at("USING") && !p.atWindowClause()
}

func (p *parser) groupBy() []Expr {
	p.expect("BY")
	if p.at("ALL") {
		unsupported(p.tok.Pos, "GROUP BY ALL")
	}
	keys := list(p, p.groupKey)
	if at := p.tok.Pos; p.accept("WITH", "ROLLUP") || p.accept("WITH", "CUBE") {
		return []Expr{&Grouping{Pos: at, Kind: p.prev.key, Items: keys}}
	}
	return keys
}

func (p *parser) groupKey() Expr {
	g := &Grouping{Pos: p.tok.Pos, Kind: "LIST"}
	switch {
	case p.accept("(", ")"):
		return g
	case p.at("ROLLUP", "("), p.at("CUBE", "("):
		g.Kind = p.take().key
	case p.accept("GROUPING", "SETS"):
		g.Kind = "SETS"
	case !p.atListOfKeys():
		return p.value()
	}
	p.descend()
	defer p.ascend()
	g.Items = listInParens(p, func() Expr {
		if g.Kind == "LIST" && p.at("(") {
			return p.value()
		}
		return p.groupKey()
	})
	return g
}

// atListOfKeys tells (a, b) from (a + b) * 2 by scanning for a comma with a copy of the lexer.
// It stops at whatever could hold more keys, so no text is scanned twice.
func (p *parser) atListOfKeys() bool {
	if !p.at("(") || p.at("(", "SELECT") {
		return false
	}
	scan := lexer{src: p.lexer.src, offset: p.tok.offset, pos: p.tok.Pos}
	for depth, last := 0, ""; ; {
		t := scan.next()
		opensKeys := t.key == "(" && (last == "ROLLUP" || last == "CUBE" || last == "SETS")
		switch last = t.key; {
		case opensKeys, t.key == "," && depth == 1:
			return true
		case t.key == "(":
			depth++
		case t.key == ")" && depth > 1:
			depth--
		case t.key == ")", t.key == "SELECT", t.kind == tokEnd:
			return false
		}
	}
}

func (p *parser) orderBy() []OrderItem {
	p.expect("ORDER", "BY")
	return list(p, func() OrderItem {
		return OrderItem{Expr: p.value(), Desc: p.acceptAny("ASC", "DESC") == "DESC"}
	})
}

func (p *parser) offsetFetch(q *Query) {
	if !p.accept("OFFSET") {
		return
	}
	if s, ok := q.Body.(*Select); ok && s.Top != nil {
		fail(p.prev.Pos, 10741, "A TOP can not be used in the same query or sub-query as a OFFSET.")
	}
	q.Offset = p.value()
	p.expectAny("ROWS", "ROW")
	// FETCH NEXT FROM begins a statement on a cursor.
	if (p.at("FETCH", "NEXT") || p.at("FETCH", "FIRST")) && p.peek(2).key != "FROM" {
		p.take()
		p.take()
		q.Fetch = p.value()
		p.expectAny("ROWS", "ROW")
		p.expect("ONLY")
	}
}

func (p *parser) forClause() *For {
	f := &For{Pos: p.take().Pos, Format: p.take().key}
	argument := func() *string {
		if !p.at("(") {
			return nil
		}
		return new(inParens(p, p.stringConstant))
	}
	options := []string{"ROOT", "INCLUDE_NULL_VALUES", "WITHOUT_ARRAY_WRAPPER"}
	if f.Format == "XML" {
		options = []string{"ROOT", "TYPE", "ELEMENTS", "BINARY"}
		f.Mode, f.Element = p.expectAny("PATH", "RAW", "AUTO", "EXPLICIT"), argument()
	} else {
		f.Mode = p.expectAny("PATH", "AUTO")
	}
	for p.accept(",") {
		switch p.expectAny(options...) {
		case "ROOT":
			if f.Root = argument(); f.Root == nil {
				f.Root = new("root")
			}
		case "TYPE":
			f.Type = true
		case "ELEMENTS":
			f.Elements, f.XSINil = true, p.acceptAny("XSINIL", "ABSENT") == "XSINIL"
		case "BINARY":
			p.expect("BASE64")
			f.BinaryBase64 = true
		case "INCLUDE_NULL_VALUES":
			f.IncludeNullValues = true
		case "WITHOUT_ARRAY_WRAPPER":
			f.WithoutArrayWrapper = true
		}
	}
	return f
}

func (p *parser) queryOptions() []Hint {
	if !p.accept("OPTION") {
		return nil
	}
	return listInParens(p, func() Hint {
		h := Hint{Pos: p.tok.Pos}
		var words []string
		for len(words) == 0 || p.tok.kind == tokWord {
			words = append(words, upperASCII(p.anyWord()))
		}
		h.Name, h.Value = strings.Join(words, " "), p.hintValue()
		return h
	})
}

// hintValue reads what may follow a hint's name: a constant, "= value" or anything in parentheses.
func (p *parser) hintValue() string {
	equals := p.accept("=")
	switch {
	case p.tok.kind == tokLiteral:
		return p.take().text
	case p.at("("):
		return p.balanced()
	case equals:
		return p.anyWord()
	}
	return ""
}

// balanced skips from an opening parenthesis to its partner, and returns the text between.
func (p *parser) balanced() string {
	from := p.tok.offset + 1
	p.expect("(")
	for depth := 1; depth > 0; p.take() {
		switch {
		case p.at("("):
			depth++
		case p.at(")"):
			depth--
		case p.tok.kind == tokEnd:
			p.expected("')'")
		}
	}
	return p.lexer.src[from:p.prev.offset]
}
