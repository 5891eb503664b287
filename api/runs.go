package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// Waiting is the parameter of a call that can wait for a run to end.
type Waiting struct {
	Wait string `query:"wait" example:"30s" doc:"How long to wait for the run to end"`
}

type startRequest struct {
	Params   parameters `json:"params,omitempty"`
	FromStep string     `json:"from_step,omitempty" doc:"The step to begin at"`
}

// parameters are text. Any other value stands for the JSON that it is written as.
type parameters map[string]string

func (p *parameters) UnmarshalJSON(data []byte) (err error) {
	*p, err = tasks.ParseParams(data)
	return err
}

func (parameters) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Type: huma.TypeObject} }

type runAndWait struct {
	Numbered
	Waiting
}

func (s *server) runRoutes() {
	route(s, post(v1+"/tasks/{name}/runs", "Start task").mayTake(startRequest{}).status(http.StatusAccepted).or(http.StatusOK), s.start)
	route(s, get(v1+"/runs", "List runs"), func(c *call, in *struct {
		Paging
		Task   string `query:"task"`
		Status string `query:"status"`
	}) (store.List[tasks.Run], error) {
		return s.Tasks.ListRuns(c.who, tasks.Filter{Task: in.Task, Status: tasks.Status(in.Status)}, in.page())
	})
	route(s, get(v1+"/runs/{id}", "Get run"), s.onRun(func(c *call, id uint64) (tasks.Run, error) {
		return s.Tasks.GetRun(c.who, id)
	}))
	route(s, post(v1+"/runs/{id}/stop", "Stop run").status(http.StatusAccepted).or(http.StatusOK), s.onRun(func(c *call, id uint64) (tasks.Run, error) {
		return s.Tasks.Stop(c.ctx, c.who, id)
	}))
	route(s, post(v1+"/runs/{id}/rerun", "Rerun from the failed step").status(http.StatusAccepted).or(http.StatusOK), s.onRun(func(c *call, id uint64) (tasks.Run, error) {
		return c.locate(s.Tasks.Rerun(c.ctx, c.who, id))
	}))
	stream(s, get(v1+"/runs/{id}/log", "Read output").gives(textType, anyText), s.log)
}

func (s *server) start(c *call, in *struct {
	Named
	Waiting
	Key string `header:"Idempotency-Key" doc:"For a day, the same key gives the same run"`
}) (tasks.Run, error) {
	var body startRequest
	if err := c.decode(maxBody, &body); err != nil {
		return tasks.Run{}, err
	}
	r := tasks.Request{Task: in.Name, Params: body.Params, FromStep: body.FromStep, Key: in.Key}
	return s.awaiting(c, in.Waiting, func() (tasks.Run, error) { return c.locate(s.Tasks.Start(c.ctx, c.who, r)) })
}

// locate tells the caller where a new run is.
func (c *call) locate(run tasks.Run, err error) (tasks.Run, error) {
	if err == nil {
		c.w.Header().Set("Location", c.base+v1+"/runs/"+strconv.FormatUint(run.ID, 10))
	}
	return run, err
}

func (s *server) onRun(act func(c *call, id uint64) (tasks.Run, error)) func(*call, *runAndWait) (tasks.Run, error) {
	return func(c *call, in *runAndWait) (tasks.Run, error) {
		id, err := in.number("run")
		if err != nil {
			return tasks.Run{}, err
		}
		return s.awaiting(c, in.Waiting, func() (tasks.Run, error) { return act(c, id) })
	}
}

// awaiting acts, and then waits as long as was asked for the run to end. It
// reads the wait first, so that a request which is refused has started nothing.
func (s *server) awaiting(c *call, w Waiting, act func() (tasks.Run, error)) (tasks.Run, error) {
	if w.Wait == "" {
		return act()
	}
	var patience definition.Duration
	if patience.ParseShort(w.Wait) != nil {
		return tasks.Run{}, fault.Invalid.Errorf("wait is a number and a unit, such as 30s or 5m")
	}
	run, err := act()
	if err != nil {
		return run, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, time.Duration(patience))
	defer cancel()
	// The act stands even if the wait fails, so its run is still the answer.
	if latest, err := s.Tasks.Wait(ctx, c.who, run.ID); err == nil {
		run = latest
	}
	if run.Status.Ended() {
		c.status = http.StatusOK
	}
	return run, nil
}

func (s *server) log(c *call, in *struct {
	Numbered
	Follow bool `query:"follow" doc:"Go on until the run ends"`
}) error {
	id, err := in.number("run")
	if err != nil {
		return err
	}
	if _, err := s.Tasks.GetRun(c.who, id); err != nil {
		return err
	}
	c.begin(textType)
	if _, err := c.Write(nil); err != nil { // a queued run has no output yet, but the caller hears at once
		return err
	}
	return s.Tasks.Log(c.ctx, c.who, id, c, in.Follow)
}
