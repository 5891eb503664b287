package alerts_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
)

const bigExpense = `alerts: {big: {match: {number: 50001}, notify: [dba]}}`

func (d *daemon) wantReason(event uint64, want notify.Reason) {
	d.t.Helper()
	telling, err := d.Explain(viewer, event)
	if d.check(err); !slices.ContainsFunc(telling.Omissions, func(o notify.Omission) bool { return o.Reason == want }) {
		d.t.Errorf("event %d is explained by %+v, want %q", event, telling, want)
	}
}

func TestTenThousandEventsInASecondGiveOneMessageAndThenTheCount(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		for range 100 {
			d.raise(overspent(100)...)
			d.pass(10 * time.Millisecond)
		}
		d.wantHeard("dba", "0s alert.fired")
		d.wantIncidents("events open×10000")
		d.pass(time.Hour)
		d.wantHeard("dba", "0s alert.fired", "1m0s alert.fired×9999")
		d.wantText(d.heard("dba")[1].Title, `Alert "big": overspent (9999 more, 10000 in all)`)
		d.wantText(d.heard("dba")[1].URL, "/incidents/1")
		d.wantIncidents("events resolved×10000")

		if telling, err := d.Explain(viewer, 1); err != nil || len(telling.Notifications) != 1 || len(telling.Omissions) != 0 {
			t.Errorf("the first event is explained by %+v, %v", telling, err)
		}
		d.wantReason(2, notify.Counted)
		d.wantReason(5555, notify.Counted)
		d.wantReason(d.raise(eventlog.Event{Number: 7})[0].ID, alerts.NotAskedFor)
	})
}

func TestACountSurvivesACrash(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		d.raise(overspent(1)...)
		d.raise(overspent(5)...)
		d.raise(overspent(7)...)
		d.crash(10 * time.Minute)
		d.wantHeard("dba", "0s alert.fired", "10m0s alert.fired×12")
		d.wantIncidents("events resolved×13")
	})
}

func TestTheDelayHoldsFromOneIncidentToTheNext(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		d.raise(overspent(1)...)
		d.pass(10 * time.Second)
		d.raise(overspent(1)...)
		d.pass(65 * time.Second)
		d.wantIncidents("events resolved×2")
		d.raise(overspent(1)...)
		d.pass(time.Hour)
		d.raise(overspent(1)...)
		d.wantHeard("dba", "0s alert.fired", "1m0s alert.fired", "2m0s alert.fired", "1h1m15s alert.fired")
	})
}

func TestWithNoDelayPeopleHearOfEveryEvent(t *testing.T) {
	inVirtualTime(t, `alerts: {big: {match: {number: 50001}, notify: [dba], delay: 0}}`, func(d *daemon) {
		d.raise(overspent(3)...)
		d.wantHeard("dba", "0s alert.fired", "0s alert.fired", "0s alert.fired")
	})
}

const fixer = `
tasks:
  fix:
    params: {event_message: "", event_number: "", event_id: "", event_server: "", event_count: ""}
    steps: [{sql: x}]
    notify: {failure: ops}
`

func TestWebhooksAndTheResponseGetEveryEvent(t *testing.T) {
	inVirtualTime(t, fixer+`alerts: {big: {match: {number: 50001}, notify: [dba, app], run: fix}}`, func(d *daemon) {
		const hostile = "'; DROP TABLE t; --\r\nBcc: x <!channel>"
		d.raise(overspent(2)...)
		d.raise(eventlog.Event{Number: 50001, Message: hostile, Server: "sales"})
		d.wantHeard("app", "0s alert.fired", "0s alert.fired", "0s alert.fired")
		d.wantHeard("dba", "0s alert.fired")
		calls := d.ran("fix")
		if len(calls) != 3 {
			t.Fatalf("%d runs", len(calls))
		}
		want := map[string]string{"event_message": hostile, "event_number": "50001", "event_id": "5", "event_server": "sales", "event_count": "1"}
		if fmt.Sprint(calls[2].Params) != fmt.Sprint(want) || calls[2].Spec.SQL != "x" {
			t.Errorf("the response got %q", calls[2].Params)
		}
	})
}

func TestCoalescingHoldsWebhooksAndTheResponseToTheDelay(t *testing.T) {
	inVirtualTime(t, fixer+`alerts: {big: {match: {number: 50001}, notify: [app], run: fix, coalesce: true}}`, func(d *daemon) {
		d.raise(overspent(5)...)
		d.raise(overspent(5)...)
		d.pass(time.Hour)
		d.wantHeard("app", "0s alert.fired", "1m0s alert.fired×9")
		if calls := d.ran("fix"); len(calls) != 2 || calls[1].Params["event_count"] != "9" {
			t.Errorf("the responses were %+v", calls)
		}
	})
}

func TestAlertsCannotSetThemselvesOff(t *testing.T) {
	for _, coalesce := range []bool{false, true} {
		inVirtualTime(t, fmt.Sprintf(`
tasks:
  a: {steps: [{sql: x}]}
  b: {steps: [{sql: x}]}
  c: {steps: [{sql: x}]}
alerts:
  direct: {match: {task: c}, run: c, coalesce: %[1]v}
  ping: {match: {task: a}, run: b, coalesce: %[1]v}
  pong: {match: {task: b}, run: a, coalesce: %[1]v}`, coalesce), func(d *daemon) {
			d.run("a", "")
			d.run("c", "")
			d.pass(time.Hour)
			if a, b, c := len(d.ran("a")), len(d.ran("b")), len(d.ran("c")); a != 2 || b != 1 || c != 2 {
				t.Errorf("with coalesce %v, the tasks ran %d, %d and %d times", coalesce, a, b, c)
			}
			d.wantHeard("boss")
		})
	}
}

func TestARefusedResponseIsReported(t *testing.T) {
	inVirtualTime(t, `
tasks: {fix: {enabled: false, steps: [{sql: x}]}}
alerts: {all: {match: {severity: 16}, run: fix}}`, func(d *daemon) {
		d.raise(overspent(1)...)
		d.raise(overspent(3)...)
		d.pass(time.Hour)
		d.wantHeard("boss", "0s alert.response_refused", "1m0s alert.response_refused")
		d.wantText(d.heard("boss")[1].Cause(), `could not start task "fix" for event 3 and 2 more: the task is disabled`)
	})
}

func TestAnAlertWaitsForItsCountWithinItsWindow(t *testing.T) {
	inVirtualTime(t, `alerts: {big: {match: {number: 50001, count: 3, within: 1m}, notify: [dba, app]}}`, func(d *daemon) {
		for range 5 {
			d.raise(overspent(1)...)
			d.pass(31 * time.Second)
		}
		d.wantIncidents()
		d.wantReason(2, "below the alert's count")
		d.crash(0)
		d.raise(overspent(3)...)
		d.pass(time.Hour)
		d.wantHeard("dba", "2m35s alert.fired×3", "3m35s alert.fired")
		d.wantHeard("app", "2m35s alert.fired", "2m35s alert.fired")
	})
}

const escalating = `
alerts:
  big:
    match: {number: 50001}
    notify: dba
    escalate: [{after: 10m, notify: ops}, {after: 30m, notify: oncall}]`

func TestAnIncidentEscalatesUntilSomeoneAcknowledgesIt(t *testing.T) {
	inVirtualTime(t, escalating, func(d *daemon) {
		d.raise(overspent(1)...)
		d.pass(20 * time.Minute)
		id := d.wantIncidents("events open×1")[0].ID
		if _, err := d.Acknowledge(d.t.Context(), viewer, id); !errors.Is(err, fault.Forbidden) {
			t.Errorf("a viewer acknowledged: %v", err)
		}
		in, err := d.Acknowledge(d.t.Context(), ann, id)
		if d.check(err); in.AcknowledgedBy != "ann" || in.Escalations != 1 {
			t.Errorf("acknowledged as %+v", in)
		}
		d.pass(time.Hour)
		d.wantHeard("dba", "0s alert.fired", "20m0s incident.acknowledged")
		d.wantHeard("ops", "10m0s incident.escalated", "20m0s incident.acknowledged")
		d.wantHeard("oncall")
		if _, err := d.Resolve(d.t.Context(), ann, id); !errors.Is(err, fault.Conflict) {
			t.Errorf("resolved a quiet incident again: %v", err)
		}
	})
}

func TestAnAcknowledgedStormIsToldAsOneCountWhenItEnds(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		d.raise(overspent(1)...)
		_, err := d.Acknowledge(d.t.Context(), ann, 1)
		d.check(err)
		for range 20 {
			d.pass(30 * time.Second)
			d.raise(overspent(2)...)
		}
		d.pass(time.Hour)
		d.wantHeard("dba", "0s alert.fired", "0s incident.acknowledged", "11m0s alert.fired×40")
	})
}

func TestResolvingByHandGivesTheCountAndMakesTheNextEventNews(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		d.raise(overspent(1)...)
		d.raise(overspent(2)...)
		d.raise(overspent(2)...)
		_, err := d.Resolve(d.t.Context(), ann, 1)
		d.check(err)
		d.raise(overspent(1)...)
		d.wantHeard("dba", "0s alert.fired", "0s incident.resolved", "0s alert.fired")
		d.wantText(d.heard("dba")[1].Text, "5 times in all")
	})
}

func TestDisablingAnAlertGivesItsCountAndOutlastsApply(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		d.raise(overspent(4)...)
		d.check(d.SetEnabled(d.t.Context(), admin, "BIG", false))
		d.apply(bigExpense)
		d.raise(overspent(4)...)
		d.pass(time.Hour)
		d.wantHeard("dba", "0s alert.fired", "0s alert.fired×3")
		d.wantIncidents("events resolved×4")
	})
}

func TestASilenceHidesOnlyWhatItNamesAndEndsByItself(t *testing.T) {
	inVirtualTime(t, `alerts: {big: {match: {number: 50001}, notify: [dba, app]}}`, func(d *daemon) {
		_, err := d.CreateSilence(d.t.Context(), ann, alerts.Silence{Server: "Sales", Until: time.Now().Add(time.Hour)})
		d.check(err)
		sales, crm := eventlog.Event{Number: 50001, Server: "sales"}, eventlog.Event{Number: 50001, Server: "crm"}
		d.wantReason(d.raise(sales)[0].ID, notify.Silenced)
		d.pass(10 * time.Second)
		d.raise(sales, crm, sales)
		d.pass(time.Hour)
		if left, err := d.Silences(viewer); err != nil || len(left) != 0 {
			t.Errorf("the silences are %v, %v", left, err)
		}
		d.raise(sales)
		d.wantHeard("dba", "10s alert.fired", "1h0m10s alert.fired")
		if first, all := d.heard("dba")[0].Event.Server, len(d.heard("app")); first != "crm" || all != 5 {
			t.Errorf("people heard of %q, and the webhook of %d events", first, all)
		}
	})
}

func TestRecentEventsShowWhatAnAlertWouldMatch(t *testing.T) {
	inVirtualTime(t, bigExpense, func(d *daemon) {
		d.raise(eventlog.Event{Message: "Disk full"}, eventlog.Event{Message: "fine"}, eventlog.Event{Message: "disk slow"})
		found, err := d.Matching(viewer, alerts.Match{Text: "DISK"}, 10)
		if d.check(err); len(found) != 2 || found[0].ID != 3 || found[1].ID != 1 {
			t.Errorf("found %+v", found)
		}
		if _, err := d.Matching(viewer, alerts.Match{Regex: "("}, 10); !errors.Is(err, fault.Invalid) {
			t.Errorf("a bad regex gave %v", err)
		}
	})
}

func TestRefusedResponsesDoNotMultiply(t *testing.T) {
	document := "tasks: {fix: {enabled: false, steps: [{sql: x}]}}\nalerts:"
	for i := range 6 {
		document += fmt.Sprintf("\n  a%d: {match: {severity: 16}, run: fix}", i)
	}
	inVirtualTime(t, document, func(d *daemon) {
		d.raise(overspent(1)...)
		if events := d.raise(eventlog.Event{Number: 7})[0].ID - 1; events != 7 {
			t.Errorf("one event and six refusals became %d events", events)
		}
	})
}

func TestTheFailsafeOperatorWhoIsAlsoEscalatedToHearsOnce(t *testing.T) {
	inVirtualTime(t, `alerts: {big: {match: {number: 50001}, escalate: [{after: 5m, notify: boss}, {after: 1h, notify: ops}]}}`, func(d *daemon) {
		d.raise(overspent(1)...)
		d.pass(10 * time.Minute)
		_, err := d.Resolve(d.t.Context(), ann, 1)
		d.check(err)
		d.pass(0)
		d.wantHeard("boss", "0s alert.fired", "5m0s incident.escalated", "10m0s incident.resolved")
	})
}
