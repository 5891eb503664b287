package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/backup"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/tasks"
)

// A stored folder is packed as a backup, beside what the API said of it when it was made.
func storedFolder(format int) (packed, replies string) {
	name := fmt.Sprintf("testdata/format-%d", format)
	return name + ".tar.gz", name + ".json"
}

var questions = []string{
	"/servers", "/channels", "/operators", "/calendars", "/tasks", "/alerts", "/runs", "/runs/1/log", "/events",
	"/incidents", "/silences", "/pauses", "/notifications", "/tokens", "/users", "/audit",
	"SELECT id, amount, day, note FROM large ORDER BY id",
}

// answers opens a stored folder and asks it the questions. Nothing runs, so nothing in it grows too old.
func answers(t *testing.T, packed string, questions []string) (datadir.Dir, map[string]any) {
	t.Helper()
	file, err := os.Open(packed)
	bintest.Must(t, err)
	defer file.Close()
	dir := datadir.Dir(t.TempDir())
	_, err = backup.Unpack(t.Context(), file, dir)
	bintest.Must(t, err)
	a, err := app.Open(t.Context(), app.Config{Dir: dir})
	bintest.Must(t, err)
	defer a.Close()
	_, err = a.DB.Check()
	bintest.Must(t, err)
	token, err := os.ReadFile(dir.AdminToken())
	bintest.Must(t, err)

	all := map[string]any{}
	for _, question := range questions {
		request := httptest.NewRequest("POST", "/api/v1/query", strings.NewReader(asJSON(map[string]string{"sql": question})))
		if question[0] == '/' {
			request = httptest.NewRequest("GET", "/api/v1"+question, nil)
		}
		request.Header.Set("Authorization", "Bearer "+string(token))
		reply := httptest.NewRecorder()
		if a.Mux.ServeHTTP(reply, request); reply.Code != http.StatusOK {
			t.Errorf("%s: %s", question, reply.Body)
		}
		var answer any = reply.Body.String()
		_ = json.Unmarshal(reply.Body.Bytes(), &answer) // output stays text
		all[question] = answer
	}
	return dir, all
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// lost names the first part of was that now lacks. A later release may say more.
func lost(was, now any, at string) string {
	switch was := was.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key := range was {
			if part := lost(was[key], now[key], at+" "+key); part != "" {
				return part
			}
		}
		return ""
	case []any:
		if now, _ := now.([]any); len(now) == len(was) {
			for i := range was {
				if part := lost(was[i], now[i], fmt.Sprint(at, " ", i)); part != "" {
					return part
				}
			}
			return ""
		}
	}
	if reflect.DeepEqual(was, now) {
		return ""
	}
	return fmt.Sprintf("%s was %s, and is %s", at, asJSON(was), asJSON(now))
}

func TestFolderOfEachFormatOpensWhole(t *testing.T) {
	if os.Getenv("EXECUTIVE_TEST_STORE_FOLDER") != "" {
		storeFolder(t)
	}
	t.Parallel()
	for format := 1; format <= app.Format(); format++ {
		packed, replies := storedFolder(format)
		text, err := os.ReadFile(replies)
		bintest.Must(t, err)
		var was map[string]any
		bintest.Must(t, json.Unmarshal(text, &was))
		dir, now := answers(t, packed, slices.DeleteFunc(slices.Clone(questions), func(q string) bool { return was[q] == nil }))
		if part := lost(was, now, ""); part != "" {
			t.Errorf("format %d:%s\nAdd a migration or, if no release has this format, run: make stored-folder", format, part)
		}
		// Its messages are all sent, and with Manual no schedule or check reaches for its servers.
		d := apptest.StartWith(t, app.Config{Dir: dir, Manual: true})
		if run := d.RunTask("nightly", nil); run.Status != tasks.Succeeded {
			t.Errorf("format %d: with its secret, view and procedure: %s", format, run.Error)
		}
	}
}

// storeFolder makes the folder of the present format, with some of everything in it.
func storeFolder(t *testing.T) {
	smtp := notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	d := bintest.Start(t)
	d.Output("sql", "-q", `
CREATE TABLE ledger (id int IDENTITY PRIMARY KEY, amount decimal(12,2), day date, note nvarchar(20))
INSERT INTO ledger VALUES (10.25, '2027-03-01', N'東京'), (0.5, NULL, NULL)
GO
CREATE VIEW large AS SELECT * FROM ledger WHERE amount > 1
GO
CREATE PROCEDURE total AS SELECT SUM(amount) FROM large`)
	d.Apply(`
servers: {sales: {url: "postgres://app:stored-password@127.0.0.1:1/sales"}}
channels: {mail: %s}
operators: {dba: {email: dba@example.com, failsafe: true}}
calendars: {office: {holidays: [2027-12-24]}}
tasks:
  nightly:
    schedules: "0 2 29 2 *"
    timezone: Europe/Berlin
    params: {region: EU}
    steps:
      - {name: total, sql: EXEC total, output: total}
      - {name: secret, exec: 'echo "$EXECUTIVE_PARAM_TOTAL"; test "$API_TOKEN" = "open"" sesame"', env: {API_TOKEN: open sesame}}
  broken: {steps: {exec: echo no; exit 3, retries: 1}}
  waiting: {steps: {sql: PRINT 1}}
alerts: {large: {match: {number: 50001}, notify: dba}}
`, smtp.Channel())
	d.Output("key", "rotate")
	d.Output("token", "create", "ci", "--role", "operator")
	d.RunTask("nightly")
	d.RunTask("broken")
	d.Output("event", "raise", "--number", "50001", "A large order")
	d.Output("pause", "--task", "waiting", "--until", "9000-01-01T00:00:00Z")
	d.StartTask("waiting")
	bintest.Eventually(t, "both mails are sent", func() bool { return len(bintest.All[any](d, "/notifications?state=sent")) == 2 })

	packed, replies := storedFolder(app.Format())
	bintest.Must(t, os.MkdirAll("testdata", 0o755))
	d.Output("backup", packed)
	_, all := answers(t, packed, questions)
	text, err := json.MarshalIndent(all, "", " ")
	bintest.Must(t, err)
	bintest.Must(t, os.WriteFile(replies, append(text, '\n'), 0o644))
}
