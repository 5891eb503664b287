// Package process runs commands so that nothing they start outlives them:
// not when they finish, not when they are stopped, and not when this program
// is killed.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

// Command is a program to run. Its standard input is empty unless InFile is set.
type Command struct {
	// Shell is text for the system's shell. Give either it or Argv.
	Shell string
	// Interpreter, if set, is the one of Interpreters that Shell is for.
	Interpreter string
	// Argv is a program, sought on the PATH in Env, and its arguments.
	Argv []string
	// Dir is the working folder; empty means this program's.
	Dir string
	// Account, if set, is the operating-system account to run as. Its home is then the default Dir.
	Account string
	// Env is the whole environment, as NAME=value; the last of a name wins.
	// Nothing is inherited, so start from BaseEnv.
	Env []string
	// Tag lets EndTagged find the command's processes after a restart. Commands
	// may share one, but no other daemon on the machine may use it.
	Tag string
	// Output receives standard output and standard error, in the order written.
	Output io.Writer
	// Stdout, if set, also receives standard output alone. The two streams then
	// reach Output in the order in which they are read.
	Stdout io.Writer
	// InFile and OutFile, if set, are its standard input and output. Output then receives only standard error.
	InFile, OutFile *os.File
	// Grace is the time between asking processes to end and killing them; zero
	// means DefaultGrace.
	Grace time.Duration
}

// DefaultGrace is how long processes have to clean up when asked to end.
const DefaultGrace = 10 * time.Second

// linger lets a process such as the tee in `exec > >(tee log)` finish by itself.
const linger = 500 * time.Millisecond

// patience is how long a killed process may take to go. One that belongs to
// another user, or waits on a dead disk, never does.
const patience = 30 * time.Second

// Result is what is known of a command, whether or not it succeeded.
type Result struct {
	// ExitCode is -1 if the command did not start or was ended by a signal.
	ExitCode int
	// LeftBehind counts processes that outlived the finished command and were ended.
	LeftBehind int
}

// Run runs a command, and returns once all its processes are gone and all its
// output is written. The error is an *exec.ExitError if the command failed,
// and wraps the context's cause if it was stopped. A writer that fails does not
// disturb the command; its error is returned at the end.
func Run(ctx context.Context, c Command) (Result, error) {
	result := Result{ExitCode: -1}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	c, batchFile, err := c.interpreted()
	if batchFile != "" {
		defer os.Remove(batchFile)
	}
	if err != nil {
		return result, err
	}
	cmd, err := c.prepare()
	if err != nil {
		return result, err
	}
	running, streams, err := c.launch(ctx, cmd)
	if err != nil {
		return result, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		running.awaitExit()
	}()
	grace := cmp.Or(c.Grace, DefaultGrace)
	var stopped error
	select {
	case <-exited:
		result.LeftBehind, err = running.endLeftovers(grace)
	case <-ctx.Done():
		stopped, err = context.Cause(ctx), running.stop(grace)
	}
	if err != nil {
		// The command itself may be what would not end, so it is not waited for.
		go func() {
			<-exited
			_ = running.release()
		}()
		return result, errors.Join(stopped, err, streams.finish())
	}
	<-exited
	exitErr, writeErr := running.release(), streams.finish()
	result.ExitCode = cmd.ProcessState.ExitCode()
	return result, cmp.Or(stopped, exitErr, writeErr)
}

func (c Command) prepare() (*exec.Cmd, error) {
	// A nil environment would mean this program's own.
	cmd := &exec.Cmd{Dir: c.Dir, Env: append(make([]string, 0, len(c.Env)+1), c.Env...)}
	if c.Account != "" {
		if err := runAs(cmd, c.Account); err != nil {
			return nil, fmt.Errorf("run as account %q: %w", c.Account, err)
		}
	}
	switch {
	case (c.Shell == "") == (len(c.Argv) == 0):
		return nil, errors.New("a command needs either text for the shell or a list of arguments")
	case c.Shell != "":
		useShell(cmd, c.Shell)
		return cmd, nil
	}
	var err error
	cmd.Args = c.Argv
	cmd.Path, err = c.findProgram()
	return cmd, err
}

// launching limits how many commands are being started at once. Each start
// copies every open pipe, so a crowd of starts slows them all, and keeps
// finished commands from being cleared away.
var launching = make(chan struct{}, runtime.GOMAXPROCS(0))

func (c Command) launch(ctx context.Context, cmd *exec.Cmd) (*running, *streams, error) {
	select {
	case launching <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	// A start that hangs, on a dead network disk say, must not hold up the others.
	leave := sync.OnceFunc(func() { <-launching })
	defer time.AfterFunc(100*time.Millisecond, leave).Stop()
	defer leave()

	streams, err := connect(cmd, c.Output, c.Stdout)
	if err != nil {
		return nil, nil, err
	}
	if c.InFile != nil {
		cmd.Stdin = c.InFile
	}
	if c.OutFile != nil {
		cmd.Stdout = c.OutFile
	}
	running, err := start(cmd, c.Tag, streams)
	streams.started()
	if err != nil {
		return nil, nil, errors.Join(c.explain(err), streams.finish())
	}
	return running, streams, nil
}

func (c Command) searchPath() (path string) {
	for _, entry := range c.Env {
		if name, value, _ := strings.Cut(entry, "="); name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			path = value
		}
	}
	return path
}

// explain names the working folder when it is at fault: the system blames the program.
func (c Command) explain(err error) error {
	if c.Dir != "" {
		if _, dirErr := os.Stat(c.Dir + string(os.PathSeparator) + "."); dirErr != nil {
			return fmt.Errorf("working folder %s: %w", c.Dir, errors.Unwrap(dirErr))
		}
	}
	return fmt.Errorf("start the command: %w", err)
}

// BaseEnv returns the part of this program's environment that says where
// programs are, who the user is, and which language and zone are in use. It is
// a list of what may pass, since a secret can have any name.
func BaseEnv() []string {
	var env []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if passed[strings.ToUpper(name)] {
			env = append(env, entry)
		}
	}
	return env
}

// ParamEnv returns a task's parameters as environment variables.
func ParamEnv(params map[string]string) (env []string) {
	for name, value := range params {
		env = append(env, "EXECUTIVE_PARAM_"+strings.ToUpper(name)+"="+value)
	}
	return env
}

var passed = func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`
		PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE
		LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME SSL_CERT_FILE SSL_CERT_DIR
		SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP OS COMPUTERNAME USERNAME USERDOMAIN USERPROFILE
		HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432
		PSMODULEPATH NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE`) {
		names[name] = true
	}
	return names
}()
