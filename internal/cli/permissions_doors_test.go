package cli

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/testdb"
)

var need = bintest.Must

// A world is a daemon with one thing of each sort, for the table's lines to name.
type world struct {
	*apptest.Daemon
	folder, tomorrow string
	hooked           bool
	callers          map[string]string // each one's token
}

const worldPassword = "a long password"

func newWorld(t *testing.T) *world {
	w := &world{folder: filepath.ToSlash(t.TempDir()), tomorrow: time.Now().Add(24 * time.Hour).UTC().Format(time.RFC3339)}
	w.Daemon = apptest.StartWith(t, app.Config{Dir: datadir.Dir(filepath.Join(t.TempDir(), "data")), Listen: "127.0.0.1:0", TDS: app.TDSConfig{Listen: "127.0.0.1:0"}})
	db := testdb.SQLite(t)
	testdb.Exec(t, db, "CREATE TABLE t (n integer PRIMARY KEY)")
	need(t, os.WriteFile(w.folder+"/t.csv", []byte("n\n1\n"), 0o600))
	w.Apply(fmt.Sprintf(`
servers: {db: {url: %[1]q}, closed: {url: %[1]q}, reports: {url: %[1]q}}
grants: {g: {servers: closed}, reports: {roles: viewer, read: reports}}
channels: {mail: %s}
operators: {dba: {email: dba@example.com, failsafe: true}}
alerts: {a: {match: {number: 50001}, notify: dba}}
tasks: {t: {steps: {name: s, sql: PRINT 1}}, other: {steps: {sql: PRINT 1}}}`, db, notifytest.NewSMTP(t, notifytest.SMTPOptions{}).Channel()))
	w.RunTask("other", nil)
	_, err := w.Events.Raise(t.Context(), auth.System, eventlog.Event{Number: 50001})
	need(t, err)

	w.callers = map[string]string{"stranger": auth.NewTokenText()}
	for _, name := range []string{"limited", "viewer", "operator", "editor", "admin"} {
		request := auth.TokenRequest{Name: name, Tasks: []string{"t"}}
		if name != "limited" {
			_, err := w.Auth.CreateUser(t.Context(), auth.System, auth.NewUser{Name: name, Role: auth.Role(name), Password: worldPassword})
			need(t, err)
			request = auth.TokenRequest{Name: "own", User: name}
		}
		issued, err := w.Auth.IssueToken(t.Context(), auth.System, request)
		need(t, err)
		w.callers[name] = issued.Text
	}
	if got := w.caller(t, "admin").query("CREATE TABLE kept (n int)\nGO\nCREATE VIEW shown AS SELECT 1 AS n"); strings.Contains(got.said, "detail") {
		t.Fatal(got.said)
	}
	return w
}

// An outcome tells a refusal for want of rights from any other answer, even an error.
type outcome struct {
	refused, broken bool
	said            string
}

var refusal = regexp.MustCompile(`role is needed to|is needed to .*, and .* has neither|may not .*: it may only start|the token is not valid|token cannot create another`)

func saying(text string) outcome {
	return outcome{refusal.MatchString(text), strings.Contains(strings.ToLower(text), "internal error"), text}
}

// A caller is one role, signed in at every door that lets it.
type caller struct {
	*world
	t           *testing.T
	name, token string
	browser     *http.Client
	tds         map[string]*sql.DB
}

func (w *world) caller(t *testing.T, name string) *caller {
	jar, _ := cookiejar.New(nil)
	c := &caller{w, t, name, w.callers[name], &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, map[string]*sql.DB{}}
	secrets := map[string]string{"TDS with a token": c.token}
	if _, err := auth.ParseRole(name); err == nil {
		secrets["TDS with a password"] = worldPassword
		c.web("POST /sign-in user=" + name + "&password=" + worldPassword + "&token=" + worldPassword)
	}
	for door, secret := range secrets {
		pool, err := sql.Open("sqlserver", (&url.URL{Scheme: "sqlserver", User: url.UserPassword(name, secret), Host: w.TDSAddress()}).String())
		need(t, err)
		t.Cleanup(func() { _ = pool.Close() })
		c.tds[door] = pool
	}
	return c
}

// doors returns the ways to try a line of the table. SQL has many.
func (c *caller) doors(kind string) map[string]func(string) outcome {
	doors := map[string]map[string]func(string) outcome{
		"api": {"REST": c.rest}, "web": {"dashboard": c.web}, "cli": {"the command line": c.command}, "hook": nil,
		"sql": {"REST": c.query, "dashboard": c.console, "the command line": func(text string) outcome { return c.run("", "sql", "-q", text) }},
	}
	for name, pool := range c.tds {
		doors["sql"][name] = func(text string) outcome { return overTDS(pool, text) }
	}
	if auth.Role(c.name).Includes(auth.Editor) {
		doors["sql"]["a step"] = c.step
	}
	if _, known := doors[kind]; !known {
		c.t.Fatalf("no door %q", kind)
	}
	return doors[kind]
}

func parseRequest(text string) (method, target, body string) {
	method, text, _ = strings.Cut(text, " ")
	target, body, _ = strings.Cut(text, " ")
	return method, target, body
}

func apiPath(target string) string {
	if strings.HasPrefix(target, "/") {
		return target
	}
	return "/api/v1/" + target
}

func (c *caller) send(client *http.Client, method, path, body string, header http.Header) outcome {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, strings.NewReader(body))
	need(c.t, err)
	request.Header = header
	response, err := client.Do(request)
	need(c.t, err)
	defer response.Body.Close()
	var reply []byte
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		reply, _ = io.ReadAll(response.Body) // the status has said what matters
	}
	status := response.StatusCode
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden || strings.Contains(response.Header.Get("Location"), "sign-in?")
	return outcome{refused, status == http.StatusInternalServerError, string(reply)}
}

func (c *caller) rest(text string) outcome {
	method, target, body := parseRequest(text)
	header := http.Header{"Authorization": {"Bearer " + c.token}}
	if target == "copy" {
		header.Set("Content-Type", "multipart/form-data; boundary=b")
		body = "--b\r\nContent-Disposition: form-data; name=request\r\n\r\n" + body + "\r\n--b--\r\n"
	}
	got := c.send(bintest.Client, method, apiPath(target), body, header)
	// A stream has begun by the time that it is refused.
	got.refused = got.refused || (target == "copy" || target == "explain" || strings.HasPrefix(target, "query")) && saying(got.said).refused
	return got
}

func (c *caller) web(text string) outcome {
	method, target, body := parseRequest(text)
	form := url.Values{}
	for pair := range strings.SplitSeq(body, "&") {
		key, value, _ := strings.Cut(pair, "=")
		form.Add(key, value)
	}
	got := c.send(c.browser, method, target, form.Encode(), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
	// A form shows its refusal in place.
	got.refused = got.refused || method == http.MethodPost && saying(got.said).refused
	return got
}

func (c *caller) query(text string) outcome {
	body, _ := json.Marshal(map[string]string{"sql": text})
	return c.rest("POST query " + string(body))
}

func (c *caller) console(text string) outcome { return c.web("POST /do/query sql=" + text) }

func overTDS(pool *sql.DB, text string) outcome {
	_, err := pool.Exec(text)
	got := saying(fmt.Sprint(err))
	if failure, ok := errors.AsType[mssql.Error](err); ok && got.refused && failure.Number != 229 && failure.Number != 18456 {
		got.broken, got.said = true, fmt.Sprintf("error %d in place of 229: %s", failure.Number, got.said)
	}
	return got
}

// step has the caller write a task, which an administrator starts.
func (c *caller) step(text string) outcome {
	if put := c.rest(fmt.Sprintf(`PUT tasks/step {"steps": {"sql": %q}}`, text)); !strings.Contains(put.said, `"revision"`) {
		return outcome{broken: true, said: put.said}
	}
	return saying(c.RunTask("step", nil).Error)
}

var argument = regexp.MustCompile(`"[^"]*"|\S+`)

func (c *caller) command(text string) outcome {
	line, input, _ := strings.Cut(text, " <<< ")
	args := argument.FindAllString(line, -1)
	for i := range args {
		args[i] = strings.Trim(args[i], `"`)
	}
	return c.run(strings.ReplaceAll(input, `\n`, "\n"), args...)
}

func (c *caller) run(input string, args ...string) outcome {
	c.t.Setenv("EXECUTIVE_URL", c.URL)
	c.t.Setenv("EXECUTIVE_TOKEN", c.token)
	read, write, err := os.Pipe()
	need(c.t, err)
	defer read.Close()
	_, err = write.WriteString(input)
	need(c.t, errors.Join(err, write.Close()))
	defer func(own *os.File) { os.Stdin = own }(os.Stdin)
	os.Stdin = read

	var log, out strings.Builder
	program := &cli{ctx: c.t.Context(), hurry: context.Background(), out: &out, log: &log}
	root := program.root()
	root.SetArgs(append([]string{"--data", c.folder + "/no-data"}, args...))
	if program.report(root.ExecuteC()) == exitDone {
		return outcome{}
	}
	got := saying(log.String() + out.String())
	got.broken = got.broken || !program.began
	return got
}

// hooks returns the door of a server that may start the task t and send mail, and of one that may not.
func (w *world) hooks(t *testing.T) map[string]func(string) outcome {
	doors := map[string]func(string) outcome{}
	for name, rights := range map[string]string{"trusted-server": "{tasks: t, mail: true}", "plain-server": "{}"} {
		address := testdb.Postgres(t)
		w.Apply(fmt.Sprintf("servers: {%s: {url: %q, hooks: %s}}", name, address, rights))
		need(t, w.Servers.InstallHooks(t.Context(), auth.System, name))
		w.hooked = true
		doors[name] = func(text string) (got outcome) {
			// Requests are taken in order, so the second says that the first has been.
			since, err := store.Read(w.DB, func(tx *store.Tx) (uint64, error) { return eventlog.LastID(tx), nil })
			need(t, err)
			testdb.Exec(t, address, "CALL executive."+text)
			testdb.Exec(t, address, "CALL executive.raise_event(50099, 'taken')")
			bintest.Eventually(t, "the hook's request is taken", func() (taken bool) {
				list, err := w.Events.List(auth.System, eventlog.Filter{Source: eventlog.SourceHook, After: since}, store.Page{})
				need(t, err)
				for _, e := range list.Items {
					if taken = taken || e.Number == 50099; e.Number == eventlog.HookRefused {
						got = outcome{refused: true, said: e.Message}
					}
				}
				return taken
			})
			return got
		}
	}
	return doors
}
