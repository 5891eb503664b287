package email_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/email"
	"github.com/executive-sql/executive/internal/notify/notifytest"
)

func start(t *testing.T, channels string) *notifytest.Outbox {
	return notifytest.NewOutbox(t, notifytest.Via(notify.Email, email.New()), "channels: {mail: "+channels+`}
operators: {dba: {email: dba@example.com}, oncall: {pager: 555@example.com}}`)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

var failure = notify.Message{Type: notify.RunFailed, Title: "backup failed", Task: "backup", Step: "dump", Error: "disk full", Output: "one\ntwo\n", Path: "/runs/12"}

func TestMailGoesEncryptedAndSignedIn(t *testing.T) {
	for _, mode := range []string{"starttls", "implicit", ""} {
		s := notifytest.NewSMTP(t, notifytest.SMTPOptions{TLS: mode, Username: "ann", Password: "pw12"})
		start(t, s.Channel("username: ann, password: pw12")).Tell("dba", failure)
		m := s.Wait(t, 1)[0]
		if m.Encrypted != (mode != "") || m.Subject != "backup failed" || m.From != "executive@example.com" {
			t.Errorf("tls %q: %+v", mode, m)
		}
		for _, body := range []string{m.Text, m.HTML} {
			contains(t, body, "backup", "dump", "disk full", "two", notifytest.BaseURL+"/runs/12")
		}
	}
}

func TestByDefaultNothingGoesUnencryptedOrUnverified(t *testing.T) {
	for mode, cause := range map[string]string{"": "does not offer STARTTLS", "starttls": "certificate"} {
		s := notifytest.NewSMTP(t, notifytest.SMTPOptions{TLS: mode})
		o := start(t, fmt.Sprintf("{type: smtp, host: %s, port: %d, from: e@example.com}", s.Host, s.Port))
		o.Tell("dba", failure)
		if contains(t, o.FirstError(), cause); len(s.All()) > 0 {
			t.Error("the mail was sent")
		}
	}
}

func TestMailWaitsForAWrongPasswordToBeMended(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{Username: "ann", Password: "right"})
	o := start(t, s.Channel("username: ann, password: wrong"))
	o.Tell("dba", failure)
	contains(t, o.FirstError(), "sign in", "535")
	if _, err := o.Apply("channels: {mail: " + s.Channel("username: ann, password: right") + "}"); err != nil {
		t.Fatal(err)
	}
	contains(t, s.Wait(t, 1)[0].ID, o.Settled()[0].MessageID)
}

func TestADroppedConnectionIsTriedAgain(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	s.SetDown(true)
	o := start(t, s.Channel())
	o.Tell("dba", failure)
	o.FirstError()
	s.SetDown(false)
	if n := o.Settled()[0]; n.State != notify.Sent || len(s.All()) != 1 {
		t.Fatalf("%+v", n)
	}
}

func TestTheFallbackTakesOverAtOnce(t *testing.T) {
	first, second := notifytest.NewSMTP(t, notifytest.SMTPOptions{}), notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	first.SetDown(true)
	o := start(t, first.Channel("fallback: spare")+", spare: "+second.Channel("fallback: mail"))
	o.Tell("dba", failure)
	if n := o.Settled()[0]; n.Channel != "spare" || n.Attempts != 1 || len(second.All()) != 1 {
		t.Fatalf("%+v", n)
	}
}

func TestAnAccessTokenIsReusedUntilItIsRefused(t *testing.T) {
	for grant, keys := range map[string]string{
		"grant_type=client_credentials&scope=https%3A%2F%2Foutlook.office365.com%2F.default": "provider: microsoft",
		"grant_type=refresh_token&refresh_token=again":                                       "provider: google, refresh_token: again",
	} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			var asked notifytest.Inbox[string]
			issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				form, _ := io.ReadAll(r.Body)
				asked.Add(string(form))
				w.Header().Set("Content-Type", "application/json")
				_, _ = fmt.Fprintf(w, `{"access_token": "token%d", "expires_in": 3600}`, len(asked.All()))
			}))
			defer issuer.Close()
			s := notifytest.NewSMTP(t, notifytest.SMTPOptions{TLS: "starttls", Username: "executive@example.com", Token: "token2"})
			o := start(t, s.Channel("oauth2: {client_id: app, client_secret: shhh, token_url: '"+issuer.URL+"', "+keys+"}"))
			o.Tell("dba", failure, failure, failure)
			if s.Wait(t, 3); len(asked.All()) != 2 {
				t.Fatalf("token requests: %q", asked.All())
			}
			contains(t, asked.All()[1], "client_id=app&client_secret=shhh", grant)
		})
	}
}

func TestAHugeLogArrivesAsItsTailAndALink(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{MaxSize: 1 << 20})
	m := failure
	m.Output = strings.Repeat("a line of the log\n", 300_000) + "the last line\n"
	start(t, s.Channel()).Tell("dba", m)
	contains(t, s.Wait(t, 1)[0].Text, "the last line", "/runs/12")
}

func TestUsersTextStaysText(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	const nasty = "<script>\"é\"\r\nBcc: eve@example.com\r\n.\r\nend"
	start(t, s.Channel()).Tell("dba", notify.Message{Title: nasty, Task: nasty, Text: nasty, Error: nasty, Output: nasty})
	m := s.Wait(t, 1)[0]
	if m.Subject != `<script>"é" Bcc: eve@example.com . end` || m.Header.Has("Bcc") || len(m.To) != 1 || strings.Contains(m.HTML, "<script>") {
		t.Fatalf("%+v", m)
	}
	contains(t, m.Text, strings.ReplaceAll(nasty, "\r", ""))
}

func TestAPageIsShortPlainText(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	m := failure
	m.Error = strings.Repeat("disk full\n", 100)
	start(t, s.Channel()).Tell("oncall", m)
	if got := s.Wait(t, 1)[0]; got.HTML != "" || len(strings.TrimSpace(got.Text)) > 160 || !strings.HasPrefix(got.Text, "backup failed: disk full") {
		t.Fatalf("%+v", got)
	}
}

func TestTemplatesOverrideTheWording(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	m := failure
	m.Error = "a < b"
	start(t, s.Channel(`templates: {subject: "[prod]\n{{.Task}}", text: "{{.Error}} {{.Event.Number}}", html: "<b>{{.Error}}</b> {{.URL}}"}`)).Tell("dba", m)
	got := s.Wait(t, 1)[0]
	contains(t, got.Subject+"|"+got.Text+"|"+got.HTML, "[prod] backup|a < b 0|<b>a &lt; b</b> https://")
}

func TestAnIncidentsMailsReferToItsFirst(t *testing.T) {
	s := notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	start(t, s.Channel()).Tell("dba", notify.Message{Incident: "i", Action: notify.Trigger}, notify.Message{Incident: "i", Action: notify.Resolve})
	if m := s.Wait(t, 2); m[1].Header.Get("In-Reply-To") != m[0].ID || m[0].ID == m[1].ID {
		t.Fatalf("%+v", m)
	}
}
