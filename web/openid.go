package web

import (
	"net/http"
	"net/url"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/openid"
)

// attemptLife is how long a person has to sign in at their provider.
const attemptLife = 15 * time.Minute

func attemptCookie(r *http.Request) string { return cookieName(r) + "_attempt" }

// signInWith sends the browser to a provider.
func (d *Dashboard) signInWith(w http.ResponseWriter, r *http.Request) {
	page, a, err := d.OpenID.Begin(r.Context(), r.PathValue("provider"))
	if err != nil {
		d.refuseSignIn(w, r, err)
		return
	}
	kept := url.Values{"provider": {a.Provider}, "state": {a.State}, "nonce": {a.Nonce}, "verifier": {a.Verifier}}
	// A browser drops a cookie of more than 4 KB, and the sign-in with it.
	if next := destination(r); len(url.QueryEscape(next)) < 2000 {
		kept.Set("next", next)
	}
	d.setCookie(w, r, attemptCookie(r), kept.Encode(), int(attemptLife.Seconds()))
	http.Redirect(w, r, page, http.StatusSeeOther)
}

// signInCallback takes the browser back from its provider.
func (d *Dashboard) signInCallback(w http.ResponseWriter, r *http.Request) {
	var kept url.Values
	if cookie, err := r.Cookie(attemptCookie(r)); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // what is missing fails the attempt
	}
	d.setCookie(w, r, attemptCookie(r), "", -1)
	r.Form = url.Values{"next": kept["next"]}
	a := openid.Attempt{Provider: kept.Get("provider"), State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	session, err := d.OpenID.Finish(r.Context(), auth.From(auth.Dashboard, r.RemoteAddr), a, r.URL.Query())
	if err != nil {
		d.refuseSignIn(w, r, err)
		return
	}
	d.setSession(w, r, session, int(auth.ProvidedSessionLife.Seconds()))
	w.Header().Set("Location", d.base+destination(r)[1:])
	w.WriteHeader(http.StatusSeeOther)
}

func (d *Dashboard) refuseSignIn(w http.ResponseWriter, r *http.Request, err error) {
	d.askToSignIn(w, r, statusOf(err), sentence(err.Error()))
}
