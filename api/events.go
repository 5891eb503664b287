package api

import (
	"bytes"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

func (s *server) eventRoutes() {
	reply := &huma.Schema{AnyOf: []*huma.Schema{s.schemaOf(eventlog.Event{}), s.schemaOf(client.Raised{})}}
	route(s, post(v1+"/events", "Raise events").takes(jsonType, oneOrMany(s.schemaOf(client.NewEvent{}))).
		gives(jsonType, reply).status(http.StatusCreated), s.raise)
	route(s, get(v1+"/events", "List events"), s.listEvents)
	route(s, get(v1+"/events/{id}", "Get event"), byID("event", func(c *call, id uint64) (eventlog.Event, error) {
		return s.Events.Get(c.who, id)
	}))
	route(s, get(v1+"/events/{id}/told", "Say who was told"), byID("event", func(c *call, id uint64) (notify.Telling, error) {
		return s.Alerts.Explain(c.who, id)
	}))
}

// raise answers one event with itself, and an array with its range of ids.
func (s *server) raise(c *call, _ *struct{}) (any, error) {
	body, err := c.readText(maxEvents)
	if err != nil {
		return nil, err
	}
	many := bytes.HasPrefix(body, []byte("["))
	batch, err := decodeEvents(body, many)
	if err != nil {
		return nil, err
	}
	switch batch, err = s.Events.Raise(c.ctx, c.who, batch...); {
	case err != nil || len(batch) == 0:
		return client.Raised{}, err
	case many:
		return client.Raised{Count: len(batch), FirstID: batch[0].ID, LastID: batch[len(batch)-1].ID}, nil
	}
	return batch[0], nil
}

func decodeEvents(body []byte, many bool) ([]eventlog.Event, error) {
	given, into := make([]client.NewEvent, 1), any(nil)
	if into = &given[0]; many {
		// Commas bound the count, so a body of millions of empty objects is refused before it takes gigabytes.
		if bytes.Count(body, []byte(",")) >= eventlog.MaxBatch && countItems(body) > eventlog.MaxBatch {
			return nil, fault.Invalid.Errorf("more events than the limit of %d at a time", eventlog.MaxBatch)
		}
		given, into = make([]client.NewEvent, 0, min(bytes.Count(body, []byte("{")), eventlog.MaxBatch)), &given
	}
	if err := decodeJSON(body, into); err != nil {
		return nil, err
	}
	batch := make([]eventlog.Event, len(given))
	for i, e := range given {
		batch[i] = eventlog.Event{Number: e.Number, Severity: e.Severity, Message: e.Message, Source: e.Source, Server: e.Server, Database: e.Database}
	}
	return batch, nil
}

// skipped is any JSON value, and takes no memory.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func countItems(array []byte) int {
	var items []skipped
	_ = decodeJSON(array, &items) // decoding the events reports it
	return len(items)
}

func (s *server) listEvents(c *call, in *struct {
	Paging
	Number   int       `query:"number"`
	Severity int       `query:"severity" doc:"The least"`
	Text     string    `query:"text" doc:"A part of the message"`
	Source   string    `query:"source"`
	Server   string    `query:"server"`
	Database string    `query:"database"`
	Task     string    `query:"task"`
	Run      uint64    `query:"run"`
	After    uint64    `query:"after" doc:"Only events with greater ids"`
	Since    time.Time `query:"since"`
}) (store.List[eventlog.Event], error) {
	return s.Events.List(c.who, eventlog.Filter{
		Number: in.Number, Severity: in.Severity, Text: in.Text, Source: in.Source, Server: in.Server,
		Database: in.Database, Task: in.Task, Run: in.Run, After: in.After, Since: in.Since,
	}, in.page())
}
