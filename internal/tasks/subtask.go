package tasks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// subtaskRunner carries out task steps.
type subtaskRunner struct{ s *Service }

func (subtaskRunner) Check(c *definition.Check, spec *step.Spec, _ []string) {
	c = c.At("task")
	c.Refer(Definitions.Noun(), spec.Task.Name)
	c.Later(func() {
		if other, ok := Definitions.Lookup(c.Tx, spec.Task.Name); ok {
			_, err := bindParams(&other, Request{Params: spec.Task.Params})
			c.At("params").Err(err)
		}
	})
}

// Run starts the other task, offering it this run's parameters. Its value is the other run's id.
func (r subtaskRunner) Run(ctx context.Context, call step.Call, out io.Writer) (string, error) {
	spec := call.Spec.Task
	waits := spec.Wait == nil || *spec.Wait
	request := Request{Task: spec.Name, Params: spec.Params, Offers: maps.Clone(call.Params), Trigger: ByTask, Cause: call.Cause}
	delete(request.Offers, runIDParam)
	if waits {
		request.parent = call.Run
	}
	child, err := r.s.Start(ctx, call.Author, request)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(out, "Started run %d of task %q\n", child.ID, child.Task)
	value := fmt.Sprint(child.ID)
	if !waits {
		return value, nil
	}
	if child.Status == Queued {
		defer r.s.lendSlot(ctx)()
	}
	if child, err = r.s.Wait(ctx, call.Author, child.ID); err == nil && !child.Status.Ended() {
		child, err = r.stopChild(call, child.ID)
	}
	if err == nil && child.Status != Succeeded {
		err = errors.New(child.Summary())
	}
	return value, err
}

func (r subtaskRunner) stopChild(call step.Call, id uint64) (Run, error) {
	err := r.s.DB.Persist(r.s.abandoned, func(tx *store.Tx) error {
		child, err := findRun(tx, id)
		if err != nil || child.Status.Ended() {
			return err
		}
		return r.s.stop(tx, &child, parentEnded(call.Run))
	})
	if err != nil {
		return Run{}, err
	}
	return r.s.Wait(r.s.abandoned, call.Author, id)
}

func parentEnded(id uint64) string { return fmt.Sprintf("run %d, which started it, ended", id) }

// startedBy returns the tasks that a run of this one leads to, by its steps or by their after.
func startedBy(tx *store.Tx, name string) (names []string) {
	task, _ := Definitions.Lookup(tx, name)
	for _, s := range task.Spec.Steps {
		if s.Task != nil {
			names = append(names, s.Task.Name)
		}
	}
	for follower := range followersOf(tx, name) {
		names = append(names, follower.Name)
	}
	return names
}

// A loopSearch looks for tasks that start themselves, and visits each task once for a whole document.
type loopSearch struct {
	chain []string
	// places holds, by folded name, a task's position in chain, or -1 once all that it leads to has been seen.
	places map[string]int
}

// from returns a loop that the named task leads to and that has not been returned before, or nil.
func (l *loopSearch) from(tx *store.Tx, name string) (loop []string) {
	folded := store.Fold(name)
	switch place, seen := l.places[folded]; {
	case seen && place < 0:
		return nil
	case seen:
		return append(slices.Clone(l.chain[place:]), name)
	case l.places == nil:
		l.places = map[string]int{}
	}
	l.places[folded], l.chain = len(l.chain), append(l.chain, name)
	for _, next := range startedBy(tx, name) {
		if loop = l.from(tx, next); loop != nil {
			break
		}
	}
	l.places[folded], l.chain = -1, l.chain[:len(l.chain)-1]
	return loop
}
