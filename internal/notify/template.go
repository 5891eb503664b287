package notify

import (
	htmltemplate "html/template"
	"io"
	"log/slog"
	"strings"
	"text/template"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
)

// Templates replace a channel's own wording. They are Go templates over a View.
type Templates struct {
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text,omitempty"`
	HTML    string `json:"html,omitempty"`
	Pager   string `json:"pager,omitempty"`
}

// A View is what a template sees.
type View struct {
	Message
	// Event is empty, not absent, when the message has none.
	Event eventlog.Event
	URL   string
}

func (t Templates) check(c *definition.Check) {
	for key, source := range map[string]string{"subject": t.Subject, "text": t.Text, "html": t.HTML, "pager": t.Pager} {
		c.At(key).Err(View{}.execute(io.Discard, source, key == "html"))
	}
}

// Render fills in a template, escaping values if it is HTML. It returns
// standard when there is no template, and when it fails, so that the message still goes.
func (v View) Render(source string, html bool, standard string) string {
	if source == "" {
		return standard
	}
	var out strings.Builder
	if err := v.execute(&out, source, html); err != nil {
		slog.Warn("a channel's template failed, so the standard wording is sent", "error", err)
		return standard
	}
	return out.String()
}

func (v View) execute(w io.Writer, source string, html bool) error {
	if source == "" {
		return nil
	}
	if html {
		t, err := htmltemplate.New("").Parse(source)
		if err != nil {
			return err
		}
		return t.Execute(w, v)
	}
	t, err := template.New("").Parse(source)
	if err != nil {
		return err
	}
	return t.Execute(w, v)
}
