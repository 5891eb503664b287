package notify_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/store"
)

// A world stands for every medium, for tests in virtual time.
type world struct {
	*notifytest.Outbox
	tried, arrived notifytest.Inbox[try]
	answer         func(context.Context, notify.Delivery) error
}

type try struct {
	notify.Delivery
	at time.Time
}

func (w *world) Send(ctx context.Context, d notify.Delivery) (string, error) {
	w.tried.Add(try{d, time.Now()})
	if w.answer != nil {
		if err := w.answer(ctx, d); err != nil {
			return "", err
		}
	}
	w.arrived.Add(try{d, time.Now()})
	return "", nil
}

func inWorld(t *testing.T, definitions string, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{}
		channels := map[notify.Medium]notify.Channel{notify.Email: w, notify.Slack: w, notify.PagerDuty: w, notify.Teams: w, notify.Webhook: w}
		w.Outbox = notifytest.NewOutbox(t, notify.Options{Channels: channels}, definitions)
		synctest.Wait()
		test(t, w)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) titles() (all []string) {
	for _, a := range w.arrived.All() {
		all = append(all, a.Title)
	}
	return all
}

func want[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

const (
	mailChannel = "channels: {mail: {type: smtp, host: mail.example.com, from: e@example.com}}\n"
	team        = mailChannel + `
operators:
  app: {webhook: "https://app.example.com/hook"}
  dba: {email: dba@example.com}
  boss: {email: boss@example.com, failsafe: true}`
)

var errDown = errors.New("connection refused")

func downFor(operator string, d time.Duration) func(context.Context, notify.Delivery) error {
	until := time.Now().Add(d)
	return func(_ context.Context, d notify.Delivery) error {
		if d.To.Operator == operator && time.Now().Before(until) {
			return errDown
		}
		return nil
	}
}

func numbered(n int, incident func(int) string) (all []notify.Message) {
	for i := range n {
		all = append(all, notify.Message{Type: notify.AlertFired, Title: fmt.Sprint(i), Count: i + 1, Incident: incident(i)})
	}
	return all
}

func unrelated(int) string { return "" }

func TestRetriesStartShortAreCappedAndKeepTheirID(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = downFor("app", 20*time.Minute)
		w.Tell("app", notify.Message{Title: "x"})
		pass(25 * time.Minute)
		tries := w.tried.All()
		for i, next := range tries[1:] {
			gap := next.at.Sub(tries[i].at)
			if gap < time.Second || gap > 3*time.Minute || (i == 0 && gap > 1200*time.Millisecond) || next.ID != tries[0].ID {
				t.Fatalf("attempt %d came after %v, with id %s after %s", i+2, gap, next.ID, tries[0].ID)
			}
		}
		if n := w.Settled()[0]; n.State != notify.Sent || n.Attempts != len(tries) || len(n.Failures) != 10 || n.Error != "" {
			t.Fatalf("after %d attempts: %+v", len(tries), n)
		}
	})
}

func TestRetryAfterHoldsBackEverythingForThatAddress(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		start := time.Now()
		w.answer = func(context.Context, notify.Delivery) error {
			if time.Now().Equal(start) {
				return notify.Busy{Err: errDown, Wait: 10 * time.Minute}
			}
			return nil
		}
		w.Tell("app", notify.Message{Title: "first"})
		pass(time.Second)
		w.Tell("app", notify.Message{Title: "second"})
		pass(9 * time.Minute)
		want(t, "early", w.titles())
		pass(time.Minute)
		want(t, "arrivals", []int{len(w.titles())}, 2)
	})
}

func TestAfterADayTheFailsafeOperatorHears(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = downFor("app", 48*time.Hour)
		w.Tell("app", notify.Message{Title: "backup failed", Error: "disk full"})
		pass(24*time.Hour - time.Second)
		want(t, "within the day", w.titles())
		pass(3 * time.Minute)
		want(t, "after the day", w.titles(), "Not delivered: backup failed")
		if got := w.arrived.All()[0]; got.To.To != "boss@example.com" || got.Error != "disk full" || !strings.Contains(got.Text, `webhook of operator "app"`) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestFailsafeOperatorsThatFailMakeNoLoop(t *testing.T) {
	inWorld(t, team+"\n  chief: {email: chief@example.com, failsafe: true}", func(t *testing.T, w *world) {
		w.answer = func(context.Context, notify.Delivery) error { return notify.Refusal{Err: errDown} }
		w.Tell("dba", notify.Message{Title: "x"})
		pass(time.Hour)
		want(t, "attempts", []int{len(w.tried.All())}, 3)
	})
}

func TestADeadAddressDoesNotFloodTheFailsafeOperator(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = func(_ context.Context, d notify.Delivery) error {
			if d.To.Operator == "app" {
				return notify.Refusal{Err: errDown}
			}
			return nil
		}
		w.Tell("app", numbered(100, unrelated)...)
		pass(time.Minute)
		if got := w.arrived.All(); len(got) != 10 || !strings.Contains(got[9].Text, "Further failures") {
			t.Fatalf("the fail-safe operator got %v", w.titles())
		}
	})
}

func TestAnIncidentsMessagesArriveInOrderThroughFailuresAndRestarts(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		var calls atomic.Uint64
		w.answer = func(context.Context, notify.Delivery) error {
			random := rand.New(rand.NewPCG(7, calls.Add(1)))
			if time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond); random.IntN(4) == 0 {
				return errDown
			}
			return nil
		}
		w.Tell("app", numbered(600, func(i int) string { return fmt.Sprint(i % 7) })...)
		for range 5 {
			pass(2 * time.Second)
			w.Stop()
			w.Start()
		}
		pass(time.Hour)
		last := map[string]int{}
		for _, a := range w.arrived.All() {
			if a.Count <= last[a.Incident] {
				t.Fatalf("incident %s: %d came after %d", a.Incident, a.Count, last[a.Incident])
			}
			last[a.Incident] = a.Count
		}
		want(t, "arrivals", []int{len(w.titles())}, 600)
	})
}

func TestASlowReceiverOrAPoisonMessageDelaysNoOther(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = func(ctx context.Context, d notify.Delivery) error {
			if d.To.Operator == "dba" {
				<-ctx.Done()
			} else if d.Title != "poison" {
				return nil
			}
			return errDown
		}
		w.Tell("dba", numbered(50, unrelated)...)
		w.Tell("app", notify.Message{Title: "poison", Incident: "a"})
		pass(time.Hour)
		w.Tell("app", notify.Message{Title: "held", Incident: "a"}, notify.Message{Title: "free", Incident: "b"})
		pass(time.Second)
		want(t, "arrivals", w.titles(), "free")
	})
}

func TestAReceiverThatIsDownIsNotHammeredAndThenGetsEverything(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = downFor("app", time.Minute)
		w.Tell("app", numbered(2000, unrelated)...)
		if pass(59 * time.Second); len(w.tried.All()) > 80 {
			t.Fatalf("%d attempts in a minute", len(w.tried.All()))
		}
		pass(3 * time.Second)
		backlog, err := w.Backlog()
		if len(w.titles()) != 2000 || backlog != 0 || err != nil {
			t.Fatalf("%d arrived, and %d wait (%v)", len(w.titles()), backlog, err)
		}
	})
}

func TestALaneThatWasIdleSendsAgainAndRepeatsNothing(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		for _, m := range numbered(4, unrelated) {
			w.Tell("app", m)
			pass(time.Minute)
		}
		want(t, "arrivals", w.titles(), "0", "1", "2", "3")
	})
}

func TestMendingAnAddressSendsWhatWaitsAtOnce(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = func(_ context.Context, d notify.Delivery) error {
			if !strings.Contains(d.Operator.Webhook.URL.Public, "right") {
				return errDown
			}
			return nil
		}
		w.Tell("app", notify.Message{Title: "x"})
		pass(time.Hour)
		if _, err := w.Apply(`operators: {app: {webhook: "https://right.example.com"}}`); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		want(t, "arrivals", w.titles(), "x")
	})
}

func TestAFailedNotificationCanBeRetriedWithItsID(t *testing.T) {
	inWorld(t, mailChannel+"operators: {dba: {email: [a@example.com, b@example.com]}}", func(t *testing.T, w *world) {
		start := time.Now()
		w.answer = func(_ context.Context, d notify.Delivery) error {
			if d.To.To == "a@example.com" && time.Now().Equal(start) {
				return notify.Refusal{Err: errDown}
			}
			return nil
		}
		w.Tell("dba", notify.Message{Title: "x", Error: "why"})
		pass(time.Hour)
		failed, _ := w.List(auth.System, notify.Filter{State: notify.Failed, Operator: "DBA"}, store.Page{})
		n := failed.Items[0]
		undelivered := func(since time.Time) int {
			found, _ := w.Undelivered(auth.System, since, 10)
			return len(found)
		}
		if all, lately := undelivered(start), undelivered(time.Now()); all != 1 || lately != 0 {
			t.Fatalf("%d are undelivered, and %d of them lately", all, lately)
		}
		if _, err := w.Retry(t.Context(), auth.Principal{Role: auth.Viewer}, n.ID); !errors.Is(err, fault.Forbidden) {
			t.Fatalf("a viewer's retry: %v", err)
		}
		if _, err := w.Retry(t.Context(), auth.System, n.ID); err != nil {
			t.Fatal(err)
		}
		pass(time.Second)
		if got := w.arrived.All(); len(got) != 2 || got[1].ID != n.MessageID || got[1].Error != "why" || undelivered(start) != 0 {
			t.Fatalf("got %+v", got)
		}
		if _, err := w.Retry(t.Context(), auth.System, n.ID); !errors.Is(err, fault.Conflict) {
			t.Fatalf("a retry of one that was sent: %v", err)
		}
	})
}

func TestNothingIsSentForATransactionThatFails(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		err := w.DB.Update(t.Context(), func(tx *store.Tx) error {
			w.Enqueue(tx, []string{"app"}, notify.Message{Title: "undone"})
			return errDown
		})
		w.Tell("app", notify.Message{Title: "kept"})
		pass(time.Second)
		want(t, fmt.Sprint("arrivals after ", err), w.titles(), "kept")
	})
}

func TestHeartbeatFollowsItsIntervalAndStopsWhenTheStoreDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pings notifytest.Inbox[string]
		ping := func(_ context.Context, url string) error { pings.Add(url); return nil }
		o := notifytest.NewOutbox(t, notify.Options{Ping: ping}, `channels: {alive: {type: heartbeat, url: "https://hc.example.com/1", every: 30s}}`)
		pass(time.Minute)
		want(t, "pings", pings.All(), slices.Repeat([]string{"https://hc.example.com/1"}, 3)...)
		if err := o.DB.Close(); err != nil {
			t.Fatal(err)
		}
		pass(2 * time.Minute)
		want(t, "pings", []int{len(pings.All())}, 3)
	})
}

func TestAQueueForADeadReceiverEndsAfterADayHoweverLong(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = downFor("app", 48*time.Hour)
		w.Tell("app", slices.Repeat([]notify.Message{{Incident: "storm"}}, 2000)...)
		pass(24*time.Hour + 3*time.Minute)
		last, err := w.Get(auth.System, 2000)
		if backlog, _ := w.Backlog(); backlog != 0 || err != nil || last.State != notify.Failed || last.Attempts != 0 || last.Error == "" {
			t.Fatalf("%d wait, and the last is %+v (%v)", backlog, last, err)
		}
	})
}

func TestAChannelThatPanicsFailsOnlyItsMessage(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = func(_ context.Context, d notify.Delivery) error {
			if d.Title == "0" {
				panic("broken")
			}
			return nil
		}
		w.Tell("dba", numbered(2, unrelated)...)
		pass(time.Second)
		want(t, "arrivals", w.titles(), "1", "Not delivered: 0")
	})
}
