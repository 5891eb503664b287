package pump

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	mysqldriver "github.com/executive-sql/executive/internal/queryengine/connector/mysql"
	postgresdriver "github.com/executive-sql/executive/internal/queryengine/connector/postgres"
	sqlitedriver "github.com/executive-sql/executive/internal/queryengine/connector/sqlite"
	"github.com/executive-sql/executive/internal/queryengine/standalone"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/testdb"
)

var drivers = connector.Drivers{postgresdriver.Driver, mysqldriver.Driver, sqlitedriver.Driver}

type spec = copyspec.Copy

// A rig is a host, with a folder for files.
type rig struct {
	Host
	t     *testing.T
	dir   string
	links *standalone.Host
}

func newRig(t *testing.T) *rig {
	keeper, err := secret.NewKeeper(secret.NewKey(), nil)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, dir: t.TempDir(), links: standalone.New(drivers)}
	r.Host = Host{Engine: queryengine.New(queryengine.Options{}), Drivers: drivers, Secrets: keeper}
	r.Session.Host = r.links.ForSession()
	t.Cleanup(func() {
		_ = r.Engine.Close()
		_ = r.links.Close()
	})
	return r
}

// A server is a database that the rig knows by name.
type server struct {
	t   *testing.T
	url string
	db  *sql.DB
}

var databases = map[string]func(testing.TB) string{"postgres": testdb.Postgres, "mysql": testdb.MySQL, "sqlite": testdb.SQLite}

func (r *rig) link(name, kind string, statements ...string) server {
	r.t.Helper()
	s := server{t: r.t, url: databases[kind](r.t)}
	if err := r.links.AddServer(r.t.Context(), name, s.url, ""); err != nil {
		r.t.Fatal(err)
	}
	s.db = testdb.Open(r.t, s.url)
	s.exec(statements...)
	return s
}

// onEach runs a test with each kind of server linked as db.
func onEach(t *testing.T, test func(r *rig, db server, kind string)) {
	t.Parallel()
	for kind := range databases {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			test(r, r.link("db", kind), kind)
		})
	}
}

func (s server) exec(statements ...string) {
	s.t.Helper()
	for _, text := range statements {
		if _, err := s.db.Exec(text); err != nil {
			s.t.Fatalf("%s: %v", text, err)
		}
	}
}

// want compares a query's result, with commas between values and semicolons between rows.
func (s server) want(query, want string) {
	s.t.Helper()
	rows, err := s.db.Query(query)
	if err != nil {
		s.t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		names, _ := rows.Columns()
		values, texts := make([]any, len(names)), make([]string, len(names))
		for i := range values {
			values[i] = &sql.NullString{}
		}
		if err := rows.Scan(values...); err != nil {
			s.t.Fatal(err)
		}
		for i, v := range values {
			if texts[i] = "NULL"; v.(*sql.NullString).Valid {
				texts[i] = v.(*sql.NullString).String
			}
		}
		lines = append(lines, strings.Join(texts, ","))
	}
	if got := strings.Join(lines, ";"); got != want || rows.Err() != nil {
		s.t.Errorf("%s:\n got %s (%v)\nwant %s", query, got, rows.Err(), want)
	}
}

func (s server) wantTables(want string) {
	s.t.Helper()
	source, err := drivers.Open(connector.Config{URL: s.url})
	if err != nil {
		s.t.Fatal(err)
	}
	defer source.Close()
	entries, err := source.Tables(context.Background(), "")
	var names []string
	for _, e := range entries {
		names = append(names, e.Name.Table)
	}
	if got := strings.Join(names, ","); got != want || err != nil {
		s.t.Errorf("the tables are %q (%v), want %q", got, err, want)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) file(name, content string) string {
	if err := os.WriteFile(r.path(name), []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return r.path(name)
}

func (r *rig) read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(r.path(name))
	if err != nil {
		r.t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	if got := r.read(name); got != want {
		r.t.Errorf("%s holds\n%s\nwant\n%s", name, got, want)
	}
}

func (r *rig) copy(s spec) Report {
	r.t.Helper()
	reports, err := Run(r.t.Context(), r.Host, s)
	if err != nil {
		r.t.Fatal(err)
	}
	return reports[0]
}

// refuse expects a copy to fail, with an error that holds each of the parts.
func (r *rig) refuse(s spec, parts ...string) {
	r.t.Helper()
	_, err := Run(r.t.Context(), r.Host, s)
	if err == nil {
		r.t.Fatalf("the copy from %s to %s succeeded", s.From, s.To)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			r.t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func (r *rig) wantCounts(got Report, read, written, rejected, filtered int64) {
	r.t.Helper()
	if got.Read != read || got.Written != written || got.Rejected != rejected || got.Filtered != filtered {
		r.t.Errorf("got %v; want %d read, %d written, %d rejected, %d filtered", got, read, written, rejected, filtered)
	}
}
