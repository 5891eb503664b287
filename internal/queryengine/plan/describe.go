package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Describe says in a line what a node does.
func Describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return "Table " + n.Table.Title
	case *Values:
		return fmt.Sprintf("Values: %d rows", len(n.Rows))
	case *Series:
		return "Table function"
	case *Filter:
		return "Filter: " + joined(n.Conditions, " AND ")
	case *Compute:
		return "Compute: " + joined(mapped(n.Defs, func(def *Def) *Expr { return def.Expr }), ", ")
	case *Join:
		return strings.TrimSuffix(string(n.Kind[:1])+strings.ToLower(string(n.Kind[1:]))+" join: "+joined(n.On, " AND "), ": ")
	case *Aggregate:
		return strings.TrimSuffix("Group: "+folds(n.Folds)+"by "+joined(mapped(n.Keys, ref), ", "), " by ")
	case *Window:
		return "Window: " + strings.TrimSpace(folds(n.Folds))
	case *Sort:
		var parts []string
		if len(n.Keys) > 0 {
			parts = append(parts, "Sort: "+joined(mapped(n.Keys, func(k SortKey) *Expr { return ref(k.Column) }), ", "))
		}
		if n.Offset > 0 {
			parts = append(parts, fmt.Sprint("Skip: ", n.Offset))
		}
		if n.Limit != NoLimit {
			parts = append(parts, fmt.Sprint("Limit: ", n.Limit))
		}
		return strings.Join(parts, "; ")
	case *Union:
		return fmt.Sprintf("Union: %d members", len(n.Members))
	case *Recursive:
		return "Recursion"
	}
	return "Rows of the last round"
}

func folds(all []*Fold) string {
	return strings.Join(mapped(all, func(f *Fold) string { return f.Name + "(" + joined(f.Args, ", ") + ") " }), "")
}

func joined(exprs []*Expr, separator string) string {
	return strings.Join(mapped(exprs, (*Expr).String), separator)
}

// String shows the expression roughly as it was written.
func (e *Expr) String() string {
	word := map[Op]string{IsNull: "IS NULL", And: "AND", Or: "OR", Not: "NOT", Case: "CASE", Coalesce: "COALESCE", Scalar: "subquery", Exists: "EXISTS"}[e.Op]
	switch name := cmp.Or(word, strings.TrimSpace(e.Name)); {
	case e.Op == Const && e.Value.Kind().IsText():
		return "'" + types.Excerpt(e.Value.Str()) + "'"
	case e.Op == Const:
		return types.Excerpt(e.Value.String())
	case e.Op == Ref:
		return cmp.Or(e.Column.Name, "value")
	case e.Op == In:
		return fmt.Sprintf("%s IN (%d values)", e.Args[0], len(e.List))
	case e.Op == Any:
		return fmt.Sprintf("%s %s ANY subquery", e.Args[0], name)
	case e.Op == IsNull:
		return e.Args[0].String() + " IS NULL"
	case e.Op == Compare, name == "LIKE":
		return joined(e.Args, " "+name+" ")
	case e.Op == And, e.Op == Or, len(name) == 1 && len(e.Args) == 2:
		return "(" + joined(e.Args, " "+name+" ") + ")"
	default:
		return name + "(" + joined(e.Args, ", ") + ")"
	}
}
