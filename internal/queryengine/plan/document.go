package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// document binds FOR XML and FOR JSON: Go writes each row, and an aggregate joins them in order.
func (b *Binder) document(q *tsql.Query, r *relation) *relation {
	clause := q.For
	name, t, separator, before, after := "XML_F52E2B61-18A1-11d1-B105-00805F49916B", textType, "", "", ""
	var write func([]types.Value) string
	if clause.Format == "XML" {
		columns := xmlColumns(clause, r)
		write, t.XML = xmlWriter(clause, columns), clause.Type
		if clause.Root != nil {
			before, after = "<"+*clause.Root+map[bool]string{true: xsiNamespace}[clause.XSINil]+">", "</"+*clause.Root+">"
		}
		if first, last := columns[0], columns[len(columns)-1]; clause.Element != nil && *clause.Element == "" && first.atom && last.atom && len(first.elements)+len(last.elements) == 0 {
			separator = " "
		}
	} else {
		name, separator, write = "JSON_F52E2B61-18A1-11d1-B105-00805F49916B", ",", jsonWriter(clause, r)
		if t.JSON = !clause.WithoutArrayWrapper; t.JSON {
			before, after = "[", "]"
		}
		if clause.Root != nil {
			before, after = "{"+jsonString(*clause.Root)+":"+before, after+"}"
		}
	}
	row := native("row", textType, func(args []types.Value) (types.Value, error) {
		if text := write(args); text != "" || separator == "" {
			return types.NewText(text), nil
		}
		return types.Value{}, nil
	}, mapped(r.columns, ref)...)
	call := Fold{Name: "STRING_AGG", Args: []*Expr{row, constant(types.NewText(separator), textType)}}
	if sort, ok := r.node.(*Sort); ok {
		call.Order = mapped(sort.Keys, func(k SortKey) Ordering { return Ordering{ref(k.Column), k.Desc} })
	}
	node := &Aggregate{Input: r.node}
	whole := b.project(node, native("document", t, func(args []types.Value) (types.Value, error) {
		if args[0].IsNull() {
			return args[0], nil
		}
		return types.NewText(before + args[0].Str() + after), nil
	}, b.collect(&node.Folds, call, textType)))
	return &relation{names: []string{name}, columns: whole.Columns, node: whole.Root}
}

func jsonString(s string) string { return scalar.JSONText(types.NewText(s), textType) }

// jsonWriter nests the columns whose names have dots.
func jsonWriter(clause *tsql.For, r *relation) func([]types.Value) string {
	if slices.Contains(r.names, "") {
		fail(clause, 13605, "Column expressions and data sources without names or aliases cannot be formatted as JSON text using FOR JSON clause.")
	}
	paths := mapped(r.names, func(name string) []string { return strings.Split(name, ".") })
	if clause.Mode != "PATH" {
		if clause.Mode == "AUTO" && len(Find[*Join](r.node)) > 0 {
			unsupported(clause, "FOR JSON AUTO over a join")
		}
		paths = mapped(r.names, func(name string) []string { return []string{name} })
	}
	var object func(row []types.Value, from, to, depth int) string
	object = func(row []types.Value, from, to, depth int) string {
		var members []string
		for next := from; next < to; {
			i := next
			key, value := paths[i][depth], ""
			for next++; len(paths[i]) > depth+1 && next < to && len(paths[next]) > depth+1 && paths[next][depth] == key; {
				next++
			}
			if len(paths[i]) > depth+1 {
				if value = object(row, i, next, depth+1); value == "{}" {
					continue
				}
			} else if value = scalar.JSONText(row[i], r.columns[i].Type); row[i].IsNull() && !clause.IncludeNullValues {
				continue
			}
			members = append(members, jsonString(key)+":"+value)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	return func(row []types.Value) string { return object(row, 0, len(row), 0) }
}

// chapter binds the children of a row of SHAPE.
func (b *Binder) chapter(s *scope, e *tsql.Chapter) *Expr {
	t := textType
	t.JSON, t.Chapter = true, true
	q := b.valueQuery(s, e.Query)
	return native("chapter", t, func(args []types.Value) (types.Value, error) {
		return types.NewText(cmp.Or(args[0].Str(), "[]")), nil
	}, &Expr{Op: Scalar, Type: q.Columns[0].Type, Query: q})
}
