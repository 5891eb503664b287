package teams_test

import (
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/notify/teams"
)

func TestALargeMessageArrivesAsACardOfPlainText(t *testing.T) {
	s := notifytest.NewTeams(t)
	o := notifytest.NewOutbox(t, notifytest.Via(notify.Teams, teams.New()), "operators: {a: {teams: '"+s.URL+"/flow?sig=1'}}")
	long := strings.Repeat("<at>all</at> ", 2000)
	o.Tell("a", notify.Message{Title: "backup failed", Step: "dump", Text: long, Error: "[x](y) " + long, Output: long + "the end", Path: "/runs/1"})
	card := s.Wait(t, 1)[0].Body
	for _, part := range []string{"backup failed", "dump", "[x](y)", "the end", notifytest.BaseURL + "/runs/1"} {
		if !strings.Contains(card, part) {
			t.Errorf("no %q in %s", part, card)
		}
	}
	if strings.Contains(card, `"TextBlock"`) || strings.Contains(card, "FactSet") {
		t.Errorf("an element takes Markdown: %s", card)
	}
}
