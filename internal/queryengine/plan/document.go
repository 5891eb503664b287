package plan

import (
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"io"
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
		write = xmlWriter(clause, r.names)
		if clause.Root != nil {
			before, after = "<"+*clause.Root+">", "</"+*clause.Root+">"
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
	row := native("row", textType, func(args []types.Value) (types.Value, error) { return types.NewText(write(args)), nil }, mapped(r.columns, ref)...)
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

var (
	xmlText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#x0D;")
	xmlAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#x0D;", "\n", "&#x0A;", "\t", "&#x09;", "\"", "&quot;")
)

// xmlWriter supports rows whose columns are attributes, simple elements or text.
func xmlWriter(clause *tsql.For, names []string) func([]types.Value) string {
	if clause.Mode != "PATH" && clause.Mode != "RAW" || clause.XSINil {
		unsupported(clause, "FOR XML with AUTO, EXPLICIT or XSINIL")
	}
	element := *cmp.Or(clause.Element, new("row"))
	if clause.Mode == "RAW" && !clause.Elements {
		names = mapped(names, func(name string) string { return "@" + name })
	}
	for _, name := range names {
		if name == "@" || name != "text()" && name != "*" && strings.ContainsAny(name, "/()<>&\"' ") || element == "" && strings.HasPrefix(name, "@") {
			unsupported(clause, "The column name %q in this FOR XML clause", name)
		}
	}
	return func(row []types.Value) string {
		var attributes, content strings.Builder
		for i, v := range row {
			switch name := names[i]; {
			case v.IsNull():
			case strings.HasPrefix(name, "@"):
				attributes.WriteString(" " + name[1:] + "=\"" + xmlAttribute.Replace(xmlValue(v)) + "\"")
			case name == "", name == "*", name == "text()":
				content.WriteString(xmlText.Replace(xmlValue(v)))
			default:
				content.WriteString("<" + name + ">" + xmlText.Replace(xmlValue(v)) + "</" + name + ">")
			}
		}
		switch {
		case element == "":
			return content.String()
		case content.Len() == 0:
			return "<" + element + attributes.String() + "/>"
		}
		return "<" + element + attributes.String() + ">" + content.String() + "</" + element + ">"
	}
}

func xmlValue(v types.Value) string {
	switch k := v.Kind(); {
	case k.IsBinary():
		return base64.StdEncoding.EncodeToString([]byte(v.Str()))
	case k.IsTemporal():
		return strings.Trim(scalar.JSONText(v, v.Type()), "\"")
	}
	return v.String()
}

// xmlMethod binds (… FOR XML PATH, TYPE).value('.', type), by which scripts join texts without escaping them.
func (b *Binder) xmlMethod(s *scope, e *tsql.MethodCall) *Expr {
	args := b.exprs(s, e.Args)
	if e.Name != "value" || len(args) != 2 || !all(args, (*Expr).isConst) ||
		!slices.Contains([]string{".", ".[1]", "(.)[1]", "text()[1]", "(text())[1]", "(./text())[1]", "./text()[1]"}, args[0].Value.Str()) {
		unsupported(e, "Any xml method but value('.', type)")
	}
	t, err := types.Parse(args[1].Value.Str())
	check(e, err)
	return b.convert(e, native("xml", textType, placing(e, unescapeXML), b.convert(e, b.expr(s, e.X), textType)), t)
}

func unescapeXML(args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return args[0], nil
	}
	var text strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(args[0].Str())); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return types.NewText(text.String()), nil
		} else if err != nil {
			return args[0], types.Errorf(9400, "XML parsing: %w", err)
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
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
