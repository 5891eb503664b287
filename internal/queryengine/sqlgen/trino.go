package sqlgen

import (
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Trino's char is not trusted: how it compares with varchar has changed between versions.
var trino = &dialect{
	openQuote: `"`, closeQuote: `"`, maxList: plan.MaxKeys,
	trusted: append(strings.Fields("boolean tinyint smallint integer bigint decimal real double varchar varbinary uuid date time timestamp"),
		"timestamp with time zone"),
}

func trinoType(t types.Type) string {
	switch {
	case t.Kind == types.Float:
		return "double"
	case t.Kind.IsMoney():
		return "decimal(19,4)"
	case t.Kind < types.SmallInt:
		return "smallint"
	}
	return t.String()
}

// trinoDecimal gives an integer as few digits as T-SQL does, so that Trino finds the same room for a result.
func (g *generator) trinoDecimal(e *plan.Expr) string {
	if e.Type.Kind == types.Decimal {
		return g.operand(e)
	}
	return cast(g.operand(e), types.DecimalOf(plan.WholeDigits(e.Type), 0).String())
}

// checkForTrino refuses the subqueries of which Trino can plan only some, and would fail the rest.
func checkForTrino(n plan.Node) {
	_, isJoin := n.(*plan.Join)
	if slices.ContainsFunc(plan.Subqueries(n), func(e *plan.Expr) bool { return isJoin || plan.Correlated(e.Query.Root) }) {
		refuse("a subquery that uses outer columns, or stands in a join's condition,")
	}
}

// keepsOwnFilter reports whether a side's conditions must stay out of a join's, as they may hold a subquery.
func (g *generator) keepsOwnFilter(side *block) bool {
	return g.dialect == trino && slices.ContainsFunc(side.where, func(sql string) bool { return strings.Contains(sql, "(SELECT ") })
}
