package app

import (
	"cmp"

	"github.com/executive-sql/executive/internal/backup"
	"github.com/executive-sql/executive/internal/certs"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/monitor"
)

// wireUpkeep adds the services that watch over the others.
func (a *App) wireUpkeep() {
	a.Backups = &backup.Service{DB: a.DB, Dir: a.Dir, Keys: a.Keys, Engine: a.SQL.Engine, Output: a.Tasks.Output, Version: a.Version}
	doors := cmp.Or(a.front, a)
	a.Monitor = monitor.New(monitor.Options{
		DB: a.DB, Dir: a.Dir, Keys: a.Keys, Catalog: a.Catalog, Servers: a.Servers, Tasks: a.Tasks, Alerts: a.Alerts, Outbox: a.Outbox,
		Certificates: map[string]*certs.Pair{"https": doors.https.certificate, "tds": doors.tds.certificate},
		IsExposed:    doors.isExposed(), Version: a.Version,
	})
	a.Tasks.Reporter = a.Monitor.Observing(a.Tasks.Reporter)
}

// ExamineFolder checks the data folder of a daemon that is not running.
func ExamineFolder(dir datadir.Dir) []monitor.Finding {
	findings := monitor.ExamineFolder(dir, migrations...)
	if err := checkWhole(dir); err != nil {
		findings = append(findings, monitor.Finding{Check: "folder", Status: monitor.Problem, Detail: err.Error()})
	}
	return findings
}
