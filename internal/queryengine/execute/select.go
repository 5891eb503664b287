package execute

import (
	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

func (st *statement) runSelect(written *tsql.Query, sink Sink) (rows int64, err error) {
	result, err := st.binder.Select(written)
	if err != nil {
		return 0, err
	}
	if first := written.FirstSelect(); first != nil && first.Into != nil {
		err = st.writing(func() (err error) {
			rows, err = st.selectInto(written, result)
			return err
		})
		return rows, err
	}
	if result.Assignments != nil {
		return st.assign(result)
	}
	return st.send(sink, result.Heading, func(emit func(*types.Batch) error) error { return st.query(result.Query, emit) })
}

// send holds the heading back until there is a row, so that a query that fails at once can be planned again.
func (st *statement) send(sink Sink, heading []types.Column, produce func(emit func(*types.Batch) error) error) (rows int64, err error) {
	err = produce(func(batch *types.Batch) error {
		if st.irrevocable = true; rows == 0 {
			if err := sink.Columns(heading); err != nil {
				return err
			}
		}
		rows += int64(batch.Rows)
		return sink.Rows(batch)
	})
	if err == nil && rows == 0 {
		err = sink.Columns(heading)
	}
	return rows, err
}

func (st *statement) assign(result *plan.Result) (rows int64, err error) {
	var variables []*plan.Column
	for _, def := range result.Assignments {
		variables = append(variables, def.Column)
	}
	row, err := st.rowWith(variables)
	if err != nil {
		return 0, err
	}
	err = st.query(result.Query, func(batch *types.Batch) error {
		for i := range batch.Rows {
			row.Load(result.Columns, batch, i)
			if err := row.Define(result.Assignments); err != nil {
				return err
			}
		}
		rows += int64(batch.Rows)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return rows, st.setVariables(row, variables)
}

// rowWith returns a row that holds the present values of variables.
func (st *statement) rowWith(variables []*plan.Column) (row *plan.Row, err error) {
	row = st.binder.NewRow()
	for _, c := range variables {
		if row.Values[c.ID], _, err = st.env.Variable(c.Name); err != nil {
			return nil, err
		}
	}
	return row, nil
}

func (st *statement) setVariables(row *plan.Row, variables []*plan.Column) error {
	for _, c := range variables {
		if err := st.env.Assign(c.Name, row.Values[c.ID]); err != nil {
			return err
		}
	}
	return nil
}
