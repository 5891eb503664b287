package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks/step"
	"github.com/executive-sql/executive/internal/worker/wire"
)

// A Reach is what one step can use on a worker: the servers and secrets in its order. It stands in for the daemon.
type Reach struct {
	Secrets *secret.Keeper
	Engine  *queryengine.Engine
	drivers connector.Drivers
	order   *wire.Order

	mu      sync.Mutex
	open    map[string]*servers.Hosts
	outcome *wire.Outcome
}

func (w *Worker) newReach(order *wire.Order, outcome *wire.Outcome) *Reach {
	// An order's secrets come as text, so this key opens nothing.
	keeper, _ := secret.NewKeeper(secret.NewKey(), nil)
	return &Reach{Secrets: keeper, Engine: w.Engine, drivers: w.Drivers, order: order, open: map[string]*servers.Hosts{}, outcome: outcome}
}

func (r *Reach) close() {
	for _, hosts := range r.open {
		_ = hosts.Close() // the step's work is done
	}
}

// Server returns one of the servers that the step names.
func (r *Reach) Server(ctx context.Context, name string) (queryengine.Server, error) {
	i := slices.IndexFunc(r.order.Servers, func(loan servers.Loan) bool { return store.Fold(loan.Name) == store.Fold(name) })
	if i < 0 {
		return queryengine.Server{}, fmt.Errorf("a step on a worker cannot use the server %q, which is not its server, from or to", name)
	}
	loan := &r.order.Servers[i]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open[loan.Name] == nil {
		hosts, err := loan.Open(ctx, r.drivers)
		if err != nil {
			return queryengine.Server{}, fmt.Errorf("server %q: %w", loan.Name, err)
		}
		if r.open[loan.Name] = hosts; len(loan.Strays.Tags) > 0 {
			r.outcome.Swept = append(r.outcome.Swept, loan.Strays)
		}
	}
	source, err := r.open[loan.Name].For(ctx, loan.Name, &r.order.Call.Spec)
	return queryengine.Server{Name: loan.Name, Source: source, Options: loan.Options}, err
}

// ListServers lists none.
func (*Reach) ListServers(context.Context) ([]queryengine.Server, error) { return nil, nil }

// OpenAdHoc refuses.
func (*Reach) OpenAdHoc(context.Context, string, string) (connector.Source, error) {
	return nil, errors.New("a step on a worker cannot open a source from within a query")
}

// Source returns the call's server.
func (r *Reach) Source(ctx context.Context, call step.Call) (connector.Source, error) {
	server, err := r.Server(ctx, call.Spec.Server)
	return server.Source, err
}

// TablesMayHaveChanged does nothing, as no table's description outlasts a step here.
func (*Reach) TablesMayHaveChanged() {}

// SessionOptions returns what the step's sessions of the engine can reach.
func (r *Reach) SessionOptions(call step.Call, _ io.Writer) queryengine.SessionOptions {
	return queryengine.SessionOptions{
		Host: queryengine.Host{Servers: r}, User: call.Author.Name, Params: call.Params,
		Label: connector.Label{Run: call.Tag, Task: call.TaskName, Step: call.Step},
	}
}

// Session begins a session of the engine.
func (r *Reach) Session(call step.Call, output io.Writer) *queryengine.Session {
	return r.Engine.NewSession(r.SessionOptions(call, output))
}

// LogEvents keeps events for the daemon, which gets them with the outcome.
func (r *Reach) LogEvents(_ context.Context, _ step.Call, events ...eventlog.Event) error {
	// They must fit one report. A message is not cut, as that could leave part of a secret that the daemon would not know to mask.
	room := 96 << 10
	for i := range slices.Backward(events) {
		if size := len(events[i].Message); size <= room {
			room -= size
		} else {
			events[i].Message = "The server's message is too long to log; it is in the step's output"
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Events = append(r.outcome.Events, events...)
	return nil
}
