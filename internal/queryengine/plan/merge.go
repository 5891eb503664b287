package plan

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

// Merge plans a MERGE as a join whose rows each choose the first clause that fits them.
func (b *Binder) Merge(written *tsql.Merge) (change *Change, err error) {
	defer catch(&err)
	b.hints(written.Options)
	defer b.with(written.With)()
	b.target = written.Target
	target := b.source(nil, written.Target)
	c := b.changing(written, target, nil, written.Top)
	c.Strict = true
	c.locate()

	using, sources := b.joined(nil, written.Using)
	both := &scope{relations: []*relation{target}}
	both.add(written.Using, sources)
	inTarget, inSource := b.project(target.node, truth(true)), b.project(using, truth(true))
	join := &Join{Kind: Inner, Left: inSource.Root, Right: inTarget.Root, On: b.where(both, written.On)}

	has := func(match tsql.MergeMatch) bool {
		return slices.ContainsFunc(written.Whens, func(w *tsql.MergeWhen) bool { return w.Match == match })
	}
	switch byTarget, bySource := has(tsql.NotMatchedByTarget), has(tsql.NotMatchedBySource); {
	case byTarget && bySource:
		join.Kind = Full
	case byTarget:
		join.Kind = Left
	case bySource:
		join.Kind, join.Left, join.Right = Left, join.Right, join.Left
	}
	allowNulls(Outputs(join))

	noTarget, noSource := logical(IsNull, ref(inTarget.Columns[0])), logical(IsNull, ref(inSource.Columns[0]))
	var arms []*Expr
	for i, when := range written.Whens {
		s, fits := both, logical(Not, logical(Or, noTarget, noSource))
		switch when.Match {
		case tsql.NotMatchedByTarget:
			s, fits = &scope{relations: sources}, noTarget
		case tsql.NotMatchedBySource:
			s, fits = &scope{relations: []*relation{target}}, noSource
		}
		if when.And != nil {
			fits = choice(bitType, fits, choice(bitType, b.expr(s, when.And), truth(true), truth(false)), truth(false))
		}
		arms = append(arms, fits, integer(intType, int64(i)))
		c.mergeAction(s, when)
	}
	chosen := b.project(join, choice(intType, append(arms, null(intType))...))
	c.Choice = chosen.Columns[0]
	return c.finish(filtered(chosen.Root, []*Expr{notNull(ref(c.Choice))}), written.Output, sources), nil
}

func (c *changing) mergeAction(s *scope, when *tsql.MergeWhen) {
	switch verb := Verb(when.Action); {
	case verb == Update:
		c.update(s, when.Set)
	case when.Values == nil:
		c.action(verb, nil, nil)
	default:
		listed := mapped(when.Columns, func(name string) *Column { return c.target.only(when, name) })
		c.action(Insert, c.receiving(listed, len(when.Values)), mapped(when.Values, func(e tsql.Expr) *Expr { return c.valueOrDefault(s, e) }))
	}
}
