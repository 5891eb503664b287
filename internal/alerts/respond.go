package alerts

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// A response is a run of an alert's task for each event.
type response struct {
	alert, task string
	incident    uint64
	// count is how many occurrences each run stands for.
	count  int
	events []*eventlog.Event
}

// ownDoing is why an event starts no response.
const ownDoing notify.Reason = "the alert's own response caused this event, so its task was not started again"

// respond starts the runs. It may append an event, so incidents must be saved before it.
func (s *Service) respond(tx *store.Tx, r response) error {
	if r.task == "" || len(r.events) == 0 {
		return nil
	}
	var looped []uint64
	events := slices.DeleteFunc(slices.Clone(r.events), func(e *eventlog.Event) bool {
		isLoop := hasName(e.Cause, r.alert)
		if isLoop {
			looped = append(looped, e.ID)
		}
		return isLoop
	})
	notify.Withhold(tx, ownDoing, r.alert, looped...)

	task, err := tasks.Definitions.Find(tx, r.task)
	if err == nil && !task.Spec.IsEnabled() {
		err = fault.Conflict.Errorf("the task is disabled")
	}
	by := auth.Principal{Name: "alert " + r.alert, Role: auth.Operator}
	for i, e := range events {
		cause := append(slices.Clip(e.Cause), r.alert)
		if err == nil {
			_, err = s.Tasks.StartIn(tx, by, tasks.Request{Task: r.task, Offers: r.offers(e), Trigger: tasks.ByAlert, Cause: cause})
		}
		if fault.KindOf(err) != "" {
			return s.reportRefusal(tx, r, events[i:], cause, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// offers are the parameters that the task gets if it declares them.
func (r response) offers(e *eventlog.Event) map[string]string {
	run := ""
	if e.Run != 0 {
		run = strconv.FormatUint(e.Run, 10)
	}
	return map[string]string{
		"alert": r.alert, "incident": strconv.FormatUint(r.incident, 10), "event_count": strconv.Itoa(r.count),
		"event_id": strconv.FormatUint(e.ID, 10), "event_time": e.Time.UTC().Format(time.RFC3339Nano),
		"event_number": strconv.Itoa(e.Number), "event_severity": strconv.Itoa(e.Severity), "event_message": e.Message,
		"event_source": e.Source, "event_server": e.Server, "event_database": e.Database, "event_task": e.Task, "event_run": run,
	}
}

func (s *Service) reportRefusal(tx *store.Tx, r response, unanswered []*eventlog.Event, cause []string, refusal error) error {
	// Each alert that a refusal matches could be refused in turn, in every order of them.
	if first := unanswered[0]; first.Number == eventlog.ResponseRefused {
		notify.Withhold(tx, notify.Reason("its task could not be started: "+refusal.Error()), r.alert, first.ID)
		return nil
	}
	which := fmt.Sprintf("event %d", unanswered[0].ID)
	if more := len(unanswered) - 1; more > 0 {
		which += fmt.Sprintf(" and %d more", more)
	}
	title := fmt.Sprintf("Alert %q could not start task %q", r.alert, r.task)
	e, err := s.log(tx, eventlog.Event{
		Number: eventlog.ResponseRefused, Severity: eventlog.Error, Source: eventlog.SourceDaemon, Task: r.task, Cause: cause,
		Message: fmt.Sprintf("%s for %s: %v", title, which, refusal),
	})
	if err != nil {
		return err
	}
	alert, _ := Definitions.Lookup(tx, r.alert)
	in := findOrOpen(tx, subject{KindResponse, r.alert}, alert.Spec.policy(KindResponse))
	in.Alert, in.Task = r.alert, r.task
	return s.occur(tx, in, notify.Message{Type: "alert.response_refused", Title: title, Alert: r.alert, Task: r.task, Event: e})
}

// log appends one event, and returns it as it was stored.
func (s *Service) log(tx *store.Tx, e eventlog.Event) (*eventlog.Event, error) {
	batch := []eventlog.Event{e}
	return &batch[0], s.Events.Append(tx, batch...)
}
