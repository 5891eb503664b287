package sqlgen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

func (g *generator) aggregate(n *plan.Aggregate) *block {
	if n.Sets != nil || len(plan.Subqueries(n)) > 0 {
		g.onlyLocal("grouping sets, or a subquery in an aggregate")
	}
	b := g.open(n, n.Input)
	if b.locked {
		refuse("a summary of rows that are to be locked")
	}
	if b.computed && plan.Correlated(n) {
		// SQL would give an aggregate of outer columns alone to the outer query.
		b = g.wrap(b)
	}
	keys := map[*plan.Column]string{}
	for _, c := range n.Keys {
		if t := g.column(c); !t.constant {
			keys[c] = g.equated(t, c.Type, c.Type.Collation)
			b.groupBy = append(b.groupBy, keys[c])
		}
	}
	if len(b.groupBy)+len(n.Folds) == 0 && n.Sets == nil || len(b.groupBy) == 0 && len(n.Keys) > 0 {
		refuse("grouping by constants alone")
	}
	if n.Sets != nil {
		b.groupBy = []string{"GROUPING SETS (" + list(each(n.Sets, func(set []*plan.Column) string {
			return "(" + list(each(set, func(c *plan.Column) string { return keys[c] })) + ")"
		})) + ")"}
	}
	for _, f := range n.Folds {
		if f.Name == "GROUPING" {
			g.onlyLocal(f.Name)
			sql := "GROUPING(" + list(each(f.Args, func(e *plan.Expr) string { return keys[e.Column] })) + ")"
			g.terms[f.Column] = term{sql: g.typed(sql, f.Column.Type)}
			continue
		}
		g.terms[f.Column] = g.fold(f, "")
	}
	for c, key := range keys {
		if t := g.column(c); key != t.sql && n.Sets != nil {
			g.terms[c] = term{sql: "CASE WHEN GROUPING(" + key + ") = 0 THEN min(" + t.sql + ") END"}
		} else if key != t.sql {
			g.terms[c] = term{sql: "min(" + t.sql + ")"}
		}
	}
	b.summarised, b.order = true, nil
	return b
}

func (g *generator) window(n *plan.Window) *block {
	g.onlyLocal("a window function")
	b := g.open(n, n.Input)
	for _, f := range n.Folds {
		var over []string
		if len(f.Partition) > 0 {
			over = append(over, "PARTITION BY "+list(each(f.Partition, func(e *plan.Expr) string {
				return g.equated(g.value(e), e.Type, e.Type.Collation)
			})))
		}
		over = append(over, g.orderBy(f.Order), frame(f.Frame))
		g.terms[f.Column] = g.fold(f, " OVER ("+strings.Join(over, " ")+")")
	}
	b.summarised, b.costly, b.order = true, true, nil
	return b
}

func (g *generator) orderBy(order []plan.Ordering) string {
	if len(order) == 0 {
		return ""
	}
	return " ORDER BY " + list(each(order, func(o plan.Ordering) string { return g.ordered(g.value(o.Expr), o.Expr.Type) + direction(o.Desc) }))
}

func frame(f *tsql.Frame) string {
	if f == nil {
		return ""
	}
	bound := func(b tsql.FrameBound) string {
		offset := strconv.FormatInt(b.Offset, 10)
		return [...]string{"UNBOUNDED PRECEDING", offset + " PRECEDING", "CURRENT ROW", offset + " FOLLOWING", "UNBOUNDED FOLLOWING"}[b.Kind]
	}
	return map[bool]string{true: "ROWS", false: "RANGE"}[f.Rows] + " BETWEEN " + bound(f.Start) + " AND " + bound(f.End)
}

var localFolds = map[string]string{
	"STDEV": "stddev_samp", "STDEVP": "stddev_pop", "VAR": "var_samp", "VARP": "var_pop",
	"CHECKSUM_AGG": "bit_xor", "PERCENTILE_CONT": "quantile_cont", "PERCENTILE_DISC": "quantile_disc",
}

// fold writes a call of an aggregate or a window function.
func (g *generator) fold(f *plan.Fold, over string) term {
	name, inside, t := cmp.Or(localFolds[f.Name], f.Name), "", f.Column.Type
	if !slices.Contains([]string{"COUNT", "SUM", "MIN", "MAX"}, name) {
		g.onlyLocal(name)
	}
	var arg term
	if len(f.Args) > 0 {
		arg = g.value(f.Args[0])
		inside = list(append([]string{arg.sql}, each(f.Args[1:], func(e *plan.Expr) string { return g.value(e).sql })...))
	}
	switch {
	case name == "COUNT" && len(f.Args) == 0:
		inside = "*"
	case strings.HasPrefix(f.Name, "PERCENTILE"):
		inside = arg.sql + ", " + strconv.FormatFloat(f.Args[1].Value.Float(), 'f', -1, 64)
	case f.Distinct:
		inside = "DISTINCT " + g.equated(arg, f.Args[0].Type, f.Args[0].Type.Collation)
	case name == "MIN", name == "MAX":
		if key := g.ordered(arg, t); g.local() && key != arg.sql {
			name, inside = "arg_"+name, arg.sql+", "+key
		} else if inside = key; !g.local() && t.Kind.Storage() == types.InBytes && !t.Kind.IsText() {
			refuse("the least or greatest of binary values")
		}
	case over == "":
		inside += g.orderBy(f.Order)
	case f.IgnoreNulls:
		inside += " IGNORE NULLS"
	}
	if g.local() {
		return term{sql: g.typed(name+"("+inside+")"+over, t)}
	}
	return g.remoteFold(f, arg, inside)
}

func (g *generator) remoteFold(f *plan.Fold, arg term, inside string) term {
	k := f.Column.Type.Kind
	result := term{sql: f.Name + "(" + inside + ")"}
	switch {
	case arg.sealed, arg.constant && f.Args[0].Value.IsNull():
		refuse("a summary of values that the server holds otherwise")
	case f.Name == "MIN", f.Name == "MAX":
		result.field, result.sealed = arg.field, k.IsText()
	case g.dialect == sqlServer && k == types.BigInt && f.Name == "COUNT":
		result.sql = "COUNT_BIG(" + inside + ")"
	case g.dialect == sqlServer && k == types.BigInt && !f.Distinct:
		result.sql = "SUM(" + cast(inside, "bigint") + ")"
	case k == types.Float && f.Args[0].Type.Kind == types.Real && g.dialect != sqlServer:
		refuse("a sum of reals")
	case (g.dialect == postgres || g.dialect == trino) && k.IsInteger() && (k == types.Int || f.Name == "SUM"):
		result.sql = cast(result.sql, g.typeName(f.Column.Type))
	case g.dialect == mySQL && k == types.BigInt && f.Name == "SUM":
		result.sealed = true // it is a decimal there, which no cast checks
	}
	return result
}
