// Package copy carries out copy steps, and the copies that people ask for by hand.
package copy

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/grants"
	"github.com/executive-sql/executive/internal/pump"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/tasks/step"
	"github.com/executive-sql/executive/internal/tasks/step/sql"
)

// Runner runs copies.
type Runner struct {
	host  pump.Host
	reach func(step.Call, io.Writer) queryengine.SessionOptions
}

// New returns the runner. reach gives the servers that a call's author may use.
func New(host pump.Host, reach func(step.Call, io.Writer) queryengine.SessionOptions) *Runner {
	return &Runner{host: host, reach: reach}
}

// A privilege is something under a key that only an administrator may ask of the daemon.
type privilege struct{ key, action string }

const useFiles = "copy with files on the daemon's host"

func privileges(spec *copyspec.Copy) (needed []privilege) {
	from, to := spec.Ends()
	const useURL = "connect to a source that is not a defined server"
	for _, p := range []struct {
		privilege
		used bool
	}{
		{privilege{"from", useFiles}, from.IsFile()}, {privilege{"to", useFiles}, to.IsFile()}, {privilege{"rejects", useFiles}, spec.Rejects != ""},
		{privilege{"from", useURL}, from.URL != ""}, {privilege{"to", useURL}, to.URL != ""},
		{privilege{"pipe", "run commands on the daemon's host"}, spec.Pipe != ""},
	} {
		if p.used {
			needed = append(needed, p.privilege)
		}
	}
	return needed
}

// Check checks a copy step, and moves the passwords out of its URLs.
func (r *Runner) Check(c *definition.Check, s *step.Spec, params []string) {
	c, spec := c.At("copy"), s.Copy
	for _, p := range privileges(spec) {
		if p.action != useFiles {
			c.At(p.key).Require(auth.Admin, p.action)
		}
	}
	if key, err := spec.Check(); err != nil {
		c.At(key).Err(err)
		return
	}
	r.checkEnd(c, "from", &spec.From, &spec.FromPassword, params)
	r.checkEnd(c, "to", &spec.To, &spec.ToPassword, params)
	checkPath(c.At("rejects"), copyspec.End{Path: spec.Rejects}, params)
	from, to := spec.Ends()
	if to.Server != "" {
		grants.Need(c.At("to"), grants.Rights.UseServer, to.Server)
	}
	if from.Server != "" && spec.Query != "" {
		grants.Need(c.At("query"), grants.Rights.UseServer, from.Server)
	}
	if spec.From == "" {
		sql.CheckSyntax(c.At("query"), spec.Query)
	}
}

func (r *Runner) checkEnd(c *definition.Check, key string, text *string, password *secret.Value, params []string) {
	end, inURL := copyspec.ParseEnd(*text).CutPassword()
	switch {
	case end.Server != "":
		c.At(key).Refer("server", end.Server)
		grants.Need(c.At(key), grants.Rights.ReadServer, end.Server)
	case end.URL != "":
		if inURL != "" && !password.IsZero() {
			c.At(key + "_password").Errorf("the URL has a password too; keep one of them")
		} else if inURL != "" {
			*text, *password = end.Text(), secret.Literal(inURL)
		}
		c.At(key).Err(r.host.Drivers.Check(r.host.Config(end.URL, "")))
		c.At(key+"_password").Secret(password, end.URL)
	default:
		checkPath(c.At(key), end, params)
	}
}

func checkPath(c *definition.Check, end copyspec.End, params []string) {
	switch name, isParam := end.Param(); {
	case isParam && !slices.Contains(params, name):
		c.Errorf("no parameter %q%s", name, fault.Suggest(name, slices.Values(params)))
	case isParam:
		grants.Need(c, grants.Rights.SomePath, name)
	case end.IsFile():
		grants.Need(c, grants.Rights.Path, end.Path)
		c.AllowFile(end.Path)
	}
}

// logPace is how often a step's log says how far it has come.
const logPace = 30 * time.Second

// Run copies. Its value is the number of rows written.
func (r *Runner) Run(ctx context.Context, call step.Call, output io.Writer) (string, error) {
	host, last := r.host, time.Now()
	host.Session, host.Log = r.reach(call, output), output
	host.MayUseFile = host.Session.Host.Guarded().MayUseFile
	host.Progress = func(p pump.Progress) {
		if time.Since(last) >= logPace {
			last = time.Now()
			fmt.Fprintf(output, "%s: %s\n", p.Table, p)
		}
	}
	reports, err := pump.Run(ctx, host, *call.Spec.Copy)
	var written int64
	var lines []string
	for _, report := range reports {
		written += report.Written
		lines = append(lines, report.String())
	}
	if len(lines) == 1 {
		step.Note(output, lines[0])
	} else if len(lines) > 1 {
		fmt.Fprintln(output, strings.Join(lines, "\n"))
	}
	return strconv.FormatInt(written, 10), err
}

// A Request is a copy that is no step of a task.
type Request struct {
	Spec   copyspec.Copy
	Params map[string]string
	// OwnFiles says that the paths are the caller's to use: the door has put them in a folder of its own.
	OwnFiles bool
	pump.Watcher
}

// Authorize refuses a request that is malformed, or beyond the principal's role.
func (r *Request) Authorize(p auth.Principal) error {
	if err := r.permit(p); err != nil {
		return err
	}
	if key, err := r.Spec.Check(); err != nil {
		return fault.Invalid.Errorf("%s: %w", key, err)
	}
	return nil
}

func (r *Request) permit(p auth.Principal) error {
	if err := p.Require(auth.Editor, "copy rows"); err != nil {
		return err
	}
	for _, needed := range privileges(&r.Spec) {
		if err := p.Require(auth.Admin, needed.action); err != nil && (needed.action != useFiles || !r.OwnFiles) {
			return err
		}
	}
	if !r.Spec.FromPassword.IsZero() || !r.Spec.ToPassword.IsZero() {
		return fault.Invalid.Errorf("outside a task, a password goes in its URL")
	}
	return nil
}

// Copy carries out a request.
func (r *Runner) Copy(ctx context.Context, p auth.Principal, request Request) ([]pump.Report, error) {
	if err := request.Authorize(p); err != nil {
		return nil, err
	}
	return pump.Run(ctx, r.hostFor(p, request), request.Spec)
}

// Preview reads the first rows of a request's source. The request needs no destination.
func (r *Runner) Preview(ctx context.Context, p auth.Principal, request Request, rows int) (pump.Sample, error) {
	if err := request.permit(p); err != nil {
		return pump.Sample{}, err
	}
	request.Log = io.Discard
	return pump.Preview(ctx, r.hostFor(p, request), request.Spec, rows)
}

func (r *Runner) hostFor(p auth.Principal, request Request) pump.Host {
	host := r.host
	host.Session, host.Watcher = r.reach(step.Call{Author: p, Params: request.Params}, request.Log), request.Watcher
	return host
}
