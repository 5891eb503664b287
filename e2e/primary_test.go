package e2e

import (
	"fmt"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

// pair is a daemon with a server of two hosts, of which the URL names the second.
type pair struct {
	*apptest.Daemon
	t *testing.T
}

func newPair(t *testing.T, first, second *testdb.Server, port string) pair {
	d := apptest.Start(t)
	d.Apply(fmt.Sprintf(`
servers:
  db: {url: %[1]q, hosts: ["127.0.0.1:%[2]d"]}
  second: {url: %[1]q}
tasks:
  insists: {primary: true, steps: {server: db, sql: %[3]q, output: port}}
  engine: {steps: {primary: true, sql: "SELECT * FROM OPENQUERY(db, '%[3]s')", output: port}}
  any: {steps: {server: db, sql: %[3]q, output: port}}
  second: {steps: {server: second, primary: true, sql: %[3]q, output: port}}
`, second.URL(), first.Port, port))
	return pair{d, t}
}

func (p pair) wantOn(server *testdb.Server, names ...string) {
	p.t.Helper()
	for _, name := range names {
		if run := p.RunTask(name, nil); run.Params["port"] != fmt.Sprint(server.Port) {
			p.t.Errorf("%s ran on port %q, want %d: %s", name, run.Params["port"], server.Port, run.Error)
		}
	}
}

func (p pair) wantRefusal(why string, names ...string) {
	p.t.Helper()
	for _, name := range names {
		run := p.RunTask(name, nil)
		if wantAll(p.t, name+"'s error", run.Error, why); run.Status != tasks.Failed {
			p.t.Errorf("%s is %s", name, run.Status)
		}
	}
}

func TestTasksFollowAPostgresStandbyThatIsPromoted(t *testing.T) {
	t.Parallel()
	old := testdb.Own(t, testdb.KindPostgres, testdb.Options{})
	standby := testdb.Own(t, testdb.KindPostgres, testdb.Options{StandbyOf: old})
	p := newPair(t, old, standby, "SELECT inet_server_port() AS port")
	p.wantOn(old, "insists", "engine", "any")
	p.wantRefusal("is read-only", "second")

	old.Stop()
	bintest.Eventually(t, "reads go to the standby", func() bool { return p.RunTask("any", nil).Params["port"] == fmt.Sprint(standby.Port) })
	p.wantRefusal("no host is the primary", "insists", "engine")
	testdb.Exec(t, standby.URL(), "SELECT pg_promote()")
	p.wantOn(standby, "insists", "engine", "second")

	bintest.Must(t, old.Resume())
	p.wantRefusal("more than one host takes writes", "insists", "engine")
}

func TestTasksFollowTheMySQLHostThatIsNotReadOnly(t *testing.T) {
	t.Parallel()
	first, second := testdb.Own(t, testdb.KindMySQL, testdb.Options{}), testdb.Own(t, testdb.KindMySQL, testdb.Options{Settings: []string{"read-only"}})
	p := newPair(t, first, second, "SELECT @@port AS port")
	p.wantOn(first, "insists", "engine", "any")
	testdb.Exec(t, first.URL(), "SET GLOBAL read_only = ON")
	p.wantRefusal("no host is the primary", "insists")
	testdb.Exec(t, second.URL(), "SET GLOBAL read_only = OFF")
	p.wantOn(second, "insists", "engine", "second")
}
