// Package exec carries out exec steps.
package exec

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/grants"
	"github.com/executive-sql/executive/internal/process"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// Runner runs commands on the daemon's host.
type Runner struct {
	secrets *secret.Keeper
	baseEnv []string
}

// New returns the runner.
func New(secrets *secret.Keeper) *Runner {
	return &Runner{secrets: secrets, baseEnv: process.BaseEnv()}
}

// Check checks an exec step.
func (r *Runner) Check(c *definition.Check, spec *step.Spec, _ []string) {
	grants.Need(c.At("exec"), grants.Rights.Account, spec.RunAs)
	if command := spec.Exec; (strings.TrimSpace(command.Shell) == "") == (len(command.Argv) == 0) {
		c.At("exec").Errorf("expected a line for the shell, or a list of a program and its arguments")
	}
	if definition.OneOf(c.At("shell"), &spec.Shell, process.Interpreters...); spec.Shell != "" && len(spec.Exec.Argv) > 0 {
		c.At("shell").Errorf("a list of arguments goes through no shell")
	}
	if spec.Dir != "" {
		c.At("dir").AllowFile(spec.Dir)
	}
	for name := range spec.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			c.At("env", name).Errorf("this cannot name an environment variable")
		}
	}
	// Whoever may run commands as the account can read its secrets anyway, and no one else must keep them.
	var address string
	if spec.RunAs != "" {
		address = spec.RunAs + "\x00" + spec.Worker
	}
	spec.Env.Check(c.At("env"), address)
}

// Run runs the command. Its standard output is its value.
func (r *Runner) Run(ctx context.Context, call step.Call, output io.Writer) (string, error) {
	env, err := r.environment(call)
	if err != nil {
		return "", err
	}
	command := process.Command{
		Shell: call.Spec.Exec.Shell, Argv: call.Spec.Exec.Argv, Dir: call.Spec.Dir, Account: call.Spec.RunAs, Env: env, Tag: call.Tag, Output: output,
		Interpreter: call.Spec.Shell,
	}
	var value step.Value
	if call.WantValue {
		command.Stdout = &value
	}
	result, err := process.Run(ctx, command)
	if result.LeftBehind > 0 {
		fmt.Fprintf(output, "Ended %d background processes that outlived the command\n", result.LeftBehind)
	}
	return value.String(), err
}

func (r *Runner) environment(call step.Call) ([]string, error) {
	own, err := call.Spec.Env.Reveal(r.secrets)
	if err != nil {
		return nil, err
	}
	env := append(make([]string, 0, len(r.baseEnv)+8), r.baseEnv...)
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	env = append(env, process.ParamEnv(call.Params)...)
	return append(env,
		"EXECUTIVE_TASK="+call.TaskName,
		"EXECUTIVE_STEP="+call.Step,
		"EXECUTIVE_RUN_ID="+strconv.FormatUint(call.Run, 10),
		"EXECUTIVE_ATTEMPT="+strconv.Itoa(call.Attempt),
		"EXECUTIVE_SCHEDULED_AT="+call.ScheduledAt.Format(time.RFC3339),
	), nil
}
