package web

import (
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
)

func (d *Dashboard) deliveriesPage(r request) (page, error) {
	list, err := d.Outbox.List(r.who, notify.Filter{State: notify.State(r.query("state")), Operator: r.query("operator")}, r.paging())
	return page{title: "Deliveries", section: "deliveries", body: deliveriesBody(r, list)}, err
}

func (d *Dashboard) retryDelivery(r request) (reply, error) {
	return onID(r, "It will be tried again now.", func(id uint64) error { return errOf(d.Outbox.Retry(r.Context(), r.who, id)) })
}

func (d *Dashboard) testOperator(r request) (reply, error) {
	results, err := d.Outbox.SendTest(r.Context(), r.who, r.FormValue("name"))
	if err != nil {
		return reply{}, err
	}
	var lines []string
	allSent := true
	for _, result := range results {
		lines = append(lines, choose(result.OK, "Sent to "+result.String()+".", "Not sent to "+result.String()+": "+result.Error))
		allSent = allSent && result.OK
	}
	if !allSent {
		return reply{}, fault.Unavailable.Errorf("%s", strings.Join(lines, "\n"))
	}
	return reply{Message: strings.Join(lines, "\n")}, nil
}
