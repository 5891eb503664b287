package queryengine

import (
	"context"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// prepared holds a session's prepared statements. A statement is only its text: it is checked when it runs.
type prepared struct {
	statements map[int64]preparedStatement
	last       int64
	size       int
}

type preparedStatement struct{ text, params types.Value }

const maxPrepared = 64 << 20

func (p preparedStatement) size() int { return 2*valueSize + len(p.text.Str()) + len(p.params.Str()) }

// preparing names the procedures that callPrepared runs.
var preparing = []string{"sp_prepare", "sp_prepexec", "sp_execute", "sp_unprepare"}

// callPrepared takes its own arguments by position, since drivers name them as they please.
func (s *Session) callPrepared(ctx context.Context, procedure string, args []argument) (status int, err error) {
	own, prepares := 1, procedure == "sp_prepare" || procedure == "sp_prepexec"
	if prepares {
		own = 3
	}
	if len(args) < own {
		return 0, types.Errorf(201, "Procedure or function '%s' expects %d arguments of its own.", procedure, own)
	}
	handle := args[0].value.Int()
	if prepares {
		if handle, err = s.prepared.add(preparedStatement{text: args[2].value, params: args[1].value}); err != nil {
			return 0, err
		}
		if args[0].output != "" {
			if err := s.assign(s.frame.variables, args[0].output, intValue(handle)); err != nil {
				return 0, err
			}
		}
	}
	statement, ok := s.prepared.statements[handle]
	switch {
	case !ok:
		return 0, &failure{err: types.Errorf(8179, "Could not find prepared statement with handle %d.", handle), reach: endsStatement}
	case procedure == "sp_prepare":
		return 0, nil
	case procedure == "sp_unprepare":
		s.prepared.size -= statement.size()
		delete(s.prepared.statements, handle)
		return 0, nil
	}
	return s.executeSQL(ctx, tsql.Name{}, slices.Concat([]argument{{value: statement.text}, {value: statement.params}}, args[own:]))
}

func (p *prepared) add(statement preparedStatement) (handle int64, err error) {
	if p.size+statement.size() > maxPrepared {
		return 0, types.Errorf(701, "A session holds at most %d MB of prepared statements. Close those that are no longer needed.", maxPrepared>>20)
	}
	if p.statements == nil {
		p.statements = map[int64]preparedStatement{}
	}
	p.last, p.size = p.last+1, p.size+statement.size()
	p.statements[p.last] = statement
	return p.last, nil
}
