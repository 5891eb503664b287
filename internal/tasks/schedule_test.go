package tasks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store/storetest"
	"github.com/executive-sql/executive/internal/tasks"
)

func task(keys string) string { return "tasks:\n  t: {" + keys + "}" }

func TestDueTimeRunsOnceHoweverOftenTheTimerWakesOrTheTaskIsApplied(t *testing.T) {
	document := task(`schedules: every 10s, steps: {sql: ok}`)
	inVirtualTime(t, document, func(t *testing.T, d *daemon) {
		for i := range 3 {
			time.Sleep(10 * time.Second) // wakes at the due instant, racing the timer
			d.apply(document)
			d.apply(task(fmt.Sprintf(`schedules: every 10s, description: v%d, steps: {sql: ok}`, i)))
		}
		time.Sleep(10 * time.Second)
		d.apply(task(`schedules: every 1h, steps: {sql: ok}`))
		d.wantHistory("t", "00:00:10 succeeded", "00:00:20 succeeded", "00:00:30 succeeded", "00:00:40 succeeded")
	})
}

func TestAfterDowntimeTheLatestTimeRunsAndTheRestAreOneMissedRow(t *testing.T) {
	inVirtualTime(t, `
tasks:
  hourly: {schedules: "0 * * * *", steps: {sql: ok}}
  often: {schedules: every 5s, steps: {sql: ok}}
  strict: {schedules: "0 * * * *", catch_up: 0, steps: {sql: ok}}
  nightly: {schedules: "0 2 * * *", steps: {sql: ok}}
  off: {schedules: "0 * * * *", enabled: false, steps: {sql: ok}}`, func(t *testing.T, d *daemon) {
		d.stayDownFor(5*time.Hour + time.Second)
		d.wantHistory("hourly", "01:00:00 missed×4", "05:00:00 succeeded")
		d.wantHistory("often", "00:00:05 missed×3599", "05:00:00 succeeded")
		d.wantHistory("strict", "01:00:00 missed×5")
		d.wantHistory("nightly", "02:00:00 missed×1")
		d.wantHistory("off")
		if n := len(d.reported(eventlog.RunMissed)); n != 4 {
			t.Errorf("%d reports of missed times, want 4", n)
		}
		d.check(d.SetEnabled(t.Context(), admin, "often", false))
		d.pass(time.Hour)
		d.wantHistory("strict", "01:00:00 missed×5", "06:00:00 succeeded")
	})
}

func TestFortnightlyScheduleKeepsItsWeeksOverRestarts(t *testing.T) {
	inVirtualTime(t, task(`schedules: {every: 2 weeks, days: [mon, tue], at: "09:00", start_date: 2000-01-03}, steps: {sql: ok}`), func(t *testing.T, d *daemon) {
		d.stayDownFor(9*time.Hour - time.Minute)
		for range 24 {
			d.pass(2 * time.Minute)
			d.stayDownFor(24*time.Hour - 2*time.Minute)
		}
		var days []int
		for _, run := range d.history("t") {
			days = append(days, run.ScheduledAt.Day())
		}
		if !slices.Equal(days, []int{3, 4, 17, 18}) {
			t.Errorf("ran on %v", days)
		}
	})
}

func TestOverlapPolicies(t *testing.T) {
	for policy, want := range map[string][]string{
		"skip":     {"00:01:00 succeeded", "00:02:00 skipped×2", "00:04:00 running"},
		"queue":    {"00:01:00 succeeded", "00:02:00 running", "00:03:00 queued", "00:04:00 queued"},
		"parallel": {"00:01:00 succeeded", "00:02:00 running", "00:03:00 running", "00:04:00 running"},
		"replace":  {"00:01:00 stopped", "00:02:00 stopped", "00:03:00 stopped", "00:04:00 running"},
	} {
		inVirtualTime(t, task(`schedules: every 1m, steps: {sql: sleep 150s}, overlap: `+policy), func(t *testing.T, d *daemon) {
			d.pass(4*time.Minute + time.Second)
			d.wantHistory("t", want...)
		})
	}
}

func TestRunThatBlocksDueTimesIsLateOnce(t *testing.T) {
	inVirtualTime(t, task(`schedules: every 10m, steps: {sql: sleep 3h}`), func(t *testing.T, d *daemon) {
		d.pass(70*time.Minute + time.Second)
		if len(d.reported(eventlog.RunLate)) != 0 {
			t.Error("late after only an hour")
		}
		d.pass(time.Hour)
		if entry, _ := d.Get(admin, "t"); len(d.reported(eventlog.RunLate)) != 1 || !entry.Standing.Late {
			t.Errorf("%d reports, standing %+v", len(d.reported(eventlog.RunLate)), entry.Standing)
		}
	})
	inVirtualTime(t, task(`schedules: every 5m, steps: {sql: sleep 2m}`), func(t *testing.T, d *daemon) {
		d.pass(9 * time.Minute)
		d.apply(task(`schedules: every 5m, steps: {sql: sleep 30m}`))
		d.pass(12 * time.Minute)
		if late := d.reported(eventlog.RunLate); len(late) != 1 || !strings.Contains(late[0].Event.Message, "10m0s and usually takes 2m0s") {
			t.Errorf("%+v", late)
		}
	})
}

func TestDisablingStopsSchedulesOnlyAndApplyingKeepsIt(t *testing.T) {
	document := task(`schedules: every 1m, start_disabled: true, steps: {sql: ok}`)
	inVirtualTime(t, document, func(t *testing.T, d *daemon) {
		d.pass(150 * time.Second)
		d.runTask("t")
		d.check(d.SetEnabled(t.Context(), admin, "t", true))
		d.apply(document)
		d.pass(time.Minute)
		d.check(d.SetEnabled(t.Context(), admin, "t", false))
		d.apply(task(`schedules: every 1m, steps: {sql: other}`))
		d.pass(time.Hour)
		d.wantHistory("t", "succeeded", "00:03:00 succeeded")
	})
}

func TestPauseSkipsDueTimesHoldsRequestsAndEndsByItself(t *testing.T) {
	for _, target := range []tasks.Target{{}, {Task: "T"}, {Server: "db"}} {
		inVirtualTime(t, "servers: {db: {}}\n"+task(`schedules: every 1m, steps: {server: db, sql: ok}`), func(t *testing.T, d *daemon) {
			_, err := d.Pause(t.Context(), admin, target, time.Now().Add(210*time.Second))
			d.check(err)
			d.request(tasks.Request{Task: "t"})
			d.pass(100 * time.Second)
			d.stayDownFor(100 * time.Second)
			d.wantHistory("t", "queued", "00:01:00 skipped×3")
			d.pass(time.Minute)
			d.wantHistory("t", "succeeded", "00:01:00 skipped×3", "00:04:00 succeeded")
			if _, err := d.Resume(t.Context(), admin, tasks.Target{Task: "t"}); !errors.Is(err, fault.NotFound) {
				t.Errorf("the pause is still there: %v", err)
			}
		})
	}
}

func TestCalendarChangeMovesTheNextRun(t *testing.T) {
	const scheduled = "\ntasks: {t: {schedules: {cron: 0 9 * * *, calendar: bank}, steps: {sql: ok}}}"
	inVirtualTime(t, "calendars: {bank: {}}"+scheduled, func(t *testing.T, d *daemon) {
		d.apply("calendars: {bank: {holidays: 2000-01-03}}")
		if entry, _ := d.Get(admin, "t"); entry.Standing.NextRun.Format(time.DateTime) != "2000-01-04 09:00:00" {
			t.Errorf("next run %v", entry.Standing.NextRun)
		}
	})
}

func TestTasksStartAtStartupWhenIdleAndAfterOthers(t *testing.T) {
	inVirtualTime(t, `
tasks:
  boot: {schedules: at startup, steps: {name: boot, sql: ok}}
  quiet: {schedules: when idle, steps: {name: quiet, sql: ok}}
  good: {after: boot, steps: {name: good, sql: fail no}}
  bad: {after: {task: boot, on: failure}, steps: {name: bad, sql: ok}}
  tidy: {after: {task: good, on: completion}, steps: {name: tidy, sql: ok}}`, func(t *testing.T, d *daemon) {
		d.pass(time.Hour)
		d.wantDid("")
		d.stayDownFor(time.Second)
		d.wantDid("boot good tidy")
		d.set(func() { d.idle = true })
		d.pass(9 * time.Minute)
		d.wantDid("")
		d.pass(time.Hour)
		d.wantDid("quiet")
	})
}

func TestFileStartsOneRunOnceItStopsGrowing(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "orders.csv")
	inVirtualTime(t, task(fmt.Sprintf(`on_file: %q, steps: {sql: show file}`, filepath.Join(folder, "*.csv"))), func(t *testing.T, d *daemon) {
		for size := range 10 {
			d.check(os.WriteFile(path, make([]byte, size), 0o600))
			d.pass(3 * time.Second)
		}
		d.wantHistory("t")
		d.pass(5 * time.Second)
		d.stayDownFor(time.Second)
		d.pass(time.Minute)
		d.wantHistory("t", "succeeded")
		if log := d.log(d.history("t")[0]); !strings.Contains(log, "file="+path) {
			t.Error(log)
		}
		d.check(os.WriteFile(path, []byte("the next day's"), 0o600))
		d.pass(time.Minute)
		d.wantHistory("t", "succeeded", "succeeded")
	})
}

func TestAnOperatorCannotPointATaskAtAnyFile(t *testing.T) {
	watched, usual := t.TempDir(), t.TempDir()
	document := task(fmt.Sprintf(`on_file: %q, params: {file: %q}, steps: {sql: ok}`, filepath.Join(watched, "*.csv"), filepath.Join(usual, "a.txt")))
	inVirtualTime(t, document, func(t *testing.T, d *daemon) {
		for path, allowed := range map[string]bool{
			watched + "/b.csv": true, usual + "/b.txt": true, watched + "/b.txt": false, usual + "/../b.txt": false, usual + "/..": false, "b.txt": false,
		} {
			request := tasks.Request{Task: "t", Params: map[string]string{"FILE": path}}
			if _, err := d.Start(t.Context(), auth.Principal{Name: "junior", Role: auth.Operator}, request); errors.Is(err, fault.Forbidden) == allowed {
				t.Errorf("%s: %v", path, err)
			}
			d.await(d.request(request))
		}
	})
}

func TestBusyTaskPushesOutOnlyItsOwnHistory(t *testing.T) {
	inVirtualTime(t, `
tasks:
  monthly: {steps: {sql: print kept}}
  noisy: {schedules: every 1m, keep: {runs: 3}, steps: {sql: print noise; fail always}}
  brief: {keep: {for: 2h}, steps: {sql: ok}}`, func(t *testing.T, d *daemon) {
		monthly := d.runTask("monthly")
		d.runTask("brief")
		d.pass(time.Minute)
		first := d.history("noisy")[0]
		d.pass(29 * time.Minute)
		d.wantHistory("noisy", "00:28:00 failed", "00:29:00 failed", "00:30:00 failed")
		d.wantHistory("brief", "succeeded")
		var left strings.Builder
		if d.check(d.LogPart(t.Context(), admin, &first, first.Parts()[0], &left, false)); left.Len() > 0 {
			t.Errorf("a removed run's output is still there: %q", left.String())
		}
		d.check(d.SetEnabled(t.Context(), admin, "noisy", false))
		d.stayDownFor(100 * 24 * time.Hour)
		d.pass(2 * time.Minute)
		d.wantHistory("brief")
		if !strings.Contains(d.log(monthly), "kept") {
			t.Error("the monthly run is gone")
		}
	})
}

// Virtual time begins anew in each bubble, which sets the clock back.
func TestClockSetBackRunsNothingTwiceAndDropsNothing(t *testing.T) {
	for ahead, want := range map[time.Duration][]string{
		time.Hour:           {"01:00:00 succeeded", "02:00:00 succeeded"},
		30 * 24 * time.Hour: {"01:00:00 missed×719", "00:00:00 succeeded", "01:00:00 succeeded", "02:00:00 succeeded"},
	} {
		var saved []byte
		inVirtualTime(t, task(`schedules: "0 * * * *", steps: {sql: ok}`), func(t *testing.T, d *daemon) {
			d.stayDownFor(ahead)
			saved = storetest.Save(t, d.db)
		})
		inVirtualTime(t, "", func(t *testing.T, d *daemon) {
			d.stop()
			d.db = storetest.Load(t, saved)
			d.start()
			d.pass(2 * time.Hour)
			d.wantHistory("t", want...)
		})
	}
}
