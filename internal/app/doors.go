package app

import "net/http"

func (a *App) doors() *http.ServeMux {
	mux := http.NewServeMux()
	return mux
}
