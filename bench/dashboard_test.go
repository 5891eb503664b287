package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

const runsEach = 100

// BenchmarkDashboard serves each page from 10,000 tasks with 1M runs and as many events, while 150 tasks have failed
// and their messages cannot be delivered. It also opens the output of a step that has written 100 MB.
func BenchmarkDashboard(b *testing.B) {
	d, count := bintest.New(b), scaled(10_000)
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	defer refusing.Close()
	b.Logf("filling the store took %s", timed(func() { fillHistory(b, d, count, refusing.URL) })().Round(time.Second))
	d.Start()
	for i := range 150 {
		d.Command("task", "start", fmt.Sprint("broken-", i))
	}
	loud := strings.TrimSpace(d.Output("task", "start", "loud"))

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	read := func(answer *http.Response, err error) string {
		bintest.Must(b, err)
		defer answer.Body.Close()
		body, err := io.ReadAll(answer.Body)
		if err != nil || answer.StatusCode != http.StatusOK || answer.Request.URL.Path == "/sign-in" {
			b.Fatalf("%s: %s, %v", answer.Request.URL, answer.Status, err)
		}
		return string(body)
	}
	read(browser.PostForm(d.URL+"/sign-in", url.Values{"token": {d.Token}}))         //nolint:bodyclose // read closes it
	get := func(path string) string { return read(browser.Get(d.URL + "/" + path)) } //nolint:bodyclose // read closes it
	if output := get("runs/" + loud + "/output"); !strings.Contains(output, "the last line") {
		b.Fatalf("the output ends %q", output[max(0, len(output)-200):])
	}

	var slowest time.Duration
	for _, path := range []string{
		"", "tasks", "tasks?show=failed", "tasks?show=running", "tasks?search=task-0", "tasks?search=nothing", "tasks/task-00001", "tasks/task-00001?status=timed_out",
		"runs", "runs?status=failed", "runs/1", "runs/" + loud, "runs/" + loud + "/output",
		"events", "events?text=nothing", "events?task=task-00001", "events?run=1", "events/1", "incidents", "incidents?show=all", "incidents/1",
		"alerts", "operators", "channels", "deliveries", "deliveries?state=pending", "servers", "sql", "copy", "definitions", "edit/tasks?name=task-00001",
		"changes/tasks?name=task-00001", "audit", "audit?name=task-00001", "users", "tokens", "account", "system",
	} {
		b.Run(strings.NewReplacer("/", "-", loud, "loud").Replace("at/"+path), func(b *testing.B) {
			took := median(9, timed(func() { get(path) }))
			report(b, "ms", ms(took))
			slowest = max(slowest, took)
		})
	}
	b.Run("slowest", func(b *testing.B) { report(b, "ms", ms(slowest)) })
}

// fillHistory writes straight to the store, before the daemon starts.
func fillHistory(b *testing.B, d *bintest.Daemon, count int, hook string) {
	a, err := app.Open(b.Context(), app.Config{Dir: d.Dir, Manual: true})
	bintest.Must(b, err)
	document := fmt.Appendf(nil, `
operators: {dba: {webhook: %q}}
tasks:
  loud: {steps: [{exec: "yes 'a line of output, about as long as they come' | head -c %d; echo the last line"}]}
`, hook, scaled(100<<20))
	for i := range 150 {
		document = fmt.Appendf(document, "  broken-%d: {steps: [{sql: \"THROW 50001, 'no', 1\"}], notify: {failure: dba}}\n", i)
	}
	for i := range count {
		document = fmt.Appendf(document, "  task-%05d: {schedules: '%d %d * * *', steps: [{name: load, sql: PRINT 1}, {name: check, sql: PRINT 2}]}\n", i, i%60, i/60%24)
	}
	_, err = a.Catalog.Apply(b.Context(), auth.System, []definition.File{{Data: document}}, definition.Options{})
	bintest.Must(b, err)

	var batch []tasks.Run
	add := func(task, round int) {
		if batch = append(batch, pastRun(task, round)); len(batch) == count {
			bintest.Must(b, a.DB.Update(b.Context(), func(tx *store.Tx) error { return a.Tasks.AddPast(tx, batch) }))
			batch = batch[:0]
		}
	}
	// Older runs go in task by task, which is quick. The latest take turns, as real ones do.
	const older = runsEach - 10
	for i := range count * older {
		add(i/older, i%older)
	}
	for i := range count * (runsEach - older) {
		add(i%count, older+i/count)
	}
	bintest.Must(b, a.Close())
}

func pastRun(task, round int) tasks.Run {
	started := time.Now().Add(-time.Duration(runsEach-round) * 20 * time.Minute)
	finished := started.Add(time.Duration(1+(task+round)%90) * time.Second)
	run := tasks.Run{
		Task: fmt.Sprintf("task-%05d", task), Status: tasks.Succeeded, Trigger: tasks.BySchedule, ScheduledAt: &started, StartedAt: &started, FinishedAt: &finished,
	}
	for _, name := range []string{"load", "check"} {
		run.Steps = append(run.Steps, tasks.StepRun{Name: name, Status: tasks.Succeeded, Attempts: 1, StartedAt: &started, FinishedAt: &finished})
	}
	if (task+round)%50 == 0 {
		run.Status, run.FailedStep, run.Error = tasks.Failed, "check", "the server did not answer"
		run.Steps[1].Status, run.Steps[1].Error = tasks.Failed, run.Error
	}
	return run
}
