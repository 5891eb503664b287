package web

import (
	"errors"
	"fmt"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
)

// searchedEvents is how many events a filter looks through, until more are asked for.
const searchedEvents = 50_000

func (d *Dashboard) eventsPage(r request) (page, error) {
	filter, err := d.eventFilter(r)
	if err != nil {
		return page{}, err
	}
	first, err := d.Events.List(r.who, eventlog.Filter{Until: filter.Until}, store.Page{Limit: 1, Cursor: r.query("cursor")})
	if err != nil {
		return page{}, err
	}
	if len(first.Items) > 0 && r.query("depth") == "" {
		filter.After = max(first.Items[0].ID, searchedEvents) - searchedEvents
	}
	list, err := d.Events.List(r.who, filter, r.paging())
	var unsearched *eventlog.Event
	if e, err := d.Events.Get(r.who, filter.After); err == nil && filter.After > 0 && list.Next == "" && e.Time.After(filter.Since) {
		unsearched = &e
	}
	return page{title: "Events", section: "events", body: eventsBody(r, list, unsearched)}, err
}

func (d *Dashboard) eventFilter(r request) (eventlog.Filter, error) {
	number, numberErr := r.number("number")
	severity, severityErr := r.number("severity")
	run, runErr := r.number("run")
	hours, hoursErr := r.number("hours")
	f := eventlog.Filter{
		Number: int(number), Severity: int(severity), Run: run,
		Text: r.query("text"), Source: r.query("source"), Task: r.query("task"), Server: r.query("server"),
	}
	if hours > 0 {
		f.Since = time.Now().Add(-time.Duration(min(hours, 1e6)) * time.Hour)
	}
	// A run's events are written while it lasts. The margin is for a clock that is being corrected.
	const margin = time.Minute
	if found, err := d.Tasks.GetRun(r.who, run); err == nil && found.Count == 0 {
		if began := found.QueuedAt.Add(-margin); began.After(f.Since) {
			f.Since = began
		}
		if found.FinishedAt != nil {
			f.Until = found.FinishedAt.Add(margin)
		}
	}
	return f, errors.Join(numberErr, severityErr, runErr, hoursErr)
}

func (d *Dashboard) raiseEvent(r request) (reply, error) {
	number, numberErr := r.number("number")
	severity, severityErr := r.number("severity")
	if err := errors.Join(numberErr, severityErr); err != nil {
		return reply{}, err
	}
	raised, err := d.Events.Raise(r.Context(), r.who, eventlog.Event{
		Number: int(number), Severity: int(severity), Message: r.text("message"),
		Source: r.FormValue("source"), Server: r.FormValue("server"), Database: r.FormValue("database"),
	})
	if err != nil {
		return reply{}, err
	}
	return reply{Location: eventURL(raised[0].ID)}, nil
}

func (d *Dashboard) eventPage(r request) (page, error) {
	id, err := r.number("id")
	if err != nil {
		return page{}, err
	}
	event, err := d.Events.Get(r.who, id)
	if err != nil {
		return page{}, err
	}
	telling, err := d.Alerts.Explain(r.who, id)
	return page{title: fmt.Sprint("Event ", id), section: "events", body: eventBody(r, event, telling)}, err
}
