// Package sql carries out sql steps: on a server in its own dialect, or on the built-in engine.
package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// Host is what the runner needs of the daemon.
type Host interface {
	// Source returns the call's server.
	Source(ctx context.Context, call step.Call) (connector.Source, error)
	// TablesMayHaveChanged follows SQL on a server, which the engine has not seen.
	TablesMayHaveChanged()
	// Session opens a session of the engine with the rights of the call's author.
	Session(call step.Call, output io.Writer) *queryengine.Session
	// LogEvents records events as coming from the call's run.
	LogEvents(ctx context.Context, call step.Call, events ...eventlog.Event) error
}

// Runner runs SQL.
type Runner struct{ host Host }

// New returns the runner.
func New(host Host) *Runner { return &Runner{host: host} }

// Check checks the syntax of T-SQL for the engine. A server's own SQL is left to the server.
func (r *Runner) Check(c *definition.Check, spec *step.Spec, _ []string) {
	if spec.Server == "" {
		CheckSyntax(c.At("sql"), spec.SQL)
	}
}

// CheckSyntax reports T-SQL that the engine cannot read.
func CheckSyntax(c *definition.Check, text string) {
	if err := queryengine.Check(text); err != nil {
		c.Errorf("%v (with no server, this is T-SQL for the built-in engine)", err)
	}
}

// Run runs the step's SQL. Its value is the first column of the first row of its last result.
func (r *Runner) Run(ctx context.Context, call step.Call, output io.Writer) (string, error) {
	sink := &printer{out: output}
	err := r.Execute(ctx, call, call.Spec.SQL, sink, output)
	sink.flush()
	if err == nil && call.WantValue && !sink.hasResult {
		err = errors.New("the step has an output, and its SQL returned no result")
	}
	return sink.value, err
}

// Execute runs text where the call says, and gives what it produces to sink.
func (r *Runner) Execute(ctx context.Context, call step.Call, text string, sink connector.Sink, output io.Writer) error {
	if call.Spec.Server == "" {
		session := r.host.Session(call, output)
		err := session.Run(ctx, text, &asText{sink: sink})
		return cmp.Or(err, session.Close())
	}

	source, err := r.host.Source(ctx, call)
	if err != nil {
		return err
	}
	scripter, ok := source.(connector.Scripter)
	if !ok {
		return fmt.Errorf("server %q runs no SQL of its own; leave out the server, and read it by a four-part name", call.Spec.Server)
	}
	logged := &logging{Sink: sink}
	err = scripter.RunScript(ctx, connector.Script{
		Database: call.Spec.Database, Text: text, Params: call.Params,
		Label: connector.Label{Run: call.Tag, Task: call.TaskName, Step: call.Step},
	}, logged)
	r.host.TablesMayHaveChanged()
	if failure, ok := errors.AsType[*connector.Error](err); ok && ctx.Err() == nil {
		logged.add(failure.Message)
	}
	if len(logged.events) > 0 {
		if logErr := r.host.LogEvents(context.WithoutCancel(ctx), call, logged.events...); logErr != nil {
			fmt.Fprintf(output, "The server's messages are not in the event log: %v\n", logErr)
		}
	}
	return err
}

// maxLogged is how many of one attempt's messages become events. The output has them all.
const maxLogged = 100

// logging turns a server's warnings, and its messages with a user's own number, into events.
type logging struct {
	connector.Sink
	events []eventlog.Event
}

func (l *logging) Message(m connector.Message) {
	const adHocNumber = 50000
	if (m.Severity >= connector.SeverityWarning || m.Number > adHocNumber) && len(l.events) < maxLogged {
		l.add(m)
	}
	l.Sink.Message(m)
}

func (l *logging) add(m connector.Message) {
	if m.SQLState != "" {
		m.Text += " (SQLSTATE " + m.SQLState + ")"
	}
	l.events = append(l.events, eventlog.Event{Number: m.Number, Severity: m.Severity, Message: m.Text, Source: eventlog.SourceServer})
}
