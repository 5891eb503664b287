package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

// EXECUTIVE_TEST_KILLS sets how often the daemon is killed.
func TestNothingIsLostOrDoubledWhenTheDaemonIsKilledAtRandom(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("EXECUTIVE_TEST_KILLS"), "12"))
	bintest.Must(t, err)
	random := rand.New(rand.NewPCG(2027, uint64(kills)))
	pg, marker := testdb.Postgres(t), newMarker()
	testdb.Exec(t, pg, "CREATE TABLE effects (run bigint)")
	hook, smtp := notifytest.NewWebhook(t), notifytest.NewSMTP(t, notifytest.SMTPOptions{})

	d := bintest.Start(t)
	d.Apply(`
servers: {pg: {url: %q, hooks: {tasks: hooked}}}
channels: {mail: %s}
operators: {app: {webhook: %q, failsafe: true}}
tasks:
  asked: &write
    overlap: parallel
    keep: {runs: 1000000}
    params: {run_id: "", key: ""}
    steps:
      - {server: pg, sql: "INSERT INTO effects VALUES (@run_id)"}
      - {exec: "sleep 0.02"}
  hooked: {<<: *write, overlap: skip}
  ticking: {<<: *write, schedules: every 1s, overlap: skip}
  slow: {schedules: "* * * * * *", catch_up: 0, steps: {exec: "sleep %s & sleep 1.5; kill $!"}}
  report: {overlap: parallel, params: {run_id: ""}, steps: {mail: {to: dba@example.com, query: "SELECT 'report-' + @run_id AS about"}}}
`, pg, smtp.Channel(), hook.URL, marker)
	d.Output("server", "install-hooks", "pg")

	load, stopLoad := context.WithCancel(t.Context())
	defer stopLoad()
	var clients sync.WaitGroup
	var acknowledged sync.Map
	for client, task := range []string{"asked", "asked", "asked", "report"} {
		clients.Go(func() {
			for n := 0; load.Err() == nil; time.Sleep(30 * time.Millisecond) {
				var run tasks.Run
				key := fmt.Sprint(client, "-", n)
				if _, err := d.Try("POST", "/tasks/"+task+"/runs", "", &run, "Idempotency-Key", key); err == nil {
					acknowledged.Store(key, run.ID)
					n++
				}
			}
		})
	}
	requests, database := 0, testdb.Open(t, pg)
	clients.Go(func() {
		for ; load.Err() == nil; requests++ {
			if _, err := database.Exec(fmt.Sprintf(`CALL executive.start_task('hooked', '{"key": %d}')`, requests)); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(200 * time.Millisecond)
		}
	})

	for range kills {
		// The receivers are down, slow or busy for part of the time.
		mood := random.IntN(6)
		hook.SetDown(mood == 0)
		smtp.SetDown(mood == 1)
		hook.SetDelay(time.Duration(mood/5) * 50 * time.Millisecond)
		smtp.SetDelay(time.Duration(mood/5) * 50 * time.Millisecond)
		if mood == 2 {
			hook.Answer(2, http.StatusTooManyRequests, time.Second)
		}
		time.Sleep(time.Duration(random.IntN(900)) * time.Millisecond)
		d.Kill()
		if random.IntN(4) == 0 { // a kill during recovery, and a longer absence
			d.Launch()
			time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
			d.Kill()
			time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
		}
		d.Start()
	}
	stopLoad()
	clients.Wait()
	for _, faults := range []*notifytest.Faults{&hook.Faults, &smtp.Faults} {
		faults.SetDown(false)
		faults.SetDelay(0)
	}
	d.Output("task", "disable", "ticking")
	d.Output("task", "disable", "slow")
	bintest.Eventually(t, "every hook request has had its run", func() bool { return len(d.Runs("hooked")) >= requests && d.IsQuiet() })

	all := bintest.All[tasks.Run](d, "/runs")
	wantOneRunPerRequest(t, all, &acknowledged, requests)
	wantEachEffectOnce(t, all, testdb.Value(t, pg, "SELECT string_agg(run::text, ' ') FROM effects"))
	wantEverySecondOnce(t, d.Runs("ticking"))
	wantEverySecondOnce(t, d.Runs("slow"))
	if n := marker.processes(t); n > 0 {
		t.Errorf("%d processes are left", n)
	}
	bintest.Eventually(t, "the outbox is empty", func() bool {
		return len(bintest.All[notify.Notification](d, "/notifications?state=pending")) == 0
	})
	wantEveryMessageUnderOneID(t, all, hook.All(), smtp.All())

	counts := map[tasks.Status]int{}
	for _, run := range all {
		counts[run.Status]++
	}
	if t.Logf("%d kills: runs %v, %d webhooks, %d mails", kills, counts, len(hook.All()), len(smtp.All())); counts[tasks.Interrupted] == 0 || counts[tasks.Failed] > 0 {
		t.Error("the kills should interrupt some runs, and fail none")
	}
}

func wantOneRunPerRequest(t *testing.T, all []tasks.Run, acknowledged *sync.Map, hookRequests int) {
	byKey, hooked := map[string][]uint64{}, map[string]int{}
	for _, run := range all {
		if byKey[run.Key] = append(byKey[run.Key], run.ID); run.Task == "hooked" {
			hooked[run.Params["key"]]++
		}
	}
	acknowledged.Range(func(key, id any) bool {
		if got := byKey[key.(string)]; !slices.Equal(got, []uint64{id.(uint64)}) {
			t.Errorf("request %s was acknowledged as run %d, and has runs %v", key, id, got)
		}
		return true
	})
	for request := range hookRequests {
		if n := hooked[strconv.Itoa(request)]; n != 1 {
			t.Errorf("hook request %d has %d runs", request, n)
		}
	}
}

func wantEachEffectOnce(t *testing.T, all []tasks.Run, effects string) {
	rows := map[string]int{}
	for id := range strings.FieldsSeq(effects) {
		rows[id]++
	}
	for _, run := range all {
		id := fmt.Sprint(run.ID)
		wrote := run.Task != "slow" && run.Task != "report" && len(run.Steps) > 0 && run.Steps[0].Status == tasks.Succeeded
		if rows[id] > 1 || (wrote && rows[id] != 1) {
			t.Errorf("run %s, %s, wrote %d rows", id, run.Status, rows[id])
		}
		delete(rows, id)
	}
	if len(rows) > 0 {
		t.Errorf("rows from runs that are not in the history: %v", rows)
	}
}

func wantEverySecondOnce(t *testing.T, history []tasks.Run) {
	slices.Reverse(history)
	next := *history[0].ScheduledAt
	for _, run := range history {
		first, last := *run.ScheduledAt, *cmp.Or(run.LastScheduledAt, run.ScheduledAt)
		if times := int64(last.Sub(first)/time.Second) + 1; !first.Equal(next) || times != max(1, run.Count) {
			t.Errorf("%s: expected %s next, and found %d times from %s to %s", run.Task, next, run.Count, first, last)
		}
		next = last.Add(time.Second)
	}
}

func wantEveryMessageUnderOneID(t *testing.T, all []tasks.Run, hooks []notifytest.Hook, mails []notifytest.Mail) {
	ids := map[string][]string{}
	note := func(about, id string) {
		if !slices.Contains(ids[about], id) {
			ids[about] = append(ids[about], id)
		}
	}
	for _, h := range hooks {
		if strings.Contains(h.Data.Event.Message, "was interrupted") && h.Type != "run.recovered" {
			note("interrupted "+h.Data.Run, h.ID)
		}
	}
	for _, m := range mails {
		note(regexp.MustCompile(`report-\d+`).FindString(m.Text), m.ID)
	}
	for _, run := range all {
		about := fmt.Sprint("interrupted ", run.ID)
		if run.Status != tasks.Interrupted {
			about = fmt.Sprint("report-", run.ID)
		}
		if owed := run.Status == tasks.Interrupted || run.Task == "report"; owed && len(ids[about]) != 1 {
			t.Errorf("%s arrived under the ids %v", about, ids[about])
		}
	}
}
