package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

const awkward = `x'); DROP TABLE t; -- $(touch /tmp/pwned) "<b>`

func wantStatus(t *testing.T, d *apptest.Daemon, run tasks.Run, want tasks.Status, inLog ...string) {
	t.Helper()
	if run.Status != want {
		t.Errorf("%s, want %s\n%s", run.Summary(), want, d.Log(run.ID))
	}
	wantAll(t, "the log of "+run.Task, d.Log(run.ID), inLog...)
}

func TestValuesPassBetweenEveryKindOfStepAsData(t *testing.T) {
	t.Setenv("DAEMON_SECRET", "daemon-secret-text")
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "Bearer abcd" {
			http.Redirect(w, r, "/sign-in", http.StatusFound)
		}
		fmt.Fprintf(w, "%s %d", r.Method, len(body))
	}))
	defer echo.Close()
	smtp, lite := notifytest.NewSMTP(t, notifytest.SMTPOptions{}), testdb.SQLite(t)
	d := apptest.Start(t)
	d.Apply(fmt.Sprintf(`
servers: {lite: {url: %q}}
channels: {mail: %s}
tasks:
  chain:
    params: {text: ""}
    steps:
      - {exec: 'printf "%%s\n" "$EXECUTIVE_PARAM_TEXT"', output: a}
      - {server: lite, sql: "CREATE TABLE t (s text); INSERT INTO t VALUES (@a); SELECT s FROM t", output: b}
      - {if: "@b = @text", sql: "SELECT UPPER(s) FROM lite...t WHERE s = @b", output: c}
      - {if: "@b <> @text", exec: exit 1}
      - {http: {url: %[3]q, method: put, send_params: c, headers: {Authorization: Bearer abcd}}, output: reply}
      - {mail: {to: dba@example.com, subject: rows, query: SELECT s FROM t, attach: t.csv}, server: lite}
      - {mail: {to: dba@example.com, subject: nothing, query: SELECT 1 AS n WHERE 1 = 0}}
      - {exec: [env], env: {GIVEN: {env: DAEMON_SECRET}, MODE: fast}}
  redirected: {steps: {http: %[3]q}}
`, lite, smtp.Channel(), echo.URL))

	run := d.RunTask("chain", map[string]string{"text": awkward})
	wantStatus(t, d, run, tasks.Succeeded, "GIVEN=***", "MODE=fast", "EXECUTIVE_TASK=chain", "no mail is sent")
	if run.Params["c"] != strings.ToUpper(awkward) || !strings.HasPrefix(run.Params["reply"], "PUT ") {
		t.Errorf("values: %q", run.Params)
	}
	if log := d.Log(run.ID); strings.Contains(log, "DAEMON_SECRET") || strings.Contains(log, "daemon-secret-text") {
		t.Errorf("the daemon's environment reached the log:\n%s", log)
	}
	wantAll(t, "the attachment", string(smtp.Wait(t, 1)[0].Attachments["t.csv"]), "DROP TABLE")
	wantStatus(t, d, d.RunTask("redirected", nil), tasks.Failed, "302 Found")
}

func TestSQLStepsHaveACleanConnectionAndNoHiddenTransaction(t *testing.T) {
	t.Parallel()
	server := testdb.Own(t, testdb.KindPostgres, testdb.Options{})
	pg := server.Database(t)
	d := apptest.Start(t)
	d.Apply(fmt.Sprintf(`
servers: {pg: {url: %q, max_steps: 1}}
tasks:
  vacuum: {steps: {server: pg, sql: "CREATE TABLE t (n int); SET vacuum_cost_delay = 10; VACUUM;"}}
  forgetful:
    steps:
      - {server: pg, sql: "BEGIN; INSERT INTO t VALUES (1)", on_failure: next}
      - {name: look, server: pg, sql: "SELECT count(*), current_setting('vacuum_cost_delay'), current_setting('application_name') FROM t"}
  warns: {steps: {server: pg, sql: "DO $$ BEGIN RAISE WARNING 'low on space'; END $$; SELECT 1/0"}}
  long: {steps: {server: pg, sql: SELECT pg_sleep(600)}}
`, pg))
	wantStatus(t, d, d.RunTask("vacuum", nil), tasks.Succeeded)
	wantStatus(t, d, d.RunTask("forgetful", nil), tasks.Succeeded, "rolled back", "0\t0\tforgetful/look")
	wantStatus(t, d, d.RunTask("warns", nil), tasks.Failed, "low on space", "division by zero")
	events, err := d.Events.List(apptest.Admin, eventlog.Filter{Source: eventlog.SourceServer, Task: "warns"}, store.Page{})
	if err != nil || len(events.Items) != 2 || events.Items[0].Server != "pg" || events.Items[1].Severity != eventlog.Warning {
		t.Errorf("the server's events: %+v, %v", events.Items, err)
	}

	long, err := d.Tasks.Start(t.Context(), apptest.Admin, tasks.Request{Task: "long"})
	bintest.Must(t, err)
	bintest.Eventually(t, "the step is on the server", func() bool {
		return testdb.Value(t, pg, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1"
	})
	bintest.Must(t, server.Restart())
	wantStatus(t, d, d.Await(long.ID), tasks.Failed)
	wantStatus(t, d, d.RunTask("forgetful", nil), tasks.Succeeded)
}

func TestSQLStartsTasksAndReadsTheDaemonsState(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	d.Apply(`
tasks:
  worker: {steps: {sql: "EXEC xp_logevent 50123, 'from the worker', informational"}}
  boss: {steps: {sql: "sp_runtask 'Worker'"}}
  undone: {steps: {sql: "BEGIN TRAN EXEC sp_runtask 'worker' ROLLBACK"}}
  look:
    steps:
      - sql: |
          SELECT t.name, r.status, e.number, e.message
          FROM executive.tasks t JOIN executive.runs r ON r.task = t.name JOIN executive.events e ON e.run = r.id
          WHERE e.source = 'engine'
          SELECT COUNT(*) AS messages FROM executive.notifications`)
	wantStatus(t, d, d.RunTask("undone", nil), tasks.Succeeded)
	wantStatus(t, d, d.RunTask("boss", nil), tasks.Succeeded)
	started, err := d.Tasks.ListRuns(apptest.Admin, tasks.Filter{Task: "worker"}, store.Page{})
	if err != nil || len(started.Items) != 1 {
		t.Fatalf("%+v, %v", started, err)
	}
	d.Await(started.Items[0].ID)
	wantStatus(t, d, d.RunTask("look", nil), tasks.Succeeded, "worker\tsucceeded\t50123\tfrom the worker", "messages\n0")
}

func TestControlOfTheHostNeedsAnAdministratorAndNeverReachesTheDataFolder(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t)
	editor := auth.Principal{Name: "ed", Role: auth.Editor}
	apply := func(p auth.Principal, document string) error {
		_, err := d.Catalog.Apply(t.Context(), p, []definition.File{{Data: []byte(document)}}, definition.Options{})
		return err
	}
	for _, document := range []string{
		"tasks: {t: {steps: {exec: id}}}", "tasks: {t: {steps: {http: 'http://127.0.0.1:1/'}}}",
		"tasks: {t: {on_file: /tmp/x, steps: {sql: SELECT 1}}}", "servers: {s: {url: 'sqlite:///tmp/x.db'}}",
	} {
		if err := apply(editor, document); err == nil || !strings.Contains(err.Error(), "admin role") {
			t.Errorf("an editor applied %s: %v", document, err)
		}
	}
	for _, document := range []string{
		"servers: {s: {url: 'sqlite://%s'}}", "servers: {s: {url: 'postgres://u@localhost/d', password: {file: %q}}}",
		"tasks: {t: {on_file: %q, steps: {sql: SELECT 1}}}",
	} {
		if err := apply(apptest.Admin, fmt.Sprintf(document, d.Dir.AdminToken())); err == nil || !strings.Contains(err.Error(), "data folder") {
			t.Errorf("applied %s: %v", document, err)
		}
	}
	bintest.Must(t, apply(editor, `tasks: {t: {steps: {sql: "SELECT * FROM OPENROWSET('SQLNCLI', 'Server=127.0.0.1,1;UID=u;PWD=p', 'SELECT 1') x"}}}`))
	wantStatus(t, d, d.RunTask("t", nil), tasks.Failed, "admin role")
}
