// Package tasks keeps tasks, starts their runs exactly once, and carries the runs through their steps.
package tasks

import (
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/schedule"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// A Task is named steps, with what starts them and who hears of the outcome.
type Task struct {
	Description string `json:"description,omitempty"`
	// Category and Owner are labels for people and their queries. They give no rights.
	Category      string `json:"category,omitempty"`
	Owner         string `json:"owner,omitempty"`
	Enabled       *bool  `json:"enabled,omitempty"`
	StartDisabled bool   `json:"start_disabled,omitempty"`

	Schedules []schedule.Spec `json:"schedules,omitempty"`
	Timezone  string          `json:"timezone,omitempty"`
	After     []After         `json:"after,omitempty"`
	OnFile    []FileTrigger   `json:"on_file,omitempty"`

	Overlap  Overlap              `json:"overlap,omitempty"`
	CatchUp  *definition.Duration `json:"catch_up,omitempty"`
	Priority int                  `json:"priority,omitempty"`
	Timeout  definition.Duration  `json:"timeout,omitempty"`
	// RerunInterrupted says that a run which a crash or the loss of a worker cut off is safe to repeat.
	RerunInterrupted bool      `json:"rerun_interrupted,omitempty"`
	Keep             Retention `json:"keep,omitzero"`

	// Primary sets the key of that name on every step.
	Primary bool `json:"primary,omitempty"`

	Params map[string]string `json:"params,omitempty"`
	Steps  []Step            `json:"steps,omitempty"`
	// StartAt names the step at which a run begins, if not the first.
	StartAt string `json:"start_at,omitempty"`
	Notify  Notify `json:"notify,omitzero"`
}

// A Record is a stored task.
type Record = definition.Record[Task]

// The stored definitions that this package owns.
var (
	Definitions = definition.NewTable[Task]("task")
	Calendars   = definition.NewTable[schedule.Calendar]("calendar")
)

// IsEnabled reports whether schedules and triggers start the task.
func (t *Task) IsEnabled() bool { return t.Enabled == nil || *t.Enabled }

// Overlap says what a scheduled time does when it finds the task running.
type Overlap string

// The overlap policies. Skip is the default.
const (
	Skip     Overlap = "skip"
	Queue    Overlap = "queue"
	Parallel Overlap = "parallel"
	Replace  Overlap = "replace"
)

// Notify names the operators who hear of each outcome.
type Notify struct {
	Failure    []string `json:"failure,omitempty"`
	Success    []string `json:"success,omitempty"`
	Completion []string `json:"completion,omitempty"`
	Recovery   []string `json:"recovery,omitempty"`
	Late       []string `json:"late,omitempty"`
	// Delay is the least time between messages to people about a task that keeps failing.
	Delay *definition.Duration `json:"delay,omitempty"`
}

// A Step is one piece of a task's work, with its place in the flow.
type Step struct {
	Name string `json:"name,omitempty"`
	step.Spec

	// Servers and Group run the step on several servers, AtOnce at a time.
	Servers []string `json:"servers,omitempty"`
	Group   string   `json:"group,omitempty"`
	AtOnce  int      `json:"at_once,omitempty"`
	// EveryWorker runs the step on each worker with that label, AtOnce at a time.
	EveryWorker string `json:"every_worker,omitempty"`

	// Needs, if written, is all that the step waits for. Otherwise it waits for every step above it.
	Needs     *[]string `json:"needs,omitempty"`
	If        string    `json:"if,omitempty"`
	OnSuccess Action    `json:"on_success,omitempty"`
	OnFailure Action    `json:"on_failure,omitempty"`

	Retries       int                  `json:"retries,omitempty"`
	RetryDelay    *definition.Duration `json:"retry_delay,omitempty"`
	RetryBackoff  float64              `json:"retry_backoff,omitempty"`
	MaxRetryDelay *definition.Duration `json:"max_retry_delay,omitempty"`
	Timeout       definition.Duration  `json:"timeout,omitempty"`

	// Output names the parameter that takes the step's value.
	Output string `json:"output,omitempty"`
}

// An Action is what follows a step: next, succeed, fail or "goto NAME".
type Action string

// The actions other than goto.
const (
	Next    Action = "next"
	Succeed Action = "succeed"
	Fail    Action = "fail"
)

// Target returns the step that a goto names.
func (a Action) Target() (string, bool) { return strings.CutPrefix(string(a), "goto ") }

// stepIndex returns the position of the named step, or -1.
func (t *Task) stepIndex(name string) int {
	return slices.IndexFunc(t.Steps, func(s Step) bool { return strings.EqualFold(s.Name, name) })
}

func (t *Task) stepNames(yield func(string) bool) {
	for _, s := range t.Steps {
		if !yield(s.Name) {
			return
		}
	}
}

// isGroup reports whether the step runs on several servers.
func (s *Step) isGroup() bool { return len(s.Servers) > 0 || s.Group != "" }

// retryWait returns how long to wait after the given failed attempt, counted from 1.
func (s *Step) retryWait(attempt int) time.Duration {
	wait := s.RetryDelay.Or(0)
	longest := s.MaxRetryDelay.Or(max(wait, time.Hour))
	for ; attempt > 1 && wait < longest && s.RetryBackoff > 1; attempt-- {
		wait = time.Duration(min(float64(wait)*s.RetryBackoff, float64(longest)))
	}
	return min(wait, longest)
}
