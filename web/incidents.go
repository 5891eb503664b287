package web

import (
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/notify"
)

func (d *Dashboard) incidentsPage(r request) (page, error) {
	filter := alerts.Filter{Unresolved: r.query("show") == "", Alert: r.query("alert")}
	list, err := d.Alerts.Incidents(r.who, filter, r.paging())
	if err != nil {
		return page{}, err
	}
	silences, err := d.Alerts.Silences(r.who)
	return page{title: "Incidents", section: "incidents", body: incidentsBody(r, list, silences)}, err
}

func (d *Dashboard) incidentPage(r request) (page, error) {
	id, err := r.number("id")
	if err != nil {
		return page{}, err
	}
	in, err := d.Alerts.Incident(r.who, id)
	if err != nil {
		return page{}, err
	}
	var telling *notify.Telling
	// The event may have passed out of the log.
	if found, err := d.Alerts.Explain(r.who, in.Event); err == nil {
		telling = &found
	}
	return page{title: fmt.Sprint("Incident ", id), section: "incidents", body: incidentBody(r, in, telling)}, nil
}

// onID does something to whatever the form's id names.
func onID(r request, done string, act func(id uint64) error) (reply, error) {
	id, err := r.number("id")
	if err == nil {
		err = act(id)
	}
	return reply{Message: done}, err
}

func (d *Dashboard) acknowledge(r request) (reply, error) {
	return onID(r, "Acknowledged.", func(id uint64) error { return errOf(d.Alerts.Acknowledge(r.Context(), r.who, id)) })
}

func (d *Dashboard) resolve(r request) (reply, error) {
	return onID(r, "Resolved.", func(id uint64) error { return errOf(d.Alerts.Resolve(r.Context(), r.who, id)) })
}

func (d *Dashboard) endSilence(r request) (reply, error) {
	return onID(r, "The silence has ended.", func(id uint64) error { return d.Alerts.EndSilence(r.Context(), r.who, id) })
}

func (d *Dashboard) silence(r request) (_ reply, err error) {
	s := alerts.Silence{
		Alert: r.FormValue("alert"), Task: r.FormValue("task"), Server: r.FormValue("server"),
		All: r.FormValue("all") == "true", Reason: r.FormValue("reason"),
	}
	if s.Until, err = r.until(); err == nil {
		_, err = d.Alerts.CreateSilence(r.Context(), r.who, s)
	}
	return reply{Message: "Silenced " + scope(s) + "."}, err
}

// silenceFor is the narrowest silence that covers an incident, if one can.
func silenceFor(in *alerts.Incident) (s alerts.Silence, ok bool) {
	switch {
	case in.Alert != "":
		s.Alert = in.Alert
	case in.Task != "":
		s.Task = in.Task
	default:
		s.Server = in.Server
	}
	return s, s != alerts.Silence{}
}

// scope says what a silence covers.
func scope(s alerts.Silence) string {
	var parts []string
	for _, p := range [][2]string{{"alert", s.Alert}, {"task", s.Task}, {"server", s.Server}} {
		if p[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", p[0], p[1]))
		}
	}
	return choose(s.All, "everything", strings.Join(parts, " of "))
}
