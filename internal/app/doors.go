package app

import (
	"net/http"

	"github.com/executive-sql/executive/api"
	"github.com/executive-sql/executive/web"
)

func (a *App) doors() *http.ServeMux {
	mux := http.NewServeMux()
	rest := api.New(api.Services{
		Auth: a.Auth, Secrets: a.Secrets, Catalog: a.Catalog, Servers: a.Servers, Tasks: a.Tasks, Events: a.Events,
		Alerts: a.Alerts, Outbox: a.Outbox, SQL: a.SQL, Copies: a.Copies, Workers: a.Workers, URL: a.URL, Version: a.Version,
		Cluster: a.Cluster, Backups: a.Backups, Monitor: a.Monitor,
	})
	for _, pattern := range api.Patterns {
		mux.Handle(pattern, rest)
	}
	a.Dashboard = web.New(web.Services{
		DB: a.DB, Auth: a.Auth, Audit: a.Audit, OpenID: a.OpenID, Secrets: a.Secrets, Catalog: a.Catalog, Servers: a.Servers, Tasks: a.Tasks, Events: a.Events,
		Alerts: a.Alerts, Outbox: a.Outbox, SQL: a.SQL, URL: a.URL,
		Probes: a.Probes, Workers: a.Workers, Copies: a.Copies, Vet: Vet, Cluster: a.Cluster, Backups: a.Backups, Doctor: a.Monitor, Version: a.Version,
	})
	mux.Handle("/", a.Dashboard)
	return mux
}
