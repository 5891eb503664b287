package plan

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// pivot groups by every column that the clause does not name.
func (b *Binder) pivot(outer *scope, written *tsql.Pivot) *relation {
	s := &scope{parent: outer}
	var input Node
	input, s.relations = b.joined(outer, written.Source)
	call := written.Aggregate
	if !aggregates[call.Name] {
		fail(call, 195, "'%s' is not a recognized aggregate function.", call.Name)
	}
	wantArguments(call, 1, 1)
	by, value := b.expr(s, written.For), ref(s.resolve(columnName(call.Args[0])))

	r := s.without(by.Column, value.Column)
	node := &Aggregate{Input: input, Keys: distinct(r.columns)}
	values := mapped(r.columns, ref)
	for _, name := range written.In {
		label := b.convert(written, constant(types.NewText(name), textType), by.Type)
		if by.Type.Kind.IsText() {
			label = constant(types.NewText(name), textType)
		}
		arg := choice(value.Type, b.compare(written, "=", by, label), value, null(value.Type))
		values = append(values, b.summary(call, Fold{Name: call.Name, Args: []*Expr{arg}}, &node.Folds))
	}
	q := b.project(node, values...)
	return renamed(written, &relation{names: append(r.names, written.In...), columns: q.Columns, node: q.Root}, written.Alias.Name, nil)
}

func columnName(e tsql.Expr) *tsql.ColumnRef {
	name, ok := e.(*tsql.ColumnRef)
	if !ok {
		fail(e, 102, "Incorrect syntax: the name of a column is expected here.")
	}
	return name
}

// without returns all the scope's columns but some.
func (s *scope) without(columns ...*Column) *relation {
	rest := &relation{}
	for _, r := range s.relations {
		for i, c := range r.columns {
			if !slices.Contains(columns, c) {
				rest.names, rest.columns = append(rest.names, r.names[i]), append(rest.columns, c)
			}
		}
	}
	return rest
}

// unpivot pairs every row with every name, and picks that name's column.
func (b *Binder) unpivot(outer *scope, written *tsql.Unpivot) *relation {
	s := &scope{parent: outer}
	var input Node
	input, s.relations = b.joined(outer, written.Source)
	nameType := types.Sized(types.NVarChar, 128)
	names := &Values{Columns: []*Column{b.column("", intType), b.column(written.For, nameType)}}
	var arms []*Expr
	var taken []*Column
	for i, name := range written.In {
		number := integer(intType, int64(i))
		taken = append(taken, s.resolve(&tsql.ColumnRef{Pos: written.Pos, Parts: []string{name}}))
		names.Rows = append(names.Rows, []*Expr{number, constant(types.NewText(name), nameType)})
		arms = append(arms, b.compare(written, "=", ref(names.Columns[0]), number), ref(taken[i]))
	}
	picked := b.project(&Join{Kind: Inner, Left: input, Right: names}, b.choice(written, append(arms, null(types.Type{}))...))
	r := s.without(taken...)
	r.names, r.columns = append(r.names, written.Value, written.For), append(r.columns, picked.Columns[0], names.Columns[1])
	r.node = filtered(picked.Root, []*Expr{notNull(ref(picked.Columns[0]))})
	return renamed(written, r, written.Alias.Name, nil)
}
