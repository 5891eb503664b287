package execute_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/mysql"
	"github.com/executive-sql/executive/internal/queryengine/connector/postgres"
	"github.com/executive-sql/executive/internal/queryengine/connector/sqlite"
	"github.com/executive-sql/executive/internal/queryengine/connector/trino"
	"github.com/executive-sql/executive/internal/queryengine/standalone"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/testdb"
)

// The linked servers of the tests, and the name for local tables.
const (
	pg    = "pg"
	maria = "maria"
	lite  = "lite"
	lake  = "lake" // Trino
	here  = "here"
)

var everywhere = []string{here, lite, pg, maria}

// world is an engine with some linked servers, each a new database.
type world struct {
	testing.TB
	engine  *queryengine.Engine
	host    *standalone.Host
	session *queryengine.Session
	urls    map[string]string
}

func newWorld(t testing.TB, servers ...string) *world {
	return newWorldWith(t, queryengine.Options{}, servers...)
}

func newWorldWith(t testing.TB, options queryengine.Options, servers ...string) *world {
	t.Helper()
	options.SpillDir = t.TempDir()
	w := &world{TB: t, urls: map[string]string{}}
	for _, name := range servers {
		if start := map[string]func(testing.TB) string{pg: testdb.Postgres, maria: testdb.MySQL, lite: testdb.SQLite, lake: trinoSchema}[strings.TrimRight(name, "0123456789")]; start != nil && w.urls[name] == "" {
			w.urls[name] = start(t)
		}
	}
	w.engine, w.host = queryengine.New(options), standalone.New(connector.Drivers{postgres.Driver, mysql.Driver, sqlite.Driver, trino.Driver})
	t.Cleanup(func() {
		if err := errors.Join(w.engine.Close(), w.host.Close()); err != nil {
			t.Error(err)
		}
	})
	for name, url := range w.urls {
		if err := w.host.Link(name, connector.Config{URL: url}, queryengine.ServerOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	w.session = w.newSession()
	return w
}

func (w *world) newSession() *queryengine.Session {
	s := w.engine.NewSession(queryengine.SessionOptions{Host: w.host.ForSession()})
	w.Cleanup(func() {
		if err := s.Close(); err != nil {
			w.Error(err)
		}
	})
	return s
}

// on runs statements on a server in its own dialect, or here in T-SQL.
func (w *world) on(server string, statements ...string) {
	w.Helper()
	if server == here {
		w.want(strings.Join(statements, ";\n"), "")
		return
	}
	if server == lake {
		w.onTrino(statements)
		return
	}
	testdb.Exec(w, w.urls[server], statements...)
}

// transcript is a Sink that writes a line for each row, with | between its values, and one for each error.
type transcript struct {
	queryengine.Discard
	lines  []string
	errors []string
}

func (t *transcript) Rows(batch *types.Batch) error {
	for i := range batch.Rows {
		var cells []string
		for _, v := range batch.Row(i) {
			cells = append(cells, v.String())
		}
		t.lines = append(t.lines, strings.Join(cells, "|"))
	}
	return nil
}

func (t *transcript) Message(m queryengine.Message) error {
	if m.IsError() {
		t.lines, t.errors = append(t.lines, fmt.Sprint("error ", m.Number)), append(t.errors, m.String())
	}
	return nil
}

func (w *world) runIn(s *queryengine.Session, script string) *transcript {
	w.Helper()
	out := &transcript{}
	if err := s.Run(w.Context(), script, out); err != nil && len(out.errors) == 0 {
		w.Fatalf("%s: %v", script, err)
	}
	return out
}

func (w *world) run(script string) *transcript {
	w.Helper()
	return w.runIn(w.session, script)
}

func (w *world) want(script, want string) {
	w.Helper()
	w.wantIn(w.session, script, want)
}

func (w *world) wantIn(s *queryengine.Session, script, want string) {
	w.Helper()
	if out := w.runIn(s, script); strings.Join(out.lines, "\n") != want {
		w.Errorf("%s\ngave\n%s\n%s\nwant\n%s", script, strings.Join(out.lines, "\n"), strings.Join(out.errors, "\n"), want)
	}
}

func (w *world) explain(script string, analyze bool) string {
	w.Helper()
	text, err := w.session.Explain(w.Context(), script, analyze)
	if err != nil {
		w.Fatalf("%s: %v", script, err)
	}
	return text
}

var placeholder = regexp.MustCompile(`\$([a-z]\w*)`)

// placed turns each $table into that table's name on the server that at gives.
func placed(script string, at func(table string) string) string {
	return placeholder.ReplaceAllStringFunc(script, func(found string) string {
		switch server := at(found[1:]); server {
		case "":
			return found
		case here:
			return found[1:]
		default:
			return server + "..." + found[1:]
		}
	})
}
