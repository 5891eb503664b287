package tasks

import (
	"iter"
	"slices"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
)

// After starts a task when another ends.
type After struct {
	Task string `json:"task,omitempty"`
	// On is success (the default), failure or completion.
	On string `json:"on,omitempty"`
}

// ParseShort reads the other task's name.
func (a *After) ParseShort(text string) error { a.Task = text; return nil }

// Short returns the other task's name, if nothing else is set.
func (a After) Short() (string, bool) { return a.Task, a.On == "" }

func (a After) names(task string) bool { return store.Fold(a.Task) == store.Fold(task) }

// follows reports whether a run that has ended sets the trigger off. One that was stopped never does.
func (a After) follows(run *Run) bool {
	switch {
	case !a.names(run.Task):
		return false
	case run.Status == Succeeded:
		return a.On != "failure"
	}
	return run.Status.IsFailure() && (a.On == "failure" || a.On == "completion")
}

func followersOf(tx *store.Tx, name string) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for noun, user := range definition.Users(tx, Definitions.Noun(), name) {
			if noun != Definitions.Noun() {
				continue
			}
			task, ok := Definitions.Lookup(tx, user)
			if ok && slices.ContainsFunc(task.Spec.After, func(a After) bool { return a.names(name) }) && !yield(&task) {
				return
			}
		}
	}
}

func (s *Service) startFollowers(tx *store.Tx, ended *Run) {
	if s.Manual {
		return
	}
	for task := range followersOf(tx, ended.Task) {
		if task.Spec.IsEnabled() && slices.ContainsFunc(task.Spec.After, func(a After) bool { return a.follows(ended) }) {
			s.submit(tx, task, loadState(tx, task.ID), &Run{Trigger: ByTask, StartedBy: ended.Task, Cause: ended.Cause})
		}
	}
}
