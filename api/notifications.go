package api

import (
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

func (s *server) notificationRoutes() {
	route(s, get(v1+"/notifications", "List notifications"), func(c *call, in *struct {
		Paging
		State    string `query:"state" doc:"pending, sent or failed"`
		Operator string `query:"operator"`
		Event    uint64 `query:"event"`
	}) (store.List[notify.Notification], error) {
		return s.Outbox.List(c.who, notify.Filter{State: notify.State(in.State), Operator: in.Operator, Event: in.Event}, in.page())
	})
	route(s, get(v1+"/notifications/{id}", "Get notification"), byID("notification", func(c *call, id uint64) (notify.Notification, error) {
		return s.Outbox.Get(c.who, id)
	}))
	route(s, post(v1+"/notifications/{id}/retry", "Retry notification"), byID("notification", func(c *call, id uint64) (notify.Notification, error) {
		return s.Outbox.Retry(c.ctx, c.who, id)
	}))
	route(s, post(v1+"/operators/{name}/test", "Test operator"), func(c *call, in *Named) (store.List[notify.TestResult], error) {
		return whole(s.Outbox.SendTest(c.ctx, c.who, in.Name))
	})
}
