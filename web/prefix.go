package web

import (
	"net/http"
	"net/url"
	"strings"
)

// parseHome reads the address that people use. One that cannot be read has no prefix.
func parseHome(address string) *url.URL {
	home, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil {
		return &url.URL{}
	}
	return home
}

// Under serves h both below the path of address and at the root, since a proxy may or may not take that path off.
func Under(address string, h http.Handler) http.Handler {
	home := parseHome(address)
	if home.Path == "" {
		return h
	}
	stripped := http.StripPrefix(home.Path, h)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == home.Path:
			http.Redirect(w, r, home.EscapedPath()+"/", http.StatusTemporaryRedirect)
		case strings.HasPrefix(r.URL.Path, home.Path+"/"):
			stripped.ServeHTTP(w, r)
		default:
			h.ServeHTTP(w, r)
		}
	})
}
