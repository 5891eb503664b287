package web

import (
	"errors"
	"fmt"

	"github.com/executive-sql/executive/internal/eventlog"
)

func (d *Dashboard) eventsPage(r request) (page, error) {
	number, numberErr := r.number("number")
	severity, severityErr := r.number("severity")
	run, runErr := r.number("run")
	if err := errors.Join(numberErr, severityErr, runErr); err != nil {
		return page{}, err
	}
	list, err := d.Events.List(r.who, eventlog.Filter{
		Number: int(number), Severity: int(severity), Run: run,
		Text: r.query("text"), Source: r.query("source"), Task: r.query("task"), Server: r.query("server"),
	}, r.paging())
	return page{title: "Events", section: "events", body: eventsBody(r, list)}, err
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
