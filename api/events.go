package api

import (
	"bytes"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/eventlog"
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
