package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/web"
)

func open(t *testing.T, c app.Config) *Demo {
	c.Listen, c.Drain = "127.0.0.1:0", time.Millisecond
	d, err := Open(t.Context(), c)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

// run returns once the daemon is ready. stop cuts off whatever is running.
func run(t *testing.T, a *app.App) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		if err := a.Run(ctx, func() { close(ready) }); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-ended }
	t.Cleanup(stop)
	select {
	case <-ready:
	case <-ended:
		t.FailNow()
	}
	return stop
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await checks a condition after each change to runs or messages.
func await(t *testing.T, d *Demo, what string, done func() bool) {
	t.Helper()
	runs, stop := d.Tasks.Watch()
	defer stop()
	messages, stop := d.DB.Watch(notify.Changes)
	defer stop()
	for timeout := time.After(time.Minute); !done(); {
		select {
		case <-runs:
		case <-messages:
		case <-timeout:
			list, _ := d.Tasks.ListRuns(auth.System, tasks.Filter{Status: tasks.Failed}, store.Page{})
			t.Fatalf("waited in vain for %s; failed runs: %+v", what, list.Items)
		}
	}
}

func firstRun(d *Demo, task string) (first tasks.Run) {
	if list, _ := d.Tasks.ListRuns(auth.System, tasks.Filter{Task: task}, store.Page{}); len(list.Items) > 0 {
		first = list.Items[len(list.Items)-1]
	}
	return first
}

func runTask(t *testing.T, d *Demo, task string, params map[string]string) {
	t.Helper()
	started, err := d.Tasks.Start(t.Context(), auth.System, tasks.Request{Task: task, Params: params})
	must(t, err)
	if ended, err := d.Tasks.Wait(t.Context(), auth.System, started.ID); ended.Status != tasks.Succeeded {
		t.Fatal(ended.Summary(), err)
	}
}

func TestTheStoryTellsItself(t *testing.T) {
	d := open(t, app.Config{})
	run(t, d.App)
	for _, want := range []web.Mail{
		{To: "finance@example.com", Text: "Sales is $480 over budget"},
		{To: "finance@example.com", Text: "Engineering"},
		{To: "dba@example.com", Text: "postngs"},
	} {
		await(t, d, "mail about "+want.Text, func() bool {
			return slices.ContainsFunc(d.Inbox.Mails(), func(m web.Mail) bool {
				return m.To == want.To && strings.Contains(m.Subject+m.Text, want.Text)
			})
		})
	}
	await(t, d, "a success on the second attempt", func() bool {
		rates := firstRun(d, "fetch-rates")
		return rates.Status == tasks.Succeeded && rates.Steps[0].Attempts == 2
	})
	await(t, d, "two branches, of which one has ended", func() bool {
		steps := firstRun(d, "close-month").Steps
		return steps[1].Status == tasks.Running && steps[2].Status == tasks.Succeeded
	})
}

func TestARunCutOffBetweenItsCommitsPostsNothingTwice(t *testing.T) {
	d := open(t, app.Config{Manual: true})
	run(t, d.App)
	original, err := d.Catalog.Get(auth.System, "tasks", "post-reports")
	must(t, err)
	stalling := original.Spec.(tasks.Task)
	stalling.Steps[1].SQL = "WAITFOR DELAY '00:10:00'"
	_, err = d.Catalog.Put(t.Context(), auth.System, "tasks", "stalling", definition.JSON(stalling))
	must(t, err)
	cutOff, err := d.Tasks.Start(t.Context(), auth.System, tasks.Request{Task: "stalling"})
	must(t, err)
	await(t, d, "the first commit", func() bool {
		steps := firstRun(d, "stalling").Steps
		return len(steps) > 0 && steps[0].Status.Ended()
	})
	_, err = d.Tasks.Stop(t.Context(), auth.System, cutOff.ID)
	must(t, err)

	want := func(sql, rows string) {
		t.Helper()
		var document queryengine.Document
		must(t, d.SQL.Query(t.Context(), auth.System, sql, &document))
		if !strings.Contains(string(document.JSON()), `"rows":`+rows) {
			t.Errorf("%s gave %s, want %s", sql, document.JSON(), rows)
		}
	}
	const posted, queued = "SELECT COUNT(*), SUM(amount) FROM budget...postings", "SELECT COUNT(*) FROM expenses...reports WHERE status = 'queued'"
	want(posted, "[[6,8155]]")
	want(queued, "[[6]]")

	runTask(t, d, "submit-report", map[string]string{"department": "support", "amount": "45"})
	runTask(t, d, "post-reports", nil)
	want(posted, "[[7,8200]]")
	want(queued, "[[0]]")
}

func TestTheDemoLeavesFoldersAsItFoundThem(t *testing.T) {
	temporary, empty, used := filepath.Join(t.TempDir(), "a b#c"), t.TempDir(), t.TempDir()
	fresh := filepath.Join(t.TempDir(), "new")
	must(t, errors.Join(os.Mkdir(temporary, 0o700), os.WriteFile(datadir.Dir(used).Store(), []byte("real"), 0o600)))
	t.Setenv("TMPDIR", temporary)
	for folder, taken := range map[string]bool{"": false, used: false, empty: true, fresh: true} {
		d := open(t, app.Config{Dir: datadir.Dir(folder)})
		if (string(d.Dir) == folder) != taken {
			t.Errorf("given %q, it used %q", folder, d.Dir)
		}
		_, err := d.Servers.Test(t.Context(), auth.System, "budget")
		must(t, errors.Join(err, d.Close()))
	}
	for folder, files := range map[string]int{temporary: 0, empty: 0, used: 1, filepath.Dir(fresh): 0} {
		if left, err := os.ReadDir(folder); err != nil || len(left) != files {
			t.Errorf("%s holds %v, %v", folder, left, err)
		}
	}
}
