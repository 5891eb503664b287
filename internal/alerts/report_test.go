package alerts_test

import (
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/notify"
)

func backup(more string) string {
	return `tasks: {backup: {steps: [{name: dump, sql: x}], ` + more + `}}`
}

func TestAFailureMessageGivesTaskStepErrorOutputAndLink(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: dba}`), func(d *daemon) {
		d.run("backup", "disk full")
		d.wantHeard("dba", "0s run.failed")
		m := d.heard("dba")[0]
		d.wantText(m.Task+"|"+m.Step+"|"+m.Error+"|"+m.Output+"|"+m.URL, "backup|dump|disk full|", "last line|", "/runs/1")
		d.wantHeard("boss")
	})
}

func TestTwoHundredFailuresGiveOneNoticeCountedRemindersAndOneRecovery(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: [dba, app]}`), func(d *daemon) {
		for range 200 {
			d.run("backup", "disk full")
			d.pass(11 * time.Second)
		}
		d.run("backup", "")
		d.run("backup", "")
		d.pass(time.Hour)
		d.wantHeard("dba", "0s run.failed", "15m0s run.failed×81", "30m0s run.failed×82", "36m40s run.recovered")
		d.wantText(d.heard("dba")[3].Text, "200 times in all")
		if heard := d.heard("app"); len(heard) != 201 || heard[200].Type != notify.RunRecovered || heard[199].Run == nil {
			t.Errorf("the webhook heard %d messages", len(heard))
		}
		d.wantIncidents("failure resolved×200")
	})
}

func TestANightlyFailureIsToldEveryNightEvenWhenAcknowledged(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: dba}`), func(d *daemon) {
		d.run("backup", "disk full")
		_, err := d.Acknowledge(d.t.Context(), ann, 1)
		d.check(err)
		d.pass(time.Second)
		d.crash(24*time.Hour - time.Second)
		d.run("backup", "disk full")
		d.wantHeard("dba", "0s run.failed", "0s incident.acknowledged", "24h0m0s run.failed")
	})
}

func TestWithNoOneNamedTheFailsafeOperatorHears(t *testing.T) {
	inVirtualTime(t, backup(`notify: {success: dba}`), func(d *daemon) {
		d.run("backup", "disk full")
		d.run("backup", "")
		d.wantHeard("boss", "0s run.failed", "0s run.recovered")
		d.wantHeard("dba", "0s run.succeeded")
	})
}

func TestAnOperatorInTwoListsHearsOnce(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: [dba, app], completion: [DBA, app], success: [dba, ops]}`), func(d *daemon) {
		d.run("backup", "disk full")
		d.run("backup", "")
		d.run("backup", "")
		d.wantHeard("dba", "0s run.failed", "0s run.recovered", "0s run.succeeded")
		d.wantHeard("app", "0s run.failed", "0s run.succeeded", "0s run.succeeded")
		d.wantHeard("ops", "0s run.succeeded", "0s run.succeeded")
	})
}

func TestRecoveryGoesToThoseNamedAndLeavesNoPageOrCountOpen(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: [dba, oncall], recovery: ops}`), func(d *daemon) {
		d.run("backup", "disk full")
		d.run("backup", "")
		d.wantHeard("dba", "0s run.failed")
		d.wantHeard("ops", "0s run.recovered")
		d.wantHeard("oncall", "0s run.failed", "0s run.recovered")

		d.pass(time.Hour)
		d.run("backup", "disk full")
		d.run("backup", "disk full")
		d.run("backup", "")
		d.wantHeard("dba", "0s run.failed", "1h0m0s run.failed", "1h0m0s run.recovered")
	})
}

func TestATaskThatFlapsMakesNoStorm(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: dba}`), func(d *daemon) {
		for range 50 {
			d.run("backup", "deadlock")
			d.run("backup", "")
			d.pass(time.Second)
		}
		d.pass(time.Hour)
		d.wantHeard("dba", "0s run.failed", "0s run.recovered", "1s run.failed", "1s run.recovered",
			"2s run.failed", "15m2s run.failed×47", "15m49s run.recovered")
	})
}

func TestLatenessGoesToTheFailureListUnlessNamed(t *testing.T) {
	for lists, hearer := range map[string]string{"failure: dba": "dba", "failure: dba, late: ops": "ops"} {
		inVirtualTime(t, backup(`schedules: every 25m, notify: {`+lists+`}`), func(d *daemon) {
			d.set(func() { d.takes = 2 * time.Hour })
			d.pass(146 * time.Minute)
			d.wantHeard(hearer, "1h40m0s run.late", "2h25m0s incident.resolved")
			if len(d.arrived.All()) != 2 {
				t.Errorf("with %s, others heard too", lists)
			}
		})
	}
}

func TestMissedTimesAreAFailure(t *testing.T) {
	inVirtualTime(t, backup(`schedules: "0 2 * * *", notify: {failure: dba}`), func(d *daemon) {
		d.crash(5 * time.Hour)
		d.pass(2 * time.Second)
		d.wantHeard("dba", "5h0m0s run.missed")
	})
}

func TestAFailureThatOutlastsItsSilenceIsTold(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: dba}`), func(d *daemon) {
		silence, err := d.CreateSilence(d.t.Context(), ann, alerts.Silence{Task: "backup", Until: time.Now().Add(time.Hour)})
		d.check(err)
		d.run("backup", "down for maintenance")
		d.run("backup", "")
		d.run("backup", "disk full")
		d.run("backup", "disk full")
		d.pass(30 * time.Minute)
		if in := d.wantIncidents("failure resolved×1", "failure open×2")[1]; !in.SilencedUntil.Equal(silence.Until) {
			t.Errorf("silenced until %v", in.SilencedUntil)
		}
		d.check(d.EndSilence(d.t.Context(), ann, silence.ID))
		d.pass(0)
		d.wantHeard("dba", "30m0s run.failed×2")
	})
}

func TestDeletingATaskClosesItsIncidentWhichIsLaterForgotten(t *testing.T) {
	inVirtualTime(t, backup(`notify: {failure: oncall}`), func(d *daemon) {
		d.run("backup", "disk full")
		d.check(d.catalog.Delete(d.t.Context(), admin, "tasks", "backup"))
		d.pass(0)
		d.wantHeard("oncall", "0s run.failed", "0s incident.resolved")
		d.wantIncidents("failure resolved×1")
		d.crash(91 * 24 * time.Hour)
		d.wantIncidents()
	})
}

func TestTheFailsafeOperatorWhoStoodInHearsHowItEnds(t *testing.T) {
	// Virtual time begins on a Saturday.
	const weekdays = "\noperators: {day: {email: day@example.com, pagerduty: k, duty: weekdays}}"
	for _, lists := range []string{"failure: day", "recovery: ops"} {
		inVirtualTime(t, backup(`notify: {`+lists+`}`)+weekdays, func(d *daemon) {
			d.run("backup", "disk full")
			d.pass(60 * time.Hour)
			d.run("backup", "")
			d.run("backup", "disk full")
			d.run("backup", "")
			if lists == "failure: day" {
				d.wantHeard("boss", "0s run.failed", "60h0m0s run.recovered")
			} else {
				d.wantHeard("boss", "0s run.failed", "60h0m0s run.recovered", "60h0m0s run.failed", "60h0m0s run.recovered")
			}
		})
	}
}
