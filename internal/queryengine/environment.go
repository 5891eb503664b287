package queryengine

import (
	"context"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/execute"
	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// environment shows a session to the statements that it runs.
type environment struct{ *Session }

func (e environment) Settings() execute.Settings {
	settings := e.options.Settings
	settings.Scalar, settings.Guard = e.scalarEnv(), e.host.Guard
	return settings
}

func (e environment) Variable(name string) (types.Value, types.Type, error) {
	if strings.HasPrefix(name, "@@") {
		if g, ok := globals[strings.ToLower(name)]; ok {
			return g.get(e.Session), g.typ, nil
		}
	}
	v, err := e.frame.variables.scalar(name)
	return v.value, v.typ, err
}

func (e environment) Assign(name string, value types.Value) error {
	return e.assign(e.frame.variables, name, value)
}

func (e environment) Function(ctx context.Context, name string, args []types.Type) (*execute.Function, error) {
	return e.function(ctx, name, args)
}

func (e environment) Routine(ctx context.Context, name tsql.Name) (*plan.Routine, error) {
	return e.routine(ctx, name)
}

func (e environment) Synonym(ctx context.Context, name tsql.Name) (tsql.Name, error) {
	return e.synonym(ctx, name)
}

func (e environment) Server(ctx context.Context, name string) (execute.Server, error) {
	server, err := e.server(ctx, name)
	if err == nil && server.Options.NoDataAccess {
		err = types.Errorf(7411, "Server '%s' is not configured for DATA ACCESS.", server.Name)
	}
	return server.forExecute(), err
}

func (e environment) AdHoc(ctx context.Context, source tsql.TableSource) (execute.Server, connector.Name, error) {
	return e.openAdHoc(ctx, source)
}

func (e environment) View(ctx context.Context, name tsql.Name) (*tsql.CreateView, error) {
	return e.view(ctx, name)
}

func (e environment) HostTable(ctx context.Context, name tsql.Name) (*execute.HostTable, error) {
	return e.hostTable(ctx, name)
}

// Warn says each thing once in a script, though its statement may run in a loop.
func (e environment) Warn(at tsql.Pos, text string) {
	if e.out.warned == nil {
		e.out.warned = map[warning]bool{}
	}
	if w := (warning{at, text}); !e.out.warned[w] {
		e.out.warned[w] = true
		e.warn(at, text)
	}
}

type warning struct {
	at   tsql.Pos
	text string
}
