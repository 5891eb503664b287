package pagerduty_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/notify/pagerduty"
)

func start(t *testing.T) (*notifytest.Outbox, *notifytest.Server[notifytest.Page]) {
	s := notifytest.NewPagerDuty(t)
	return notifytest.NewOutbox(t, notifytest.Via(notify.PagerDuty, pagerduty.New()), "operators: {a: {pagerduty: {key: R0UT1NG, api_url: '"+s.URL+"'}}}"), s
}

func wantActions(t *testing.T, pages []notifytest.Page, want ...string) {
	t.Helper()
	same := func(p notifytest.Page, action string) bool {
		return p.Action == action && p.DedupKey == pages[0].DedupKey
	}
	if !slices.EqualFunc(pages, want, same) {
		t.Fatalf("got %+v, want %q under one key", pages, want)
	}
}

func TestALongErrorIsCutInTheSummaryAndWholeInTheDetails(t *testing.T) {
	o, s := start(t)
	long := strings.Repeat("é", 2000)
	o.Tell("a", notify.Message{Title: "backup failed", Error: long})
	if p := s.Wait(t, 1)[0]; !strings.HasPrefix(p.Payload.Summary, "backup failed: éé") || p.Payload.Details["error"] != long || p.RoutingKey != "R0UT1NG" {
		t.Fatalf("%+v", p)
	}
}

func TestARetriedTriggerDoesNotReopenAResolvedAlert(t *testing.T) {
	o, s := start(t)
	s.Answer(1, http.StatusInternalServerError, 0)
	for _, action := range []notify.Action{notify.Trigger, notify.Update, notify.Acknowledge, notify.Resolve} {
		o.Tell("a", notify.Message{Title: "x", Incident: strings.Repeat("k", 300), Action: action})
	}
	wantActions(t, s.Wait(t, 4), "trigger", "trigger", "acknowledge", "resolve")
}

func TestGoodNewsPagesNoOne(t *testing.T) {
	o, s := start(t)
	o.Tell("a", notify.Message{Type: notify.RunSucceeded, Title: "x"})
	wantActions(t, s.Wait(t, 1), "")
}

func TestATestLeavesNoAlertOpen(t *testing.T) {
	o, s := start(t)
	if results, err := o.SendTest(t.Context(), auth.System, "a"); err != nil || !results[0].OK {
		t.Fatal(results, err)
	}
	wantActions(t, s.All(), "trigger", "resolve")
}

func TestAnInvalidEventIsFinal(t *testing.T) {
	o, s := start(t)
	s.Answer(1, http.StatusBadRequest, 0)
	o.Tell("a", notify.Message{Title: "x"})
	if n := o.Settled()[0]; n.State != notify.Failed {
		t.Fatalf("%+v", n)
	}
}
