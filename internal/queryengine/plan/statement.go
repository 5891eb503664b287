package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Result is a planned SELECT statement.
type Result struct {
	*Query
	// Heading describes the rows, unless they are assigned to variables.
	Heading []types.Column
	// Assignments are computed for each row in turn. Each column is named after its variable.
	Assignments []*Def
}

// Select plans a SELECT statement, whatever its INTO says.
func (b *Binder) Select(q *tsql.Query) (result *Result, err error) {
	defer catch(&err)
	b.hints(q.Options)
	result = &Result{}
	var r *relation
	if sel, ok := q.Body.(*tsql.Select); ok && sel.Items[0].Variable != "" {
		defer b.with(q.With)()
		r = b.selectRows(nil, sel, q, &result.Assignments)
		if sel.Distinct {
			result.Assignments = b.assignments(sel.Items, b.variables(sel.Items), mapped(r.columns, ref))
		}
	} else {
		r = b.typed(q, b.query(nil, q))
		result.Heading = Plain(r.columns)
		for i, name := range r.names {
			result.Heading[i].Name = name
		}
	}
	if b.options.RowCount > 0 {
		r.node = &Sort{Input: r.node, Limit: b.options.RowCount}
	}
	result.Query = b.optimize(&Query{Root: r.node, Columns: r.columns})
	return result, nil
}

// Value plans a value or a condition. It returns a query of one row and column, unless the value is a constant.
func (b *Binder) Value(written tsql.Expr) (e *Expr, q *Query, err error) {
	defer catch(&err)
	if e = b.expr(&scope{}, written); e.isConst() {
		return e, nil, nil
	}
	if tsql.IsCondition(written) {
		e = choice(bitType, e, truth(true), truth(false))
	}
	return e, b.optimize(b.project(oneRow(), e)), nil
}

// typed gives the type int to columns of untyped NULLs.
func (b *Binder) typed(at tsql.Node, r *relation) *relation {
	q := b.project(r.node, mapped(r.columns, func(c *Column) *Expr {
		if c.Type.Kind == types.Null {
			return b.convert(at, null(c.Type), intType)
		}
		return ref(c)
	})...)
	return &relation{names: r.names, columns: q.Columns, node: q.Root}
}

// hints takes MAXRECURSION from an OPTION clause. The other hints change no result.
func (b *Binder) hints(hints []tsql.Hint) {
	for _, hint := range hints {
		if hint.Name != "MAXRECURSION" {
			continue
		}
		n, err := strconv.ParseUint(hint.Value, 10, 15)
		if err != nil {
			fail(hint, 310, "The value %s specified for the MAXRECURSION option exceeds the allowed maximum of 32767.", hint.Value)
		}
		b.maxRecursion = int64(n)
	}
}

// variables returns a column for each variable that a select list sets.
func (b *Binder) variables(items []tsql.SelectItem) map[string]*Column {
	columns := map[string]*Column{}
	for _, item := range items {
		if name := strings.ToLower(item.Variable); name != "" && columns[name] == nil {
			columns[name] = b.column(item.Variable, b.variable(item, item.Variable).Type)
		}
	}
	return columns
}

func (b *Binder) assignments(items []tsql.SelectItem, variables map[string]*Column, values []*Expr) []*Def {
	defs := make([]*Def, len(items))
	for i, item := range items {
		c := variables[strings.ToLower(item.Variable)]
		defs[i] = &Def{Column: c, Expr: b.convert(item, values[i], c.Type)}
	}
	return defs
}

// assigning finishes SELECT @v = …. The values are computed in Go, row by row, so that each can build on the last.
func (b *Binder) assigning(outer *scope, sel *tsql.Select, q *tsql.Query, node Node, list *selection, variables map[string]*Column, into *[]*Def) *relation {
	var hoisted []*Def
	values := list.values[:len(sel.Items)]
	*into = b.assignments(sel.Items, variables, mapped(values, func(e *Expr) *Expr { return b.hoist(e, &hoisted) }))
	node = computed(node, hoisted)
	columns := given(node, mapped(*into, func(def *Def) *Expr { return def.Expr }))

	keyed := slices.Clone(list.values)
	for i, e := range values {
		if !slices.Contains(list.order, i) {
			keyed[i] = null(intType)
		} else if !e.copyable() || !setOf(Outputs(node)).hasAll(e.columns()) {
			unsupported(sel.Items[i], "Ordering by a value that is being assigned")
		}
	}
	projected := b.project(node, keyed...)
	return &relation{columns: columns, node: b.limit(outer, projected.Root, list.keys(projected.Columns, q.OrderBy), sel.Top, q)}
}

// hoist moves the subqueries of e to columns, so that Go can compute the rest.
func (b *Binder) hoist(e *Expr, defs *[]*Def) *Expr {
	return e.replace(func(e *Expr) *Expr {
		switch {
		case e.Query == nil:
			return nil
		case e.Op != Scalar:
			e = &Expr{Op: Call, Name: Truth, Type: bitType, Args: []*Expr{e}, Eval: func(args []types.Value) (types.Value, error) { return args[0], nil }}
		}
		*defs = append(*defs, b.define("", e))
		return ref((*defs)[len(*defs)-1].Column)
	})
}

// Truth names the Call that gives a condition as a value.
const Truth = " truth"

// given returns the columns of node that exprs use.
func given(node Node, exprs []*Expr) []*Column {
	own, _ := partition(distinct(columnsOf(exprs)), setOf(Outputs(node)).has)
	return own
}
