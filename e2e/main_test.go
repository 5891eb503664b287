package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestMain(m *testing.M) { bintest.Main(m) }

func wantAll(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func TestScheduledTaskJoinsTwoServersAndTheRightPeopleHearOfFailures(t *testing.T) {
	t.Parallel()
	sales, crm := testdb.Postgres(t), testdb.MySQL(t)
	testdb.Exec(t, sales, `
		CREATE TABLE orders (id int PRIMARY KEY, customer_id int, amount numeric(12,2));
		INSERT INTO orders VALUES (1, 1, 10.10), (2, 1, 20.25), (3, 2, 5.00), (4, 3, 1.01), (5, 9, 70000);
		CREATE TABLE totals (country varchar(2) PRIMARY KEY, total numeric(14,2));
		CREATE TABLE followups (note text)`)
	testdb.Exec(t, crm, `
		CREATE TABLE customers (id int PRIMARY KEY, country varchar(2));
		INSERT INTO customers VALUES (1, 'DE'), (2, 'FR'), (3, 'DE')`)
	smtp, slack, hook := notifytest.NewSMTP(t, notifytest.SMTPOptions{}), notifytest.NewSlack(t), notifytest.NewWebhook(t)

	d := bintest.Start(t)
	d.Apply(`
servers:
  sales: {url: %q}
  crm: {url: %q}
channels:
  mail: %s
  slack: {type: slack, token: xoxb-not-a-real-token, api_url: %q}
operators:
  dba: {email: dba@example.com, slack: "#db-alerts"}
  app: {webhook: {url: %q, secret: signing-secret}}
tasks:
  rollup:
    schedules: every 1s
    steps:
      - sql: |
          INSERT INTO sales..public.totals (country, total)
          SELECT c.country, SUM(o.amount)
          FROM sales..public.orders o JOIN crm...customers c ON c.id = o.customer_id
          WHERE c.country NOT IN (SELECT country FROM sales..public.totals)
          GROUP BY c.country
  Backup / FULL:
    steps: {name: dump, exec: "echo writing block 41; echo no space left >&2; exit 3", retries: 1}
    notify: {failure: [dba, app]}
  audit:
    params: {limit: 50000}
    steps:
      - sql: |
          DECLARE @n int
          SET @n = (SELECT COUNT(*) FROM OPENQUERY(sales, 'SELECT amount FROM orders') o WHERE o.amount > CAST(@limit AS int))
          IF @n > 0 RAISERROR('%%d large orders', 10, 1, @n) WITH LOG
  follow-up:
    params: {event_message: ""}
    steps: {server: sales, sql: INSERT INTO followups VALUES (@event_message)}
alerts:
  large-order: {match: {number: 50000, text: large orders}, run: follow-up}
`, sales, crm, smtp.Channel(), slack.URL, hook.URL)

	bintest.Eventually(t, "the rollup has run twice", func() bool {
		return len(bintest.All[tasks.Run](d, "/runs?task=rollup&status=succeeded")) >= 2
	})
	if got := testdb.Value(t, sales, "SELECT string_agg(country || ' ' || total, ', ' ORDER BY country) FROM totals"); got != "DE 31.36, FR 5.00" {
		t.Errorf("totals: %s", got)
	}

	if _, stderr, status := d.Command("task", "start", "backup / full", "--wait"); status != 1 {
		t.Errorf("a failed task exited with %d: %s", status, stderr)
	}
	failed := d.Runs("Backup / FULL")[0]
	story := []string{"Backup / FULL", "dump", "exit status 3", "writing block 41", "no space left", fmt.Sprintf("%s/runs/%d", d.URL, failed.ID)}
	wantAll(t, "the mail", smtp.Wait(t, 1)[0].Text, story...)
	wantAll(t, "the Slack message", slack.Wait(t, 1)[0].Text, story...)
	called := hook.Wait(t, 1)[0]
	wantAll(t, "the webhook", called.Body, story...)
	if called.Type != "run.failed" || !called.Signed([]byte("signing-secret")) || failed.Steps[0].Attempts != 2 {
		t.Errorf("webhook %+v for run %+v", called, failed)
	}

	var audit tasks.Run
	if status := d.Call("POST", "/tasks/audit/runs?wait=30s", `{"params": {"limit": 15}}`, &audit); status != http.StatusOK || audit.Status != tasks.Succeeded {
		t.Fatalf("status %d, run %+v", status, audit)
	}
	d.Await(d.Runs("follow-up")[0].ID)
	if got := testdb.Value(t, sales, "SELECT string_agg(note, '|') FROM followups"); got != "2 large orders" {
		t.Errorf("the alert's task wrote %q", got)
	}

	shown := d.Output("export") + d.Output("server", "list", "--json") + d.Log()
	d.Stop()
	bintest.Must(t, filepath.WalkDir(string(d.Dir), func(path string, entry fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		for _, secret := range []string{testdb.Password, "xoxb-not-a-real-token", "signing-secret"} {
			if bytes.Contains(content, []byte(secret)) || strings.Contains(shown, secret) {
				t.Errorf("%s can be read in %s, or in what the daemon shows", secret, path)
			}
		}
		return err
	}))
}

func TestKilledDaemonKeepsItsStateEndsItsWorkAndSendsWhatItOwed(t *testing.T) {
	t.Parallel()
	pg, my := testdb.Postgres(t), testdb.MySQL(t)
	testdb.Exec(t, pg, "CREATE TABLE late (n int)")
	smtp, marker := notifytest.NewSMTP(t, notifytest.SMTPOptions{}), newMarker()
	smtp.SetDown(true)
	d := bintest.Start(t)
	d.Apply(`
servers: {pg: {url: %q}, my: {url: %q}}
channels: {mail: %s}
operators: {dba: {email: dba@example.com, failsafe: true}}
tasks:
  broken: {steps: {exec: exit 1}}
  long:
    steps:
      - {name: script, exec: "echo begun; setsid sleep %[4]s & sleep %[4]s"}
      - {name: pg, needs: [], server: pg, sql: INSERT INTO late SELECT 1 FROM pg_sleep(600)}
      - {name: my, needs: [], server: my, sql: SELECT SLEEP(600)}
`, pg, my, smtp.Channel(), marker)
	working := func() string {
		return fmt.Sprint(marker.processes(t), " ",
			testdb.Value(t, pg, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"), " ",
			testdb.Value(t, my, "SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND info = 'SELECT SLEEP(600)'"))
	}
	broken, long := d.RunTask("broken"), d.StartTask("long")
	bintest.Eventually(t, "all branches are at work", func() bool { return working() == "2 1 1" })
	definitions := d.Output("export")
	if _, stderr, status := d.Command("serve", "--listen", "127.0.0.1:0"); status != 1 || !strings.Contains(stderr, "another daemon") {
		t.Errorf("a second daemon exited with %d: %s", status, stderr)
	}

	d.Kill()
	bintest.Eventually(t, "the commands have died with the daemon", func() bool { return marker.processes(t) == 0 })
	smtp.SetDown(false)
	d.Start()

	if left := working(); left != "0 0 0" || testdb.Value(t, pg, "SELECT count(*) FROM late") != "0" {
		t.Errorf("processes and sessions left: %s", left)
	}
	if after := d.Output("export"); after != definitions {
		t.Errorf("definitions changed:\n%s", after)
	}
	if got := []tasks.Status{d.Await(broken.ID).Status, d.Await(long.ID).Status}; !slices.Equal(got, []tasks.Status{tasks.Failed, tasks.Interrupted}) {
		t.Errorf("history: %v", got)
	}
	wantAll(t, "the cut-off run's log", d.Output("logs", fmt.Sprint(long.ID)), "begun")
	mails := smtp.Wait(t, 2)
	wantAll(t, "the mails", mails[0].Subject+mails[1].Subject, "broken", "long")

	again := d.StartTask("long")
	bintest.Eventually(t, "all branches are at work again", func() bool { return working() == "2 1 1" })
	d.Output("task", "stop", "long")
	if run := d.Await(again.ID); run.Status != tasks.Stopped {
		t.Errorf("the stopped run is %s", run.Status)
	}
	bintest.Eventually(t, "stopping has ended processes and queries", func() bool { return working() == "0 0 0" })
}
