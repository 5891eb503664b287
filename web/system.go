package web

import (
	"fmt"

	"github.com/executive-sql/executive/internal/worker/hub"
)

type systemView struct {
	request
	version, url string
	workers      []hub.Worker
}

func (d *Dashboard) systemPage(r request) (_ page, err error) {
	v := systemView{request: r, version: d.Version, url: d.URL}
	v.workers, err = d.Workers.List(r.who)
	return page{title: "System", section: "system", body: v.body()}, err
}

var workerStates = map[hub.State]state{
	hub.Unseen:    {"Not seen yet", "circle", "quiet"},
	hub.Connected: {"Connected", "check", "good"},
	hub.Stopped:   {"Stopped", "stop", "quiet"},
	hub.Lost:      {"Lost", "cross", "bad"},
}

func (d *Dashboard) addWorker(r request) (reply, error) {
	name := r.FormValue("name")
	token, err := d.Workers.Enrol(r.Context(), r.who, name, r.list("labels"))
	if err != nil {
		return reply{}, err
	}
	return r.fragment(shownOnce("The token of worker "+name, token, "executive worker --connect ADDR --token-file FILE"))
}

func (d *Dashboard) removeWorker(r request) (reply, error) {
	name := r.FormValue("name")
	return reply{Message: fmt.Sprintf("Removed %q.", name)}, d.Workers.Remove(r.Context(), r.who, name)
}
