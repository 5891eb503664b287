package api_test

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/apptest"
)

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its commands need a POSIX shell")
	}
}

func inAnHour() string { return time.Now().Add(time.Hour).Format(time.RFC3339) }

func TestARunIsStartedOnceAndCanBeWaitedFor(t *testing.T) {
	needShell(t)
	d := apptest.Start(t)
	d.Apply(`tasks: {t: {params: {n: "0"}, steps: [{name: one, exec: echo first}, {name: two, exec: 'echo "n=$EXECUTIVE_PARAM_N"'}]}}`)
	key := map[string]string{"Idempotency-Key": "k"}
	play(t, d,
		exchange{call: "POST tasks/t/runs", header: key, body: `{"params": {"n": 12345678901234567890}}`, status: 202, want: fields{"id": "1", "task": "t"}},
		exchange{call: "POST tasks/t/runs?wait=1m", header: key, body: "\uFEFF" + `{"params": {"n": "12345678901234567890"}}`, status: 200, want: fields{
			"id": "1", "status": "succeeded", "scheduled_at": nil, "steps.1.name": "two", "steps.1.attempts": 1, "steps.1.error": "",
		}},
		exchange{call: "POST tasks/t/runs", header: key, status: 409},
		exchange{call: "GET runs/1/log", status: 200, has: "first\n== two\nn=12345678901234567890\n"},
		exchange{call: "POST tasks/T/runs", body: `{"from_step": "two"}`, status: 202},
		exchange{call: "GET runs/2/log?follow=true", status: 200, has: "n=0", lacks: "first"},
		exchange{call: "GET runs?task=t&status=succeeded", status: 200, want: fields{"items.0.id": "2", "items.1.id": "1"}},
		exchange{call: "POST runs/1/stop", status: 409},
		exchange{call: "POST runs/1/rerun", status: 409},
		exchange{call: "POST tasks/u/runs", status: 404},
	)
}

func TestARunCanBePausedStoppedAndRerun(t *testing.T) {
	needShell(t)
	d := apptest.Start(t)
	d.Apply(`tasks: {slow: {steps: [{exec: sleep 600}]}, bad: {steps: [{exec: echo ok}, {exec: exit 3}]}}`)
	play(t, d,
		exchange{call: "POST tasks/slow/runs?wait=20ms", status: 202, want: fields{"status": "running"}},
		exchange{call: "POST runs/1/stop?wait=1m", status: 200, want: fields{"status": "stopped"}},
		exchange{call: "POST pauses", body: `{"task": "bad", "until": "` + inAnHour() + `"}`, status: 201},
		exchange{call: "POST tasks/bad/runs?wait=20ms", status: 202, want: fields{"status": "queued"}},
		exchange{call: "GET pauses", status: 200, want: fields{"items.0.task": "bad"}},
		exchange{call: "DELETE pauses?task=bad", status: 200, want: fields{"items.#": 1}},
		exchange{call: "GET runs/2?wait=1m", status: 200, want: fields{"status": "failed"}},
		exchange{call: "POST runs/2/rerun?wait=1m", status: 200, want: fields{"rerun_of": "2", "steps.0.status": "skipped", "steps.1.status": "failed"}},
		exchange{call: "POST tasks/slow/runs", status: 202},
		exchange{call: "POST tasks/slow/stop", status: 200, want: fields{"items.0.id": "4"}},
	)
}

func TestEventsAreTakenAllOrNone(t *testing.T) {
	array := func(n int) string {
		return "[" + strings.Repeat(`{"number":1,"message":"a,b"},`, n-1) + `{"number":2}]`
	}
	play(t, apptest.Start(t),
		exchange{call: "POST events", body: `{"number": 50001, "severity": 16, "message": "é\n😀", "source": "s", "server": "x", "database": "d"}`, status: 201, want: fields{"id": 1}},
		exchange{call: "POST events", body: `[{"number": 1}, {"number": 2, "severity": 26}]`, status: 422, has: "event 2"},
		exchange{call: "POST events", body: `[{"number": 1, "severty": 20}]`, status: 422, has: "severty"},
		exchange{call: "POST events", body: `[{"message": "a\u003a", "severty": 20}]`, status: 422, has: "severty"},
		exchange{call: "POST events", body: `[{"number": 1.5}]`, status: 422},
		exchange{call: "POST events", body: `[{"number": 1}`, status: 400},
		exchange{call: "POST events", body: `[{"number": 1}] x`, status: 400},
		exchange{call: "POST events", body: `[{"number": 1, "task": "t"}]`, status: 422},
		exchange{call: "POST events", body: `[{"number": 18446744073709551617}]`, status: 422},
		exchange{call: "POST events", body: array(10_001), status: 422, has: "limit of 10000"},
		exchange{call: "POST events", body: ` []`, status: 201, want: fields{"count": 0}},
		exchange{call: "POST events", body: array(10_000), status: 201, want: fields{"count": 10_000, "first_id": 2, "last_id": 10_001}},
		exchange{call: "GET events?limit=1000", status: 200, want: fields{"items.#": 1000, "items.0.id": 10_001}},
		exchange{call: "GET events?severity=16", status: 200, want: fields{"items.#": 1, "items.0.message": "é\n😀", "items.0.server": "x", "items.0.database": "d"}},
		exchange{call: "GET events/1", status: 200, want: fields{"source": "s"}},
		exchange{call: "POST events", body: `[{"severity": 0, "message": "\"at\": \ud83d\ude00\n\\", "server": "h:1"}]`, status: 201},
		exchange{call: "GET events/10002", status: 200, want: fields{"message": "\"at\": 😀\n\\", "server": "h:1"}},
		exchange{call: "GET events/20000/told", status: 404},
	)
}

func TestIncidentsAreSilencedAcknowledgedAndResolved(t *testing.T) {
	d := apptest.Start(t)
	d.Apply(`
operators: {app: {webhook: "` + d.URL + `/api/v1/refuses"}}
alerts:
  big: {match: {number: 50001}, notify: app}
  job: {heartbeat: {every: 1h}}`)
	_, _, job := send(t, d, exchange{call: "GET alerts/job"})
	heartbeat := at(job, "heartbeat_path")
	play(t, d,
		exchange{call: "POST events", body: `{"number": 50001}`, status: 201},
		exchange{call: "GET events/1/told", status: 200, want: fields{"notifications.0.operator": "app"}},
		exchange{call: "GET notifications", status: 200, want: fields{"items.0.alert": "big"}},
		exchange{call: "POST notifications/1/retry", status: 200},
		exchange{call: "POST operators/app/test", status: 200, want: fields{"items.0.ok": false}},
		exchange{call: "POST incidents/1/acknowledge", status: 200, want: fields{"state": "acknowledged"}},
		exchange{call: "POST incidents/1/resolve", status: 200, want: fields{"state": "resolved"}},
		exchange{call: "GET incidents?unresolved=true", status: 200, want: fields{"items.#": 0}},

		exchange{call: "GET alerts/job", as: "viewer", status: 200, lacks: heartbeat},
		exchange{call: "GET " + heartbeat + "?t=1", as: "nobody", status: 200},
		exchange{call: "POST " + heartbeat + "/fail", as: "nobody", body: "disk is full", status: 200},
		exchange{call: "GET incidents?alert=job", status: 200, has: "disk is full"},

		exchange{call: "POST silences", body: `{"alert": "job", "until": "` + inAnHour() + `"}`, status: 201, want: fields{"id": "1"}},
		exchange{call: "GET silences", status: 200, want: fields{"items.0.alert": "job"}},
		exchange{call: "DELETE silences/1", status: 204},
		exchange{call: "GET silences", status: 200, want: fields{"items.#": 0}},
	)
}
