package execute

import (
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// partitioned is a view that is a UNION ALL of tables, and the target of a statement.
// The statement is run for each member in turn, with the view standing for that member alone.
type partitioned struct {
	target  *tsql.Table
	members []*tsql.CreateView
}

// partitionedTarget returns nil unless the statement writes to such a view.
func (st *statement) partitionedTarget(written tsql.Statement) (*partitioned, error) {
	target, simple := targetOf(written)
	if target == nil || target.Name.Server != "" || target.Name.IsTemp() || target.Name.IsVariable() {
		return nil, nil
	}
	view, err := st.View(target.Name)
	if view == nil || err != nil {
		return nil, err
	}
	p := &partitioned{target: target}
	for body := view.Query.Body; body != nil; {
		member := body
		if union, ok := body.(*tsql.SetOp); ok && union.Op == "UNION" && union.All {
			member, body = union.Right, union.Left
		} else {
			body = nil
		}
		alone := *view
		alone.Query = &tsql.Query{Pos: member.Position(), With: view.Query.With, Body: member}
		p.members = append(p.members, &alone)
	}
	if len(p.members) == 1 {
		return nil, nil
	}
	if !simple {
		return nil, types.Errorf(4439, "A change through the partitioned view '%s' cannot be a MERGE, have TOP or OUTPUT, set variables or read the view.", target.Name)
	}
	slices.Reverse(p.members)
	names, err := st.newBinder(0).Names(target)
	for _, member := range p.members {
		member.Columns = names
	}
	return p, err
}

// targetOf returns the table that a statement writes to, and whether the statement would do the same to its parts one by one.
func targetOf(written tsql.Statement) (table *tsql.Table, simple bool) {
	var target tsql.TableSource
	switch w := written.(type) {
	case *tsql.Insert:
		target, simple = w.Target, w.Top == nil && w.Output == nil && w.Source != nil
	case *tsql.Update:
		target, simple = w.Target, w.Top == nil && w.Output == nil && !slices.ContainsFunc(w.Set, func(a tsql.Assignment) bool { return a.Variable != "" })
	case *tsql.Delete:
		target, simple = w.Target, w.Top == nil && w.Output == nil
	case *tsql.Merge:
		target = w.Target
	}
	if table, _ = target.(*tsql.Table); table == nil {
		return nil, false
	}
	var others []*tsql.Table
	tsql.Inspect(written, func(n tsql.Node) bool {
		if other, ok := n.(*tsql.Table); ok && other != table {
			others = append(others, other)
		}
		return true
	})
	if _, inserts := written.(*tsql.Insert); inserts {
		return table, simple // whose rows are all read first
	}
	if at := slices.IndexFunc(others, func(t *tsql.Table) bool { return strings.EqualFold(t.Alias.Name, table.Name.String()) }); at >= 0 {
		table = others[at]
	}
	return table, simple && !slices.ContainsFunc(others, func(t *tsql.Table) bool {
		return t != table && strings.EqualFold(t.Name.Object, table.Name.Object)
	})
}

func (st *statement) changePartitioned(p *partitioned, written tsql.Statement) (count int64, err error) {
	rows := make([][]*plan.Table, len(p.members))
	if insert, ok := written.(*tsql.Insert); ok {
		if rows, err = st.route(p, insert); err != nil {
			return 0, err
		}
		written = &tsql.Insert{Pos: insert.Pos, Target: insert.Target, Columns: insert.Columns}
	}
	defer func() { st.member = nil }()
	err = st.writing(func() error {
		return st.together(func() error {
			for i, member := range p.members {
				st.member, st.binder = &viewMember{p.target.Name, member}, st.newBinder(0)
				changed, err := st.change(written, rows[i], nil)
				if count += changed; err != nil {
					return err
				}
			}
			return nil
		})
	})
	return count, err
}

// viewMember is what one mention of a view stands for.
type viewMember struct {
	name tsql.Name
	view *tsql.CreateView
}

// route gives each new row to the one member whose CHECK constraints admit it.
func (st *statement) route(p *partitioned, insert *tsql.Insert) ([][]*plan.Table, error) {
	result, err := st.binder.Select(&tsql.Query{Pos: insert.Pos, With: insert.With, Body: insert.Source, Options: insert.Options})
	if err != nil {
		return nil, err
	}
	given, tests := make([][]*plan.Column, len(p.members)), make([]*plan.Expr, len(p.members))
	shares := make([]*pending, len(p.members))
	for i, member := range p.members {
		st.member = &viewMember{p.target.Name, member}
		if given[i], tests[i], err = st.binder.Admits(p.target, insert.Columns, result.Heading); err != nil {
			return nil, err
		}
		shares[i] = st.newPending(given[i])
	}
	row, count := st.binder.NewRow(), int64(0)
	place := func(batch *types.Batch, at int) error {
		var homes []*pending
		for i, test := range tests {
			row.Load(given[i], batch, at)
			if v, err := row.Eval(test); err != nil {
				return err
			} else if v.Bool() {
				homes = append(homes, shares[i])
			}
		}
		if len(homes) != 1 {
			return types.Errorf(4457, "A row for the partitioned view '%s' fits the CHECK constraints of %d of its members, rather than of one.", p.target.Name, len(homes))
		}
		return homes[0].take(row)
	}
	err = st.query(result.Query, func(batch *types.Batch) (err error) {
		for at := 0; at < batch.Rows && err == nil; at++ {
			count++
			err = atRow(count, place(batch, at))
		}
		return err
	})
	rows := make([][]*plan.Table, len(shares))
	for i, share := range shares {
		if err = share.finish(err); share.count > 0 {
			rows[i] = []*plan.Table{share.table()}
		}
	}
	return rows, err
}
