package api

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/monitor"
	"github.com/executive-sql/executive/internal/store"
)

const backupType = "application/gzip"

type health struct {
	Status string `json:"status"`
}

var healthy = health{"ok"}

func (s *server) upkeepRoutes() {
	route(s, get(healthPath, "Check health").withoutToken(), func(*call, *struct{}) (health, error) {
		return healthy, s.Monitor.Healthy()
	})
	route(s, get(readyPath, "Check readiness").withoutToken(), func(c *call, _ *struct{}) (health, error) {
		return healthy, s.Monitor.Ready(c.ctx)
	})
	s.metricsRoute(get("/metrics", "Read metrics"), s.Monitor.Metrics)
	s.metricsRoute(get("/metrics/tasks", "Read metrics of tasks"), s.Monitor.TaskMetrics)
	route(s, get(v1+"/doctor", "Examine the daemon"), func(c *call, _ *struct{}) (store.List[monitor.Finding], error) {
		return whole(s.Monitor.Examine(c.ctx, c.who))
	})
	binary := &huma.Schema{Type: huma.TypeString, Format: "binary"}
	stream(s, post(v1+"/backup", "Take a backup").gives(backupType, binary), func(c *call, _ *struct{}) error {
		return s.Backups.Write(c.ctx, c.who, download{c})
	})
	act(s, post(v1+"/key/rotate", "Rotate the key"), func(c *call, _ *struct{}) error { return s.Backups.Keys.Rotate(c.ctx, c.who) })
}

func (s *server) metricsRoute(o operation, find func(auth.Principal) (prometheus.Gatherer, error)) {
	stream(s, o.gives(textType, anyText), func(c *call, _ *struct{}) error {
		metrics, err := find(c.who)
		if c.begun = err == nil; c.begun {
			promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}).ServeHTTP(c.w, c.r)
		}
		return err
	})
}

// A download begins its reply at the first byte, so that a failure before that is still told as a problem.
type download struct{ *call }

func (d download) Write(p []byte) (int, error) {
	d.begin(backupType)
	return d.w.Write(p)
}
