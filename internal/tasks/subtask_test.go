package tasks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/tasks"
)

func TestParentDoesNotHoldTheSlotThatItsChildStandsInLineFor(t *testing.T) {
	inVirtualTime(t, `
tasks:
  parent: {steps: [{name: parent, sql: sleep 1m}, {task: child}]}
  child: {steps: {name: child, sql: sleep 1m}}`, func(t *testing.T, d *daemon) {
		d.maxRuns = 1
		d.stayDownFor(0)
		d.request(tasks.Request{Task: "parent"})
		d.request(tasks.Request{Task: "child"})
		d.pass(time.Hour)
		d.wantHistory("parent", "succeeded")
		d.wantHistory("child", "succeeded", "succeeded")
	})
}

func TestCrashDoesNotDoubleTheChildOfARunThatIsRerun(t *testing.T) {
	for _, wasQueued := range []bool{false, true} {
		inVirtualTime(t, `
tasks:
  parent: {rerun_interrupted: true, steps: {task: child}}
  child: {rerun_interrupted: true, steps: {sql: sleep 1m}}`, func(t *testing.T, d *daemon) {
			want := []string{"interrupted", "succeeded"}
			if wasQueued {
				d.request(tasks.Request{Task: "child"})
				want = []string{"interrupted", "stopped", "succeeded", "succeeded"}
			}
			d.request(tasks.Request{Task: "parent"})
			d.crash()
			d.pass(time.Hour)
			d.wantHistory("parent", "interrupted", "succeeded")
			d.wantHistory("child", want...)
		})
	}
}

func TestSecretInAParameterReachesStepsButNotTheHistory(t *testing.T) {
	inVirtualTime(t, `
tasks:
  parent: {steps: [{name: get, sql: return a-hunter2, output: key}, {task: {name: child, wait: false}}]}
  child: {params: {key: ""}, steps: {name: use, if: key=a-hunter2, sql: fail no}}`, func(t *testing.T, d *daemon) {
		_, err := d.Pause(t.Context(), admin, tasks.Target{Task: "child"}, time.Now().Add(time.Minute))
		d.check(err)
		d.runTask("parent")
		d.crash()
		again, err := d.Rerun(t.Context(), admin, d.await(d.history("child")[0]).ID)
		d.check(err)
		d.await(again)
		d.wantDid("get use use")
		for _, run := range d.history("child") {
			if run.Params["key"] != "a-"+secret.Masked {
				t.Errorf("the history shows %q", run.Params)
			}
		}
	})
}

func TestLongChainOfTasksIsCheckedAndItsLoopReportedOnce(t *testing.T) {
	const length = 1000
	var chain strings.Builder
	for i := range length {
		fmt.Fprintf(&chain, "  t%d: {after: t%d, steps: {sql: ok}}\n", i+1, i)
	}
	inVirtualTime(t, "tasks:\n  t0: {steps: {sql: ok}}\n"+chain.String(), func(t *testing.T, d *daemon) {
		err := d.tryApply(fmt.Sprintf("tasks:\n  t0: {after: t%d, steps: {sql: ok}}\n%s", length, &chain))
		if err == nil || strings.Count(err.Error(), "would start itself") != 1 {
			t.Errorf("%.200v", err)
		}
	})
}
