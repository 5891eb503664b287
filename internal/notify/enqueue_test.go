package notify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/store"
)

func (w *world) explain(t *testing.T, event uint64) string {
	telling, err := w.Explain(auth.System, event)
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	for _, n := range telling.Notifications {
		parts = append(parts, n.Operator+" "+string(n.Medium))
	}
	for _, o := range telling.Omissions {
		parts = append(parts, notify.Line(fmt.Sprintf("not %s %s (%s)", o.Operator, o.Medium, o.Reason)))
	}
	return strings.Join(parts, ", ")
}

func TestEveryEventSaysWhoWasToldOrWhyNot(t *testing.T) {
	// Virtual time begins on a Saturday.
	const boss = "\n  boss: {email: b@example.com, pager: 2@example.com, duty: mon, failsafe: true}"
	for _, c := range []struct {
		name, a  string
		audience notify.Audience
		action   notify.Action
		want     string
	}{
		{name: "all addresses", a: `{email: a@example.com, webhook: "http://h"}`, want: "a email, a webhook"},
		{name: "people", a: `{email: a@example.com, webhook: "http://h"}`, audience: notify.People, want: "a email"},
		{name: "webhooks", a: `{email: a@example.com, webhook: "http://h"}`, audience: notify.Webhooks, want: "a webhook"},
		{name: "a webhook is someone", a: `{webhook: "http://h"}` + boss, audience: notify.People},
		{name: "one copy for a mailbox", a: `{email: "a@example.com; A@example.com"}`, want: "a email"},
		{name: "duty holds back paging only", a: `{email: a@example.com, pager: 1@example.com, pagerduty: k, duty: weekdays}` + boss,
			want: "a email, boss email, boss pager, not a pager (off duty), not a pagerduty (off duty)"},
		{name: "a fail-safe operator who got the mail keeps their hours", a: `{email: a@example.com, pager: 1@example.com, duty: weekdays, failsafe: true}`,
			want: "a email, not a pager (off duty)"},
		{name: "good news needs no page", a: `{email: a@example.com, pager: 1@example.com, duty: weekdays}` + boss, action: notify.Resolve,
			want: "a email, not a pager (off duty)"},
		{name: "a resolution is not held back", a: `{pagerduty: k, duty: weekdays}`, action: notify.Resolve, want: "a pagerduty"},
		{name: "the fail-safe has no time off", a: `{pager: 1@example.com, duty: weekdays}` + boss, want: "boss email, boss pager, not a pager (off duty)"},
		{name: "no channel", a: `{slack: "#x"}`, want: "not a slack (no channel), not (no fail-safe operator)"},
		{name: "no address", a: `{}` + boss, want: "boss email, boss pager, not a (no address)"},
		{name: "disabled", a: `{email: a@example.com, enabled: false, failsafe: true}`, want: "not a (operator disabled), not (no fail-safe operator)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, mailChannel+"operators:\n  a: "+c.a, func(t *testing.T, w *world) {
				w.Update(func(tx *store.Tx) {
					w.EnqueueFor(tx, c.audience, []string{"A"}, notify.Message{Action: c.action, Event: &eventlog.Event{ID: 5}})
				})
				want(t, "told", []string{w.explain(t, 5)}, c.want)
			})
		})
	}
}

func TestWithNoOperatorNamedTheFailsafeHears(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		var exists bool
		w.Update(func(tx *store.Tx) { exists = notify.HasFailsafe(tx); w.Enqueue(tx, nil, notify.Message{}) })
		if n := w.Settled()[0]; !exists || n.Operator != "boss" || !n.Failsafe || n.State != notify.Sent {
			t.Fatalf("exists %v: %+v", exists, n)
		}
	})
}

func TestAStormsReasonsTakeFewWrites(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		var events []uint64
		for id := range uint64(10_000) {
			if id != 2000 {
				events = append(events, id+1)
			}
		}
		var writes int
		w.Update(func(tx *store.Tx) { notify.Withhold(tx, notify.Counted, "a", events...); writes = len(tx.Writes()) })
		const counted = "not (counted)"
		want(t, "reasons", []string{w.explain(t, 1), w.explain(t, 1024), w.explain(t, 2001), w.explain(t, 10_000), w.explain(t, 10_001)}, counted, counted, "", counted, "")
		if writes > 20 {
			t.Fatalf("%d writes", writes)
		}
	})
}

func TestDutyHoursFollowTheirZone(t *testing.T) {
	for _, c := range []struct {
		duty, at string
		paged    bool
	}{
		{`"mon-fri 09:00-17:00 Europe/Berlin"`, "2027-01-04T08:00:00Z", true},
		{`"mon-fri 09:00-17:00 Europe/Berlin"`, "2027-01-04T07:59:59Z", false},
		{`"mon-fri 09:00-17:00 Europe/Berlin"`, "2027-07-05T15:00:00Z", false},
		{`"Friday 22:00-6:00"`, "2027-01-09T05:59:00Z", true},
		{`"fri 22:00-06:00"`, "2027-01-08T05:00:00Z", false},
		{`"sat-mon"`, "2027-01-10T23:59:59Z", true},
		{`"18:00-24:00"`, "2027-01-10T00:00:00Z", false},
		{`[mon, {days: [tue, wed], from: "09:00", to: "10:00"}], timezone: Asia/Tokyo`, "2027-01-06T00:30:00Z", true},
	} {
		synctest.Test(t, func(t *testing.T) {
			at, _ := time.Parse(time.RFC3339, c.at)
			time.Sleep(time.Until(at))
			o := notifytest.NewOutbox(t, notify.Options{}, "operators: {a: {pagerduty: k, duty: "+c.duty+"}}")
			o.Update(func(tx *store.Tx) {
				if paged := o.Enqueue(tx, []string{"a"}, notify.Message{}) == 1; paged != c.paged {
					t.Errorf("duty %s at %s: paged is %v", c.duty, c.at, paged)
				}
			})
		})
	}
}

func TestMailUsesTheNamedChannelElseTheDefaultElseTheOldestThatIsNoFallback(t *testing.T) {
	const smtp = "type: smtp, host: h, from: e@example.com"
	for _, c := range []struct{ two, three, operator, want string }{
		{want: "one"},
		{three: ", fallback: one", want: "three"},
		{two: ", default: true", want: "two"},
		{three: ", default: true", operator: ", channels: TWO", want: "two"},
	} {
		definitions := fmt.Sprintf("channels: {one: {%s}, two: {%s}, three: {%s}}\noperators: {a: {email: a@example.com%s}}", smtp, smtp+c.two, smtp+c.three, c.operator)
		inWorld(t, definitions, func(t *testing.T, w *world) {
			w.Tell("a", notify.Message{})
			want(t, definitions, []string{w.Settled()[0].Channel}, c.want)
		})
	}
}

func TestSecretsAreMaskedInMessagesAndErrors(t *testing.T) {
	inWorld(t, "operators: {a: {pagerduty: hunter22}}", func(t *testing.T, w *world) {
		w.answer = func(context.Context, notify.Delivery) error {
			return notify.Refusal{Err: fmt.Errorf("bad key hunter22")}
		}
		const s = "key hunter22"
		w.Tell("a", notify.Message{
			Title: s, Text: s, Error: s, Output: s, Facts: []notify.Fact{{Name: "f", Value: s}},
			Event: &eventlog.Event{ID: 1, Message: s}, Run: json.RawMessage(`{"error":"key hunter22"}`),
		})
		shown, _ := json.Marshal([]any{w.Settled(), w.tried.All()[0].Message})
		if strings.Contains(string(shown), "hunter22") || strings.Count(string(shown), "key ********") != 10 {
			t.Fatal(string(shown))
		}
	})
}

func TestListPagesNewestFirst(t *testing.T) {
	inWorld(t, team, func(t *testing.T, w *world) {
		w.answer = downFor("dba", time.Hour)
		for _, m := range numbered(3, unrelated) {
			w.Tell("app", m)
			w.Tell("dba", m)
		}
		pass(time.Second / 2)
		for _, f := range []notify.Filter{{State: notify.Pending}, {State: notify.Sent}, {Operator: "app"}} {
			var titles []string
			for page := (store.Page{Limit: 2}); len(titles) == 0 || page.Cursor != ""; {
				list, err := w.List(auth.System, f, page)
				if err != nil || len(list.Items) == 0 {
					t.Fatal(f, err)
				}
				for _, n := range list.Items {
					titles = append(titles, n.Title)
				}
				page.Cursor = list.Next
			}
			want(t, fmt.Sprint(f), titles, "2", "1", "0")
		}
	})
}

func TestSendTestReportsEachAddress(t *testing.T) {
	inWorld(t, mailChannel+`operators: {a: {pager: 1@example.com, slack: "#x", duty: mon}}`, func(t *testing.T, w *world) {
		results, err := w.SendTest(t.Context(), auth.Principal{Name: "ann", Role: auth.Operator}, "A")
		if err != nil || !slices.Equal(results, []notify.TestResult{
			{Address: notify.Address{Operator: "a", Medium: notify.Pager, To: "1@example.com"}, OK: true, Channel: "mail"},
			{Address: notify.Address{Operator: "a", Medium: notify.Slack, To: "#x"}, Error: "no channel of type slack is defined"},
		}) {
			t.Fatalf("got %#v, %v", results, err)
		}
	})
}
