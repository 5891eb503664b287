package copyspec

import (
	"strings"
	"testing"
)

func TestAnEndIsAPathAServerOrAURL(t *testing.T) {
	for text, want := range map[string]End{
		"orders.csv":                 {Path: "orders.csv"},
		`C:\out\a#1.csv`:             {Path: `C:\out\a#1.csv`},
		"/out/12:00.csv":             {Path: "/out/12:00.csv"},
		"./a:b.csv":                  {Path: "./a:b.csv"},
		"Book.XLSX#Sheet 1":          {Path: "Book.XLSX", Table: "Sheet 1"},
		"sales:public.totals":        {Server: "sales", Table: "public.totals"},
		"sqlite:local.db#t":          {URL: "sqlite:local.db", Table: "t"},
		"sqlite:main.t":              {Server: "sqlite", Table: "main.t"},
		"eu/sales 2:":                {Server: "eu/sales 2"},
		"postgres://a:pw@h:1/db#s.t": {URL: "postgres://a:pw@h:1/db", Table: "s.t"},
	} {
		if got := ParseEnd(text); got != want || got.Text() != text || strings.Contains(got.String(), "pw") {
			t.Errorf("%s: got %#v", text, got)
		}
	}
}

func TestAPasswordThatCutsItsURLIsRefusedUnseen(t *testing.T) {
	for _, from := range []string{"postgres://a:12#cret@h/db#t", "postgres://a:se/cret@h/db#t", "postgres://a:se%cret@h/db#t"} {
		spec := Copy{From: from, To: "a.csv"}
		if key, err := spec.Check(); key != "from" || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s: %s: %v", from, key, err)
		}
	}
}
