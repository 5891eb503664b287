package web

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/servers"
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
	down        []servers.Health
}

func (d *Dashboard) findTrouble(who auth.Principal) (trouble, error) {
	failed, tasksErr := d.Tasks.Troubled(who, "", store.Page{Limit: maxTrouble})
	incidents, alertsErr := d.Alerts.Incidents(who, alerts.Filter{Unresolved: true}, store.Page{Limit: maxTrouble})
	undelivered, outboxErr := d.Outbox.Undelivered(who, time.Now().Add(-lostFor), maxTrouble)
	health, serversErr := d.Probes.Health(who)
	down := slices.DeleteFunc(health, func(h servers.Health) bool { return h.Error == "" })
	return trouble{failed.Items, incidents.Items, undelivered, down}, errors.Join(tasksErr, alertsErr, outboxErr, serversErr)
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

func (t trouble) total() int {
	return len(t.failed) + len(t.otherIncidents()) + len(t.undelivered) + len(t.down)
}

// tally writes a count that stops at maxTrouble.
func tally(n int) string {
	if n >= maxTrouble {
		return strconv.Itoa(maxTrouble-1) + "+"
	}
	return strconv.Itoa(n)
}

// A menuEntry with no path is the heading of those after it.
type menuEntry struct {
	path, label, icon string
	trouble           int
	hidden            bool
}

func (d *Dashboard) menu(r request) []menuEntry {
	return slices.DeleteFunc([]menuEntry{
		{path: "./", label: "Overview", icon: "overview"},
		{path: "tasks", label: "Tasks", icon: "tasks", trouble: len(r.failed)},
		{path: "runs", label: "Runs", icon: "play"},
		{label: "Alerting"},
		{path: "incidents", label: "Incidents", icon: "warning", trouble: r.unattended()},
		{path: "events", label: "Events", icon: "events"},
		{path: "alerts", label: "Alerts", icon: "bell"},
		{path: "operators", label: "Operators", icon: "person"},
		{path: "channels", label: "Channels", icon: "channel"},
		{path: "deliveries", label: "Deliveries", icon: "send", trouble: len(r.undelivered)},
		{path: "inbox", label: "Demo inbox", icon: "mail", hidden: d.inbox == nil},
		{label: "Data"},
		{path: "servers", label: "Servers", icon: "server", trouble: len(r.down)},
		{path: "sql", label: "SQL", icon: "console"},
		{path: "copy", label: "Import and export", icon: "upload", hidden: !r.can(auth.Editor)},
		{label: "Manage"},
		{path: "definitions", label: "Definitions", icon: "document"},
		{path: "audit", label: "Audit", icon: "history"},
		{path: "users", label: "Users and access", icon: "key", hidden: !r.can(auth.Admin)},
		{path: "system", label: "System", icon: "nodes"},
	}, func(e menuEntry) bool { return e.hidden })
}
