package tasks_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/tasks"
)

func TestStepsFollowTheirActions(t *testing.T) {
	for _, c := range []struct{ name, steps, want, summary string }{
		{"in order", `{name: a, sql: ok}, {name: b, sql: ok}`, "succeeded a:succeeded b:succeeded", `Task "t" succeeded`},
		{"a failure ends the run", `{name: a, sql: fail oops}, {name: b, sql: ok}`, "failed a:failed b:skipped", `failed at step "a": oops`},
		{"a panic fails its step", `{name: a, sql: panic oops}`, "failed a:failed", "internal error: oops"},
		{"carry on", `{name: a, sql: fail oops, on_failure: next}, {name: b, sql: ok}`, "succeeded a:failed b:succeeded", `succeeded, but step "a" failed: oops`},
		{"quit early", `{name: a, sql: ok, on_success: succeed}, {name: b, sql: ok}`, "succeeded a:succeeded b:skipped", "succeeded"},
		{"clean up, then fail", `{name: a, sql: fail oops, on_failure: GoTo C}, {name: b, sql: ok}, {name: c, sql: ok, on_success: fail}`,
			"failed a:failed b:skipped c:succeeded", `failed at step "a": oops`},
		{"go back", `{name: a, sql: ok}, {name: b, sql: fail-until 3, on_failure: goto a}`, "succeeded a:succeeded b:succeeded", "a step failed on the way"},
		{"conditions", `{name: a, sql: return 5, output: n}, {name: b, if: n=4, sql: fail no}, {name: c, if: n=5, sql: ok}`,
			"succeeded a:succeeded b:skipped c:succeeded", "succeeded"},
		{"a step's timeout", `{name: a, sql: sleep 2m, timeout: 1m}, {name: b, sql: ok}`, "timed_out a:timed_out b:skipped", "the step's timeout of 1m passed"},
		{"the task's timeout", `{name: a, sql: sleep 2h, on_failure: next}, {name: b, sql: ok}`, "timed_out a:timed_out b:skipped", "the task's timeout of 1h passed"},
		{"a failed branch lets the other end", `{name: a, sql: sleep 1m}, {name: b, needs: [], sql: fail oops}, {name: c, needs: a, sql: ok}`,
			"failed a:succeeded b:failed c:skipped", `at step "b"`},
		{"a failure outweighs an early success", `{name: a, sql: ok, on_success: succeed}, {name: b, needs: [], sql: sleep 1m; fail late}`,
			"failed a:succeeded b:failed", "late"},
		{"secrets are masked", `{name: a, sql: fail login hunter2 refused}`, "failed a:failed", "login ******** refused"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inVirtualTime(t, task("timeout: 1h, steps: ["+c.steps+"]"), func(t *testing.T, d *daemon) {
				if run := d.runTask("t"); steps(run) != c.want || !strings.Contains(run.Summary(), c.summary) {
					t.Errorf("%s\n%s", steps(run), run.Summary())
				}
			})
		})
	}
}

func TestBranchesRunAtOnceAndAPlainStepWaitsForAll(t *testing.T) {
	inVirtualTime(t, task(`steps: [{name: a, sql: sleep 1m}, {name: b, needs: a, sql: sleep 5m}, {name: c, needs: a, sql: sleep 2m}, {name: d, sql: sleep 1m}]`), func(t *testing.T, d *daemon) {
		if run := d.runTask("t"); run.Status != tasks.Succeeded || run.Duration() != 7*time.Minute {
			t.Errorf("%s in %s", steps(run), run.Duration())
		}
	})
}

func TestRetriesBackOffAndEachAttemptIsInTheLog(t *testing.T) {
	inVirtualTime(t, task(`steps: {name: a, sql: print trying; fail-until 5, retries: 9, retry_delay: 10s, retry_backoff: 2, max_retry_delay: 1m}`), func(t *testing.T, d *daemon) {
		run := d.request(tasks.Request{Task: "t"})
		log := d.log(run) // follows it live
		if run = d.await(run); run.Steps[0].Attempts != 5 || run.StepFailed || run.Duration() != (10+20+40+60)*time.Second {
			t.Errorf("%+v in %s", run.Steps, run.Duration())
		}
		if !strings.HasPrefix(log, "== a\ntrying\nError: not yet\n== a, attempt 2\n") || !strings.HasSuffix(log, "== a, attempt 5\ntrying\n") {
			t.Error(log)
		}
	})
}

func TestParametersReachStepsAndFailureReportHasTheLastLines(t *testing.T) {
	inVirtualTime(t, task(`schedules: "0 2 * * *", timezone: Europe/Berlin, params: {region: EU, scheduled_at: ""},
    steps: [{sql: return hunter2, output: token}, {sql: show region; show scheduled_at; show token; fail oops}]`), func(t *testing.T, d *daemon) {
		d.pass(2 * time.Hour)
		failed := d.reported(eventlog.RunFailed)
		if len(failed) != 1 || !strings.HasPrefix(failed[0].Output, "region=EU\nscheduled_at=2000-01-01T02:00:00+01:00\ntoken=***") {
			t.Fatalf("%+v", failed)
		}
		if kept := failed[0].Run.Params["token"]; strings.Contains(kept, "hunter2") {
			t.Error("the history holds a secret")
		}
	})
}

func TestRerunRepeatsOnlyWhatFailed(t *testing.T) {
	inVirtualTime(t, task(`params: {day: mon}, steps: [{name: a, sql: return 42, output: n}, {name: b, group: tenants, at_once: 2, sql: sleep 1m},
    {name: side, needs: a, sql: sleep 10s}, {name: c, sql: show n; show day}]`), func(t *testing.T, d *daemon) {
		d.set(func() { d.broken["b@t2"], d.broken["b@t4"] = true, true })
		run := d.await(d.request(tasks.Request{Task: "t", Params: map[string]string{"day": "fri"}}))
		if run.Duration() != 2*time.Minute || !strings.Contains(run.Error, "2 of 4 servers failed (t2, t4)") || run.Steps[1].Servers[2].Status != tasks.Succeeded {
			t.Fatalf("%+v", run)
		}
		rerun := func() {
			d.set(func() { d.did = nil })
			again, err := d.Rerun(t.Context(), admin, run.ID)
			d.check(err)
			run = d.await(again)
		}
		d.set(func() { d.broken["b@t2"] = false })
		rerun()
		d.set(func() { d.broken["b@t4"] = false })
		rerun()
		d.wantDid("b@t4 c")
		if log := d.log(run); run.Status != tasks.Succeeded || !strings.Contains(log, "n=42\nday=fri") {
			t.Errorf("%s\n%s", steps(run), log)
		}
		if log := d.log(d.await(d.request(tasks.Request{Task: "t", FromStep: "C"}))); log != "== c\nn=42\nday=mon\n" {
			t.Error(log)
		}
	})
}

func TestPausedServerHoldsBackOnlyItsPartOfAGroup(t *testing.T) {
	inVirtualTime(t, task(`steps: {name: b, group: tenants, sql: ok}`), func(t *testing.T, d *daemon) {
		_, err := d.Pause(t.Context(), admin, tasks.Target{Server: "t3"}, time.Now().Add(time.Hour))
		d.check(err)
		run := d.request(tasks.Request{Task: "t"})
		d.set(func() { d.did = d.did[3:] })
		if run = d.await(run); run.Status != tasks.Succeeded || run.Duration() != time.Hour {
			t.Errorf("%s in %s", run.Status, run.Duration())
		}
		d.wantDid("b@t3")
	})
}

func TestTaskStepTakesTheOtherRunsOutcome(t *testing.T) {
	inVirtualTime(t, `
tasks:
  parent: {params: {day: fri}, steps: {name: call, task: {name: child, params: {n: 2}}}}
  child: {params: {day: mon, n: 1}, steps: {name: work, sql: show day; show n; fail oops}}`, func(t *testing.T, d *daemon) {
		if run := d.runTask("parent"); run.Error != `Task "child" failed at step "work": oops` {
			t.Error(run.Error)
		}
		if log := d.log(d.history("child")[0]); !strings.Contains(log, "day=fri\nn=2") {
			t.Error(log)
		}
	})
}

func TestUnsoundTasksAreRefusedWithTheirPlace(t *testing.T) {
	inVirtualTime(t, "servers: {warehouse: {}}", func(t *testing.T, d *daemon) {
		for document, want := range map[string]string{
			task(``):                         `t.yaml:2: task "t", steps: a task has from 1`,
			task(`steps: {name: a}`):         "step 1: a step needs one of",
			task(`steps: {sql: a, task: t}`): "both sql and task",
			task(`steps: [{sql: a}, {sql: a, server: warehose}]`):                          `step 2, server: no server "warehose"; did you mean "warehouse"?`,
			task(`steps: [{name: a, sql: a}, {name: A, sql: a}]`):                          `step 1 is also named "A"`,
			task(`steps: {sql: a, on_failure: goto nowhere}`):                              `no step "nowhere"`,
			task(`steps: {sql: a, on_failure: retry}`):                                     `"retry" is not one of next, succeed, fail, goto NAME`,
			task(`steps: [{name: a, sql: a, needs: b}, {name: b, sql: a}]`):                "wait for each other",
			task(`steps: {sql: a, retries: -1}`):                                           "-1 is not between",
			task(`steps: {sql: a, dir: /tmp}`):                                             "sql steps do not take this key",
			task(`steps: {sql: a}, schedules: 0 0 30 2 *`):                                 "never fire",
			task(`steps: {sql: a}, timezone: Mars/Olympus`):                                "timezone: ",
			task(`steps: {sql: a}, params: {"a b": 1}`):                                    "a parameter's name",
			task(`steps: {sql: a}, on_file: in/*.csv`):                                     "not an absolute path",
			"tasks: {a: {steps: {sql: a}}, b: {after: a, steps: {task: a}}}":               `"b" would start itself: b → a → b`,
			"tasks: {a: {steps: {sql: a}}, b: {steps: {task: {name: a, params: {x: 1}}}}}": `task "a" has no parameter "x"`,
		} {
			if err := d.tryApply(document); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\n got %v\nwant %s", document, err, want)
			}
		}
	})
}

func TestLoneNoteMakesNoFileAndReadsLikeOtherOutput(t *testing.T) {
	inVirtualTime(t, "tasks: {lone: {steps: {name: a, sql: note one}}, more: {steps: {name: a, sql: note one; print two; note three}}}", func(t *testing.T, d *daemon) {
		lone := d.log(d.runTask("lone"))
		files, _ := os.ReadDir(d.output)
		if more := d.log(d.runTask("more")); lone != "== a\none\n" || len(files) > 0 || more != "== a\none\ntwo\nthree\n" {
			t.Errorf("%q with files %v, and %q", lone, files, more)
		}
	})
}

func TestRerunDoesNotGoBackToAFailureThatAFallbackGotOver(t *testing.T) {
	inVirtualTime(t, task(`steps: [{name: try, sql: fail down, on_failure: goto fallback}, {name: then, sql: ok, on_success: goto post},
    {name: fallback, sql: ok}, {name: post, sql: ok}, {name: tell, sql: fail down}]`), func(t *testing.T, d *daemon) {
		run := d.runTask("t")
		d.wantDid("try fallback post tell")
		again, err := d.Rerun(t.Context(), admin, run.ID)
		d.check(err)
		d.await(again)
		d.wantDid("tell")
	})
}

func TestRerunRepeatsEveryBranchThatWasCutOff(t *testing.T) {
	inVirtualTime(t, task(`rerun_interrupted: true, steps: [{name: a, sql: sleep 1m, on_failure: next}, {name: b, needs: [], sql: sleep 1m}]`),
		func(t *testing.T, d *daemon) {
			d.request(tasks.Request{Task: "t"})
			d.crash()
			if got := steps(d.await(d.history("t")[1])); got != "succeeded a:succeeded b:succeeded" {
				t.Error(got)
			}
		})
}

func TestPanicInAConditionFailsOnlyItsStep(t *testing.T) {
	inVirtualTime(t, task(`steps: {if: boom, sql: ok}`), func(t *testing.T, d *daemon) {
		if run := d.runTask("t"); run.Error != "its condition: internal error: boom" {
			t.Errorf("%+v", run)
		}
	})
}
