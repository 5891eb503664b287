// Package step is the contract between a run and the code that carries out one kind of step.
package step

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
)

// MaxValue is the longest value, in bytes, that a parameter may have.
const MaxValue = 64 << 10

// A Runner carries out one kind of step.
type Runner interface {
	// Check reports what is wrong with a step of its kind when it is applied.
	// params holds the names of the task's parameters.
	Check(c *definition.Check, spec *Spec, params []string)
	// Run makes one attempt, and returns only when the work has stopped. If
	// call.WantValue is set, it returns the value that the step produced.
	Run(ctx context.Context, call Call, output io.Writer) (value string, err error)
}

// An Interruption is the error of an attempt that was cut off. How far it got is unknown, so it is not retried.
type Interruption string

func (i Interruption) Error() string { return string(i) }

// Note writes a short line of the runner's own, such as a count of rows. If it
// is all that a step has to say, it is kept in the history and spares it a file.
func Note(output io.Writer, line string) {
	if notes, ok := output.(interface{ Note(line string) }); ok {
		notes.Note(line)
	} else {
		fmt.Fprintln(output, line)
	}
}

// A Call is one attempt at a step. It can be serialised.
type Call struct {
	Spec Spec `json:"spec"`

	Run      uint64 `json:"run"`
	TaskName string `json:"task"`
	Step     string `json:"step"`
	Attempt  int    `json:"attempt"`
	// Tag marks the run's processes and connections, so that they can be found after a crash.
	Tag         string            `json:"tag"`
	ScheduledAt time.Time         `json:"scheduled_at,omitzero"`
	Params      map[string]string `json:"params,omitempty"`
	WantValue   bool              `json:"want_value,omitempty"`
	// Author is whose rights the step has.
	Author auth.Principal `json:"author"`
	// Cause names the alerts that led to the run. Events and runs that the step causes carry it on.
	Cause []string `json:"cause,omitempty"`
}

// A Value collects the text that a step produces. It keeps just enough more than MaxValue to be seen as too long.
type Value struct {
	text []byte
	cut  bool
}

func (v *Value) Write(p []byte) (int, error) {
	room := MaxValue + len("\r\n") - len(v.text)
	v.text, v.cut = append(v.text, p[:min(len(p), room)]...), v.cut || len(p) > room
	return len(p), nil
}

// String returns the text without its final line breaks.
func (v *Value) String() string {
	if v.cut {
		return string(v.text)
	}
	return strings.TrimRight(string(v.text), "\r\n")
}
