package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// facts returns what a table's CHECK constraints say of single columns: conditions that are false for none of its rows.
// It leaves out whatever might mean something else at the table's server.
func (b *Binder) facts(r *relation) (facts []*Expr) {
	table := r.node.(*Scan).Table
	written := mapped(table.Constraints, func(c Check) tsql.Expr { return c.Condition })
	for _, text := range table.Checks {
		// A cast to text changes how any column but a varchar compares.
		recast := slices.ContainsFunc(table.Columns, func(c connector.Column) bool {
			return c.NativeType != "varchar" && (strings.Contains(text, "("+c.Name+")::text") || strings.Contains(text, `("`+c.Name+`")::text`))
		})
		if condition, err := tsql.ParseCondition(asTSQL(text)); err == nil && !recast && !strings.Contains(text, `\`) {
			written = append(written, condition)
		}
	}
	for len(written) > 0 {
		condition := written[0]
		written = written[1:]
		if and, ok := condition.(*tsql.Logical); ok && and.Op == "AND" {
			written = append(written, and.Left, and.Right)
		} else if fact, err := b.fact(r, condition); fact != nil && err == nil {
			facts = append(facts, fact)
		}
	}
	return facts
}

// dialectPart matches a text, with the cast that PostgreSQL shows on it, or else something to respell.
var dialectPart = regexp.MustCompile(`('(?:[^']|'')*')(?:::(?:character varying|timestamp without time zone|text|bpchar|date|integer|bigint|numeric)\b)?` +
	`|::(?:text|numeric)\b|= ANY \(\(?ARRAY\[|\]\)(?:::text\[\]\))?|` + "`")

// asTSQL respells the simple conditions that other servers show. Those that are not simple fail to parse.
func asTSQL(text string) string {
	array := false
	return dialectPart.ReplaceAllStringFunc(text, func(part string) string {
		switch part[0] {
		case '\'':
			return part[:strings.LastIndexByte(part, '\'')+1]
		case '`':
			return `"`
		case '=':
			array = true
			return "IN ("
		case ']':
			if array {
				return ")"
			}
			return part
		}
		return "" // a cast to text or numeric, which changes no text and no number
	})
}

func (b *Binder) fact(r *relation, written tsql.Expr) (fact *Expr, err error) {
	defer catch(&err)
	var column *Column
	var constants []tsql.LiteralKind
	s, simple := &scope{relations: []*relation{r}}, true
	tsql.Inspect(written, func(n tsql.Node) bool {
		switch n := n.(type) {
		case *tsql.ColumnRef:
			c := s.resolve(n)
			column, simple = c, simple && (column == nil || column == c)
		case *tsql.Literal:
			constants = append(constants, n.Kind)
			simple = simple && n.Kind != tsql.NullLiteral
		case *tsql.Logical, *tsql.Compare, *tsql.Between, *tsql.In, *tsql.Unary:
		default:
			simple = false
		}
		return simple
	})
	if !simple || column == nil || !comparesAlike(r.node.(*Scan), column, constants) {
		return nil, nil
	}
	defer func(options Options) { b.options = options }(b.options)
	b.options.Scalar = nil // the session's date format is not the server's
	if fact = b.expr(s, written); !fact.about(column) {
		return nil, nil
	}
	return fact, nil
}

// comparesAlike reports whether a table's server compares a column with constants of these kinds as the engine does.
func comparesAlike(scan *Scan, c *Column, constants []tsql.LiteralKind) bool {
	quoted := all(constants, func(k tsql.LiteralKind) bool { return k == tsql.StringLiteral || k == tsql.NStringLiteral })
	inSQLite := scan.Table.Site != nil && scan.Table.Site.Dialect == connector.SQLite
	switch k := c.Type.Kind; {
	case scan.Table.Field(scan.Fields[slices.Index(scan.Columns, c)]).AsText:
		return false
	case k.IsText(), k == types.Date:
		return quoted
	case k.IsInteger(), k.IsDecimal() && !inSQLite:
		return !slices.Contains(constants, tsql.FloatLiteral) && (!quoted || !inSQLite)
	}
	return quoted && !inSQLite && family(c.Type.Kind) == types.DateTime2
}

// about reports whether e only compares c with constants, and in a way that does not depend on the server's collation.
func (e *Expr) about(c *Column) bool {
	switch e.Op {
	case And, Or, Not:
		return all(e.Args, func(arg *Expr) bool { return arg.about(c) })
	case Compare, In:
		columns, constants := partition(e.Args, func(arg *Expr) bool { return arg.Column == c })
		if len(columns) != 1 || !all(constants, (*Expr).isConst) || e.Name == Same {
			return false
		}
		return !c.Type.Kind.IsText() || (e.Op == In || e.Name == "=") && sameEquality(e.Collation, c.Type.Collation) &&
			all(e.constants(), func(v types.Value) bool { return e.Collation.Opaque == "" || isPrintableASCII(v.Str()) })
	}
	return false
}

func isPrintableASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

func (e *Expr) constants() (values []types.Value) {
	e.visit(func(e *Expr) {
		if values = append(values, e.List...); e.isConst() {
			values = append(values, e.Value)
		}
	})
	return values
}

// excludes reports whether the scan's facts leave no row for which all the conditions are true.
// The constants cut a column's values into stretches, within each of which all the comparisons come out alike.
func (n *Scan) excludes(conditions []*Expr) bool {
	for _, c := range distinct(columnsOf(n.Facts)) {
		about := func(e *Expr) bool { return e.about(c) }
		asked, _ := partition(conditions, about)
		known, _ := partition(n.Facts, about)
		tests := append(known, asked...)
		order := func(a, b types.Value) int { return scalar.Compare(a, b, c.Type.Collation) }
		cuts := logical(And, tests...).constants()
		slices.SortFunc(cuts, order)

		possible := len(asked) == 0
		for i := 0; i < len(cuts) && !possible; i++ {
			for nudge := -1; nudge <= 1 && !possible; nudge++ {
				possible = all(tests, func(e *Expr) bool { return e.holdsNear(cuts[i], nudge, order) })
			}
		}
		if !possible {
			return true
		}
	}
	return false
}

// holdsNear computes e for a column that holds v or, with a nudge, a value just below or above it.
func (e *Expr) holdsNear(v types.Value, nudge int, order func(a, b types.Value) int) bool {
	holds := func(arg *Expr) bool { return arg.holdsNear(v, nudge, order) }
	switch e.Op {
	case And:
		return all(e.Args, holds)
	case Or:
		return slices.ContainsFunc(e.Args, holds)
	case Not:
		return !holds(e.Args[0])
	case In:
		_, found := slices.BinarySearchFunc(e.List, v, order)
		return found && nudge == 0
	}
	if e.Args[1].isConst() {
		return outcomes[e.Name][1+cmp.Or(order(v, e.Args[1].Value), nudge)]
	}
	return outcomes[e.Name][1-cmp.Or(order(v, e.Args[0].Value), nudge)]
}

// Admits plans the test of whether a row belongs in the one table of a view. The row's values, which
// are for the named columns of the view or else for all, are in the columns that it returns.
func (b *Binder) Admits(view tsql.TableSource, names []string, row []types.Column) (given []*Column, test *Expr, err error) {
	defer catch(&err)
	r := b.source(nil, view)
	columns := r.columns
	if len(names) > 0 {
		columns = mapped(names, func(name string) *Column { return r.only(view, name) })
	}
	if len(columns) != len(row) {
		fail(view, 213, "Column name or number of supplied values does not match table definition.")
	}
	values := map[*Column]*Expr{}
	for i, c := range columns {
		given = append(given, b.column(c.Name, row[i].Type))
		values[c] = b.convert(view, ref(given[i]), c.Type)
	}
	var tests []*Expr
	for _, scan := range writableScans(r.node) {
		for _, fact := range b.facts(scan.relation()) {
			if setOf(columns).hasAll(fact.columns()) {
				tests = append(tests, fact.substitute(values))
			}
		}
	}
	return given, logical(And, tests...), nil
}

// Names returns the names of the columns of a table or a view.
func (b *Binder) Names(source tsql.TableSource) (names []string, err error) {
	defer catch(&err)
	return b.source(nil, source).names, nil
}
