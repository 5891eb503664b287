package monitor

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/backup"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// Metrics returns the daemon's metrics, whose cost does not grow with the tasks that are well.
func (s *Service) Metrics(p auth.Principal) (prometheus.Gatherer, error) {
	return gatherer(p, collector(s.collectDaemon), s.runs.ended, s.runs.duration, s.runs.delay,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
}

// TaskMetrics returns the metrics of every task.
func (s *Service) TaskMetrics(p auth.Principal) (prometheus.Gatherer, error) {
	return gatherer(p, collector(s.collectTasks))
}

func gatherer(p auth.Principal, all ...prometheus.Collector) (prometheus.Gatherer, error) {
	if err := p.Require(auth.Viewer, "read metrics"); err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(all...)
	return registry, nil
}

// A collector reads its figures at each scrape, so a restart resets none.
type collector func(series) error

// Describe sends nothing, which leaves the collector unchecked.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	if err := c(out); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

type series chan<- prometheus.Metric

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("executive_"+name, help, labels, nil)
}

func (out series) gauge(desc *prometheus.Desc, value int, labels ...string) {
	out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

// instant gives 0 for never, so that a rule on its age fires then too.
func (out series) instant(desc *prometheus.Desc, at time.Time, labels ...string) {
	out.gauge(desc, max(0, int(at.Unix())), labels...)
}

// maxTaskSeries is how many tasks, by name, have series of their own in one scrape.
const maxTaskSeries = 10_000

func (s *Service) collectDaemon(out series) error {
	out.gauge(describe("build_info", "The daemon's version.", "version"), 1, s.Version)
	for door, pair := range s.Certificates {
		if pair != nil {
			expiry, _ := pair.Expiry()
			out.instant(describe("certificate_expiry_timestamp_seconds", "When the certificate that is served ends.", "door"), expiry, door)
		}
	}
	if info, err := os.Stat(s.Dir.Store()); err == nil {
		out.gauge(describe("store_bytes", "The size of the store's file."), int(info.Size()))
	}
	if usage, err := disk.Usage(string(s.Dir)); err == nil {
		out.gauge(describe("disk_free_bytes", "The room on the data folder's disk."), int(usage.Free))
	}
	pending, outboxErr := s.Outbox.Backlog()
	out.gauge(describe("notifications_pending", "Notifications that wait to be sent."), pending)
	open, alertsErr := s.Alerts.Unresolved()
	out.gauge(describe("incidents_unresolved", "Incidents that are open or acknowledged."), open)

	return errors.Join(outboxErr, alertsErr, s.DB.View(func(tx *store.Tx) error {
		census := tasks.TakeCensus(tx)
		out.gauge(describe("tasks", "Tasks that are defined."), census.Tasks)
		out.gauge(describe("tasks_failing", "Tasks whose latest run failed."), len(census.Failing))
		out.gauge(describe("runs_running", "Runs in progress."), census.Running)
		out.gauge(describe("runs_queued", "Runs that wait their turn."), census.Queued)
		out.gauge(describe("pauses", "Pauses in force, that after a restore among them."), census.Pauses)
		failing := describe("task_failing", "1 for each task whose latest run failed.", "task")
		for _, name := range census.Failing[:min(len(census.Failing), maxTaskSeries)] {
			out.gauge(failing, 1, name)
		}
		out.instant(describe("last_backup_timestamp_seconds", "When the last backup was taken, or 0."), backup.Latest(tx))
		out <- prometheus.MustNewConstMetric(describe("events_total", "Events that have been logged."), prometheus.CounterValue, float64(eventlog.LastID(tx)))
		return nil
	}))
}

func (s *Service) collectTasks(out series) error {
	var (
		lastFailed  = describe("task_last_run_failed", "Whether the task's latest run failed.", "task")
		lastSuccess = describe("task_last_success_timestamp_seconds", "When the task last succeeded, or 0.", "task")
		nextRun     = describe("task_next_run_timestamp_seconds", "When the task is next due.", "task")
	)
	return s.DB.View(func(tx *store.Tx) error {
		count := 0
		for name, standing := range tasks.Standings(tx) {
			if count++; count > maxTaskSeries {
				break
			}
			failed := 0
			if standing.LastRun != nil && standing.LastRun.Status.IsFailure() {
				failed = 1
			}
			out.gauge(lastFailed, failed, name)
			out.instant(lastSuccess, *cmp.Or(standing.LastSuccess, &time.Time{}), name)
			if standing.NextRun != nil {
				out.instant(nextRun, *standing.NextRun, name)
			}
		}
		return nil
	})
}
