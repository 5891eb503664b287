package alerts_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

func TestBadAlertsAreRefusedWithTheirCause(t *testing.T) {
	d := newDaemon(t)
	d.apply(team)
	for alert, want := range map[string]string{
		`notify: dba`: "exactly one of match, check",
		`match: {number: 1}, heartbeat: {every: 1h}`: "exactly one of match, check",
		`match: {}`:                                  "say which events",
		`match: {severity: 26}`:                      "26 is not between",
		`match: {severity: high}`:                    "a severity is a number",
		`match: {regex: "a("}`:                       "missing closing )",
		`match: {number: 1, count: 5}`:               "within: 5m",
		`match: {number: 1}, notify: dbb`:            `did you mean "dba"`,
		`match: {number: 1}, run: nothing`:           `no task "nothing"`,
		`match: {number: 1}, escalate: {after: 5m}`:  "needs operators",
		`check: {sql: SELECT 1}`:                     "needs a threshold",
		`check: {sql: x, above: 1, below: 2}`:        "every value is either",
		`check: {sql: x, server: nowhere, above: 1}`: `no server "nowhere"`,
		`check: {sql: SELECT FROM, above: 1}`:        "T-SQL for the built-in engine",
		`check: {ready: blocking}`:                   "name the server",
		`check: {host: disk}`:                        "needs a path",
		`check: {host: load, every: 1ms}`:            "at least 100ms",
		`task: {name: nothing, running_for: 1h}`:     `no task "nothing"`,
		`heartbeat: {}`:                              "how often",
	} {
		_, err := d.applyAs(admin, "alerts:\n  x: {"+alert+"}")
		d.wantText(fmt.Sprint(err), "t.yaml:2", want)
	}
}

func TestApplyWarnsOfWhatNoOneWouldHearOrNothingCouldFire(t *testing.T) {
	d := newDaemon(t)
	warnings := func(document string) string {
		result, err := d.applyAs(admin, document)
		d.check(err)
		return fmt.Sprint(result.Warnings)
	}
	d.wantText(warnings(backup("")), "no one will hear if this task fails")
	d.wantText(warnings(`alerts: {x: {match: {number: 50001}}}`), "no one will hear of this alert")
	d.apply(team)
	for match, want := range map[string]string{
		`number: 50001`:               "[]",
		`task: BACKUP, number: 49981`: "[]",
		`source: cron, server: web1`:  "[]",
		`number: 823`:                 "no server's log is followed",
		`severity: {exactly: 19}`:     "no server's log is followed",
		`source: log`:                 "can never fire",
		`task: bakup`:                 `did you mean "backup"`,
		`task: backup, source: api`:   "can never fire",
		`source: run, number: 50001`:  "can never fire",
		`number: 49981, severity: 20`: "can never fire",
		`server: sails`:               "only events sent to the API",
	} {
		d.wantText(warnings("alerts: {x: {notify: dba, match: {"+match+"}}}"), want)
	}
	d.wantText(warnings(fmt.Sprintf("alerts: {x: {notify: dba, match: {number: 823}}}\nlogs: {l: {path: %q}}", t.TempDir()+"/x.log")), "[]")
}

func TestExportedAlertsApplyUnchanged(t *testing.T) {
	d := newDaemon(t)
	d.apply(team + backup("") + `
alerts:
  a: {match: {number: 50001, severity: 0}, notify: dba, delay: 0, enabled: false}
  b: {match: {numbers: [823, 824], severity: {exactly: 0}, count: 2, within: 1m}, escalate: {after: 5m, notify: ops}}
  c: {check: {sql: SELECT 1, above: 0, below: -0.5, for: 2m}, run: backup}
  d: {task: {name: backup, times_usual: 2.5}}
  e: {heartbeat: {every: 1d, grace: 0}}`)
	exported, err := d.catalog.Export(admin)
	d.check(err)
	d.wantText(string(exported), "number: 50001", "exactly: 0", "above: 0")
	result, err := d.applyAs(admin, string(exported))
	d.check(err)
	for _, change := range result.Changes {
		if change.Action != definition.Unchanged {
			t.Errorf("%+v", change)
		}
	}
}

func TestOnlyAnAdminFollowsALogAndNeverInTheDataFolder(t *testing.T) {
	d := newDaemon(t)
	follow := func(path string) string { return fmt.Sprintf("logs: {l: {path: %q}}", path) }
	if _, err := d.applyAs(auth.Principal{Name: "e", Role: auth.Editor}, follow(t.TempDir()+"/x.log")); !errors.Is(err, fault.Forbidden) {
		t.Errorf("an editor got %v", err)
	}
	for _, path := range []string{d.data.AdminToken(), string(d.data) + "/*", "relative.log"} {
		if _, err := d.applyAs(admin, follow(path)); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestEveryCallChecksItsCallersRole(t *testing.T) {
	d, nobody, ctx := newDaemon(t), auth.Principal{}, t.Context()
	second := func(_ any, err error) error { return err }
	for i, err := range []error{
		second(d.Incidents(nobody, alerts.Filter{}, store.Page{})), second(d.Incident(nobody, 1)),
		second(d.Silences(nobody)), second(d.Standings(nobody)), second(d.Explain(nobody, 1)),
		second(d.Matching(nobody, alerts.Match{Number: 1}, 1)),
		second(d.Acknowledge(ctx, viewer, 1)), second(d.Resolve(ctx, viewer, 1)), d.EndSilence(ctx, viewer, 1),
		second(d.CreateSilence(ctx, viewer, alerts.Silence{All: true, Until: time.Now().Add(time.Hour)})),
		d.SetEnabled(ctx, ann, "x", true),
	} {
		if !errors.Is(err, fault.Forbidden) && !errors.Is(err, fault.Unauthenticated) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}
