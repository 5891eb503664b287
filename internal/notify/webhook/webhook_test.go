package webhook_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/notify/webhook"
	"github.com/executive-sql/executive/internal/store"
)

func start(t testing.TB, address string) (*notifytest.Outbox, *notifytest.Server[notifytest.Hook]) {
	hooks := notifytest.NewWebhook(t)
	address = strings.ReplaceAll(address, "HOST", strings.TrimPrefix(hooks.URL, "http://"))
	return notifytest.NewOutbox(t, notifytest.Via(notify.Webhook, webhook.New()), "operators:\n  app:\n    webhook: "+address), hooks
}

func TestTheBodyHasItsFixedShape(t *testing.T) {
	o, hooks := start(t, "http://HOST/hook")
	at := time.Date(2027, 3, 1, 2, 0, 0, 0, time.UTC)
	o.Tell("app", notify.Message{
		Type: notify.RunFailed, Time: at, Title: "t", Task: "backup", Step: "dump", Error: `a "quote"`, Path: "/runs/12",
		Event: &eventlog.Event{ID: 7, Time: at, Number: 49981, Severity: 16, Run: 12}, Run: json.RawMessage(`{"status":"failed"}`),
	})
	h := hooks.Wait(t, 1)[0]
	for _, part := range []string{
		`{"type":"run.failed","timestamp":"2027-03-01T02:00:00Z","data":{"task":"backup","run":"12","alert":null,"event":{"id":`,
		`"count":1,"url":"https://executive.example.com/runs/12"`, `"step":"dump","error":"a \"quote\""`, `"run_details":{"status":"failed"}`,
	} {
		if !strings.Contains(h.Body, part) {
			t.Errorf("no %s in %s", part, h.Body)
		}
	}
	if h.ID == "" || h.Header.Get("Content-Type") != "application/json" || h.Header.Get("webhook-signature") != "" {
		t.Errorf("headers %v", h.Header)
	}
}

func TestBothKindsOfSecretSign(t *testing.T) {
	for secret, key := range map[string]string{"whsec_c2VjcmV0IGtleSE=": "secret key!", "c2VjcmV0": "c2VjcmV0"} {
		o, hooks := start(t, `{url: "http://ann:pw@HOST", headers: {X-Key: abc}, secret: `+secret+"}")
		o.Tell("app", notify.Message{})
		h := hooks.Wait(t, 1)[0]
		if !h.Signed([]byte(key)) || h.Header.Get("X-Key") != "abc" || h.Header.Get("Authorization") != "Basic YW5uOnB3" {
			t.Errorf("secret %s: headers %v", secret, h.Header)
		}
	}
}

func TestOnly2xxIsSuccessAndARepeatKeepsItsID(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect, http.StatusNotFound, http.StatusServiceUnavailable} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			o, hooks := start(t, `{url: "http://HOST/hook", secret: key!}`)
			hooks.Answer(1, status, 0)
			o.Tell("app", notify.Message{})
			h, calls := hooks.Wait(t, 1)[0], hooks.Calls.All()
			if h.Path != "/hook" || h.ID != calls[0].Header.Get("webhook-id") || !h.Signed([]byte("key!")) || !strings.Contains(o.FirstError(), fmt.Sprint(status)) {
				t.Fatalf("calls %v", calls)
			}
		})
	}
}

func TestGoneIsFinal(t *testing.T) {
	o, hooks := start(t, "http://HOST")
	hooks.Answer(1, http.StatusGone, 0)
	o.Tell("app", notify.Message{})
	if n := o.Settled()[0]; n.State != notify.Failed || n.Attempts != 1 {
		t.Fatalf("%+v", n)
	}
}

func TestAnErrorDoesNotQuoteTheURL(t *testing.T) {
	o, hooks := start(t, "http://ann:hidden@HOST/hidden?token=hidden")
	hooks.SetDown(true)
	o.Tell("app", notify.Message{})
	if problem := o.FirstError(); strings.Contains(problem, "hidden") || !strings.Contains(problem, "127.0.0.1") {
		t.Fatal(problem)
	}
}

func TestAHeartbeatCallsItsURL(t *testing.T) {
	hooks := notifytest.NewWebhook(t)
	notifytest.NewOutbox(t, notify.Options{Ping: webhook.New().Ping}, "channels: {alive: {type: heartbeat, url: '"+hooks.URL+"/ping'}}")
	if h := hooks.Wait(t, 1)[0]; h.Method != http.MethodGet || h.Path != "/ping" {
		t.Fatalf("%+v", h)
	}
}

var fired = notify.Message{Type: notify.AlertFired, Title: "big-expense", Alert: "big-expense", Incident: "1", Event: &eventlog.Event{ID: 1, Message: "over budget"}}

func BenchmarkCommitToArrival(b *testing.B) {
	o, hooks := start(b, `{url: "http://HOST", secret: key!}`)
	var waits []time.Duration
	for b.Loop() {
		var committed time.Time
		o.Update(func(tx *store.Tx) {
			tx.AfterCommit(func() { committed = time.Now() })
			o.Enqueue(tx, []string{"app"}, fired)
		})
		waits = append(waits, hooks.Wait(b, len(waits)+1)[len(waits)].At.Sub(committed))
	}
	slices.Sort(waits)
	b.ReportMetric(float64(waits[len(waits)/2].Microseconds()), "µs-median")
}

func BenchmarkDrainTenThousand(b *testing.B) {
	o, hooks := start(b, `{url: "http://HOST", secret: key!}`)
	for b.Loop() {
		b.StopTimer()
		o.Stop()
		o.Tell("app", slices.Repeat([]notify.Message{fired}, 10_000)...)
		goal := len(hooks.All()) + 10_000
		b.StartTimer()
		o.Start()
		hooks.Wait(b, goal)
	}
}

func BenchmarkEnqueueAHundred(b *testing.B) {
	o, _ := start(b, "http://HOST")
	o.Stop()
	for batch := slices.Repeat([]notify.Message{fired}, 100); b.Loop(); {
		o.Tell("app", batch...)
	}
}
