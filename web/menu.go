package web

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

const (
	// maxTrouble is how much of each kind of trouble is counted and listed.
	maxTrouble = 100
	// lostFor is how long a message that was given up on counts as trouble.
	lostFor = 7 * 24 * time.Hour
)

// trouble is what needs someone's attention.
type trouble struct {
	failed    []tasks.Entry
	incidents []alerts.Incident
	// undelivered are the messages that have failed at least once, and are recent or still being tried.
	undelivered []notify.Notification
}

func (d *Dashboard) trouble(who auth.Principal) (trouble, error) {
	most := store.Page{Limit: maxTrouble}
	failed, tasksErr := d.Tasks.Troubled(who, maxTrouble)
	incidents, alertsErr := d.Alerts.Incidents(who, alerts.Filter{Unresolved: true}, most)
	pending, pendingErr := d.Outbox.List(who, notify.Filter{State: notify.Pending}, most)
	lost, lostErr := d.Outbox.List(who, notify.Filter{State: notify.Failed}, most)
	undelivered := slices.Concat(
		slices.DeleteFunc(pending.Items, func(n notify.Notification) bool { return n.Error == "" }),
		slices.DeleteFunc(lost.Items, func(n notify.Notification) bool { return time.Since(n.CreatedAt) > lostFor }))
	return trouble{failed, incidents.Items, undelivered}, errors.Join(tasksErr, alertsErr, pendingErr, lostErr)
}

// unattended counts the incidents that no one has acknowledged.
func (t trouble) unattended() (n int) {
	for _, in := range t.incidents {
		n += choose(in.State == alerts.Open, 1, 0)
	}
	return n
}

// otherIncidents leaves out those that only say that a task has failed.
func (t trouble) otherIncidents() []alerts.Incident {
	return slices.DeleteFunc(slices.Clone(t.incidents), func(in alerts.Incident) bool { return in.Kind == alerts.KindFailure })
}

func (t trouble) total() int { return len(t.failed) + len(t.otherIncidents()) + len(t.undelivered) }

// tally writes a count that stops at maxTrouble.
func tally(n int) string {
	if n >= maxTrouble {
		return strconv.Itoa(maxTrouble-1) + "+"
	}
	return strconv.Itoa(n)
}

type menuEntry struct {
	path, label, icon string
	trouble           int
}

func (d *Dashboard) menu(r request, t trouble) []menuEntry {
	menu := []menuEntry{
		{"./", "Overview", "overview", 0},
		{"tasks", "Tasks", "tasks", len(t.failed)},
		{"runs", "Runs", "play", 0},
		{"events", "Events", "events", 0},
		{"incidents", "Incidents", "warning", t.unattended()},
		{"alerts", "Alerts", "bell", 0},
		{"operators", "Operators", "person", 0},
		{"channels", "Channels", "channel", 0},
		{"deliveries", "Deliveries", "send", len(t.undelivered)},
		{"servers", "Servers", "server", 0},
	}
	if r.can(auth.Editor) {
		menu = append(menu, menuEntry{"sql", "SQL", "console", 0})
	}
	if d.inbox != nil {
		menu = append(menu, menuEntry{"inbox", "Demo inbox", "mail", 0})
	}
	return menu
}
