package app

import (
	"net/http"

	"github.com/executive-sql/executive/api"
)

func (a *App) doors() *http.ServeMux {
	mux := http.NewServeMux()
	rest := api.New(api.Services{
		Auth: a.Auth, Secrets: a.Secrets, Catalog: a.Catalog, Servers: a.Servers, Tasks: a.Tasks, Events: a.Events,
		Alerts: a.Alerts, Outbox: a.Outbox, SQL: a.SQL, URL: a.URL, Version: a.Version,
	})
	for _, pattern := range api.Patterns {
		mux.Handle(pattern, rest)
	}
	return mux
}
