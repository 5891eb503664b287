package api

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

type health struct {
	Status string `json:"status"`
}

var healthy = health{"ok"}

func (s *server) daemonRoutes() {
	route(s, get(healthPath, "Check health").withoutToken(), func(*call, *struct{}) (health, error) {
		_, err := s.Tasks.Pauses(auth.System) // any read shows that the store answers
		return healthy, err
	})
	route(s, get(v1+"/cluster", "List nodes"), func(*call, *struct{}) (client.Cluster, error) {
		return client.Cluster{Nodes: []client.Node{{URL: s.URL, Leader: true, Version: s.Version}}}, nil
	})

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), metrics{s})
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	stream(s, get("/metrics", "Read metrics").gives(textType, anyText), func(c *call, _ *struct{}) error {
		c.begun = true
		scrape.ServeHTTP(c.w, c.r)
		return nil
	})
}

// metrics reads its figures from the store at each scrape, so a restart resets none.
type metrics struct{ *server }

// maxTaskSeries is how many tasks, by name, have series of their own.
const maxTaskSeries = 10_000

func metric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("executive_"+name, help, labels, nil)
}

var (
	buildInfo    = metric("build_info", "The daemon's version.", "version")
	taskCount    = metric("tasks", "Tasks that are defined.")
	tasksFailing = metric("tasks_failing", "Tasks whose latest run failed.")
	tasksRunning = metric("tasks_running", "Tasks with a run in progress.")
	runsQueued   = metric("runs_queued", "Runs that wait their turn.")
	taskFailed   = metric("task_last_run_failed", "Whether the task's latest run failed.", "task")
	taskSuccess  = metric("task_last_success_timestamp_seconds", "When the task last succeeded.", "task")
	eventCount   = metric("events_total", "Events that have been logged.")
	incidents    = metric("incidents_unresolved", "Incidents that are open or acknowledged.")
	backlog      = metric("notifications_pending", "Notifications that wait to be sent.")
)

// Describe sends nothing, which leaves the collector unchecked.
func (metrics) Describe(chan<- *prometheus.Desc) {}

func (m metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(buildInfo, 1, m.Version)
	if err := m.collectTasks(gauge); err != nil {
		out <- prometheus.NewInvalidMetric(taskCount, err)
	}
	if pending, err := m.Outbox.Backlog(); err != nil {
		out <- prometheus.NewInvalidMetric(backlog, err)
	} else {
		gauge(backlog, int64(pending))
	}
	if open, err := m.Alerts.Unresolved(); err != nil {
		out <- prometheus.NewInvalidMetric(incidents, err)
	} else {
		gauge(incidents, int64(open))
	}
	if last, err := store.Read(m.Tasks.DB, func(tx *store.Tx) (uint64, error) { return eventlog.LastID(tx), nil }); err != nil {
		out <- prometheus.NewInvalidMetric(eventCount, err)
	} else {
		out <- prometheus.MustNewConstMetric(eventCount, prometheus.CounterValue, float64(last))
	}
}

func (m metrics) collectTasks(gauge func(*prometheus.Desc, int64, ...string)) error {
	var count, failing, running, queued int64
	add := func(task tasks.Entry) {
		var failed int64
		if last := task.Standing.LastRun; last != nil && last.Status.IsFailure() {
			failed = 1
		}
		if task.Standing.Running != nil {
			running++
		}
		count, failing, queued = count+1, failing+failed, queued+int64(task.Standing.Queued)
		if count > maxTaskSeries {
			return
		}
		gauge(taskFailed, failed, task.Name)
		if at := task.Standing.LastSuccess; at != nil {
			gauge(taskSuccess, at.Unix(), task.Name)
		}
	}
	for page := (store.Page{Limit: store.MaxLimit}); ; {
		list, err := m.Tasks.List(auth.System, "", page)
		if err != nil {
			return err
		}
		for _, task := range list.Items {
			add(task)
		}
		if page.Cursor = list.Next; page.Cursor == "" {
			break
		}
	}
	gauge(taskCount, count)
	gauge(tasksFailing, failing)
	gauge(tasksRunning, running)
	gauge(runsQueued, queued)
	return nil
}
