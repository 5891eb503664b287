package api_test

import (
	"net/url"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
)

func TestAnyNameIsOnePathSegment(t *testing.T) {
	d := apptest.Start(t)
	for _, name := range []string{"DatabaseBackup - USER_DATABASES - FULL", "etl/daily/runs", "a/../b", "//x/", "v1.2", "50% ?#&+", "夜間バッチ", "%2F"} {
		path := "tasks/" + url.PathEscape(name)
		play(t, d,
			exchange{call: "PUT " + path, body: `steps: [{exec: "exit 0"}]`, status: 201, want: fields{"name": name}},
			exchange{call: "POST " + path + "/runs?wait=1m", status: 200, want: fields{"task": name, "status": "succeeded"}},
			exchange{call: "GET runs?task=" + url.QueryEscape(name), status: 200, want: fields{"items.#": 1}},
			exchange{call: "DELETE " + path, status: 204},
			exchange{call: "GET " + path, status: 404},
		)
	}
}

const everyKind = `
servers:
  x: {url: "postgres://app:s3cr3t-word@db1/sales"}
channels:
  x: {type: smtp, host: mail.example.com, from: executive@example.com, username: u, password: s3cr3t-word}
operators:
  x: {email: dba@example.com}
calendars:
  x: {holidays: [2027-01-01]}
tasks:
  x: {enabled: false, schedules: "0 2 * * *", steps: [{exec: "exit 1"}]}
alerts:
  x: {heartbeat: {every: 1h}, notify: x}
`

func TestWhatGetGivesCanBePutBackUnchanged(t *testing.T) {
	d := apptest.Start(t)
	play(t, d, exchange{call: "POST apply?set=all", body: everyKind, status: 200, want: fields{"changes.#": 6}})
	d.RunTask("x", nil)
	for _, kind := range []string{"servers", "channels", "operators", "calendars", "tasks", "alerts"} {
		_, _, body := send(t, d, exchange{call: "GET " + kind + "/X"})
		play(t, d,
			exchange{call: "PUT " + kind + "/x", body: body, status: 200, lacks: "s3cr3t", want: fields{"name": "x", "revision": 1, "author": "admin"}},
			exchange{call: "GET " + kind, status: 200, lacks: "s3cr3t", want: fields{"items.#": 1, "items.0.name": "x", "next": ""}},
		)
	}
	play(t, d,
		exchange{call: "GET servers/x", status: 200, want: fields{"password.stored": true}},
		exchange{call: "GET export", status: 200, has: "stored: true", lacks: "s3cr3t"},
		exchange{call: "GET tasks/x", status: 200, want: fields{"enabled": false, "next_run": nil, "last_run.status": "failed", "schedules.0": "0 2 * * *"}},
		exchange{call: "POST tasks/x/enable", status: 200, lacks: `"next_run":null`, want: fields{"enabled": true}},
		exchange{call: "POST alerts/x/disable", status: 200, want: fields{"enabled": false}},
		exchange{call: "PUT tasks/x", body: `{schedule: "0 3 * * *", steps: [{exec: x}]}`, status: 422, has: "schedules"},
		exchange{call: "DELETE operators/x", status: 409},
	)
}

func TestApplyIsAllOrNothing(t *testing.T) {
	const a, b = "tasks:\n  a: {steps: [{exec: x}]}\n", "tasks:\n  b:\n    steps: [{exec: x}]\n"
	form := func(second, end string) string {
		const part = "--B\r\nContent-Disposition: form-data; name=file; filename="
		return part + "\"one/t.yaml\"\r\n\r\n" + a + "\r\n" + part + "\"two/t.yaml\"\r\n\r\n" + second + end
	}
	multipart := map[string]string{"Content-Type": "multipart/form-data; boundary=B"}
	play(t, apptest.Start(t),
		exchange{call: "POST apply?dry_run=true", body: a, status: 200, want: fields{"changes.0.action": "created", "warnings.#": 1}},
		exchange{call: "POST apply", header: multipart, body: form(b+"    retrys: 2\n", "\r\n--B--"), status: 422, want: fields{"errors.0.file": "two/t.yaml", "errors.0.line": 4}},
		exchange{call: "POST apply", header: multipart, body: form(b, ""), status: 400},
		exchange{call: "GET tasks", status: 200, want: fields{"items.#": 0}},
		exchange{call: "POST apply?set=s", header: multipart, body: form(b, "\r\n--B--"), status: 200, want: fields{"changes.#": 2}},
		exchange{call: "GET tasks?limit=1", status: 200, lacks: `"next":""`, want: fields{"items.#": 1}},
		exchange{call: "POST apply?prune=true", body: a, status: 422},
		exchange{call: "POST apply?set=s&prune=true", body: `{"tasks": {"a": {"steps": [{"exec": "x"}]}}}`, status: 200, want: fields{
			"changes.0.action": "unchanged", "changes.1.name": "b", "changes.1.action": "deleted",
		}},
	)
}

func TestPreviewIsInTheSchedulesZone(t *testing.T) {
	d := apptest.Start(t)
	d.Apply(`tasks: {t: {enabled: false, timezone: Europe/Berlin, schedules: "30 2 * * *", steps: [{exec: x}]}}`)
	const from = "&from=2027-03-27T01:30:00Z&count=2"
	times := fields{"times": "[2027-03-28T03:00:00+02:00 2027-03-29T02:30:00+02:00]"}
	play(t, d,
		exchange{call: "GET schedule/preview?task=t" + from, status: 200, want: times},
		exchange{call: "GET schedule/preview?spec=30+2+*+*+*&timezone=Europe/Berlin" + from, status: 200, want: times},
		exchange{call: "GET schedule/preview?spec=61+*+*+*+*", status: 422},
		exchange{call: "GET schedule/preview", status: 422},
	)
}

func TestStoredSecretStaysWithItsStep(t *testing.T) {
	d := apptest.Start(t)
	const check = `exec: 'test "$TOKEN" = "for-$EXECUTIVE_STEP"'`
	d.Apply(`tasks: {t: {steps: [{name: a, ` + check + `, env: {TOKEN: for-a}}, {name: b, ` + check + `, env: {TOKEN: for-b}}]}}`)
	kept := check + `, env: {TOKEN: {stored: true}}`
	play(t, d,
		exchange{call: "PUT tasks/t", body: `steps: [{name: new, ` + kept + `}]`, status: 422, has: "no secret is stored"},
		exchange{call: "PUT tasks/t", body: `steps: [{name: b, ` + kept + `}, {name: a, ` + kept + `}]`, status: 200},
		exchange{call: "POST tasks/t/runs?wait=1m", status: 200, want: fields{"status": "succeeded"}},
	)
}
