package queryengine

import (
	"context"
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Explain describes how each of a script's statements on rows would run, with
// the SQL sent to each server. With analyze it runs the queries, and adds rows and times.
// It sets variables and options and makes temporary tables, but takes no branch and changes nothing that lasts.
func (s *Session) Explain(ctx context.Context, script string, analyze bool) (string, error) {
	var headings, plans []string
	err := s.eachBatch(ctx, script, Discard{}, func(ctx context.Context, f *frame) error {
		for ; f.next < len(f.program.code); f.next++ {
			statement := f.program.code[f.next].statement
			var err error
			switch {
			case handlesRows(statement):
				var plan string
				plan, err = s.data.Explain(ctx, statement, analyze)
				headings = append(headings, fmt.Sprintf("-- line %d\n", statement.Position().Line))
				plans = append(plans, strings.TrimRight(plan, "\n")+"\n")
			case onlyPrepares(statement):
				err = s.do(ctx, statement)
			}
			if err != nil {
				return f.place(asError(err), statement.Position())
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case len(plans) == 0:
		return "", types.Errorf(notSupported, "There is no SELECT, INSERT, UPDATE, DELETE or MERGE to explain.")
	case len(plans) > 1:
		for i := range plans {
			plans[i] = headings[i] + plans[i]
		}
	}
	return strings.Join(plans, "\n"), nil
}

func handlesRows(statement tsql.Statement) bool {
	switch statement.(type) {
	case *tsql.Query, *tsql.Insert, *tsql.Update, *tsql.Delete, *tsql.Merge:
		return true
	}
	return false
}

func onlyPrepares(statement tsql.Statement) bool {
	switch statement := statement.(type) {
	case *tsql.Declare, *tsql.DeclareTable, *tsql.SetVariable, *tsql.SetOption, *tsql.Use:
		return true
	case *tsql.CreateTable:
		return statement.Name.IsTemp()
	}
	return false
}
