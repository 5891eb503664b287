package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
)

// cookieName holds the port, because browsers share cookies among the daemons of one host.
func cookieName(r *http.Request) string {
	return "executive_session" + (&url.URL{Host: r.Host}).Port()
}

func sessionOf(r *http.Request) string {
	if cookie, err := r.Cookie(cookieName(r)); err == nil {
		return cookie.Value
	}
	return ""
}

func (d *Dashboard) setSession(w http.ResponseWriter, r *http.Request, session string, seconds int) {
	d.setCookie(w, r, cookieName(r), session, seconds)
}

func (d *Dashboard) setCookie(w http.ResponseWriter, r *http.Request, name, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: d.base, MaxAge: seconds, HttpOnly: true,
		// Strict would ask for a token again on every link from a mail.
		SameSite: http.SameSiteLaxMode,
		Secure:   r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || (d.home.Scheme == "https" && r.Host == d.home.Host),
	})
}

func (d *Dashboard) identify(r *http.Request) (request, error) {
	who, err := d.Auth.Session(auth.From(auth.Dashboard, r.RemoteAddr), sessionOf(r))
	return request{Request: r, who: who, base: d.base}, err
}

func (d *Dashboard) signInPage(w http.ResponseWriter, r *http.Request) {
	if code := r.URL.Query().Get("code"); code != "" && r.Method == http.MethodGet {
		d.trade(w, r, code, "That link has been used or has expired.")
		return
	}
	d.askToSignIn(w, r, http.StatusOK, "")
}

func (d *Dashboard) askToSignIn(w http.ResponseWriter, r *http.Request, status int, refusal string) {
	providers, err := d.OpenID.Choices()
	if err != nil {
		status, refusal = statusOf(err), sentence(err.Error())
	}
	render(w, r, status, signInForm(d.base, destination(r), r.PostFormValue("user"), refusal, providers))
}

func (d *Dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	d.trade(w, r, r.PostFormValue("token"),
		choose(r.PostFormValue("user") == "", "That token is not valid. With a password, give your name too.", "That name and password are not valid."))
}

// trade begins a session for a password, a token or a code, and goes on to the page that was asked for.
func (d *Dashboard) trade(w http.ResponseWriter, r *http.Request, credential, refusal string) {
	session, err := d.Auth.SignIn(r.Context(), auth.From(auth.Dashboard, r.RemoteAddr), r.PostFormValue("user"), credential)
	_, signedOut := d.identify(r)
	switch {
	case err == nil:
		d.setSession(w, r, session, int(auth.SessionLife.Seconds()))
	case signedOut == nil && r.Method == http.MethodGet:
		// The link was opened a second time in the browser that used it.
	default:
		if fault.KindOf(err) != fault.Unauthenticated {
			refusal = sentence(err.Error())
		}
		d.askToSignIn(w, r, statusOf(err), refusal)
		return
	}
	// http.Redirect would clean the path, and a task's name may hold what it removes.
	w.Header().Set("Location", d.base+destination(r)[1:])
	w.WriteHeader(http.StatusSeeOther)
}

// destination is the page that was asked for, if it is one of the dashboard's, without the prefix.
func destination(r *http.Request) string {
	next := r.FormValue("next")
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (d *Dashboard) signOut(w http.ResponseWriter, r request) error {
	if err := d.Auth.SignOut(r.Context(), sessionOf(r.Request)); err != nil {
		return err
	}
	d.setSession(w, r.Request, "", -1)
	writeJSON(w, http.StatusOK, reply{Location: "sign-in"})
	return nil
}
