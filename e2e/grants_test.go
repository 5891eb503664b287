package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

var (
	ann = auth.Principal{Name: "ann", Role: auth.Editor}
	bob = auth.Principal{Name: "bob", Role: auth.Editor}
	vic = auth.Principal{Name: "vic", Role: auth.Viewer}
)

// A granting daemon checks what people may do.
type granting struct {
	*apptest.Daemon
	t *testing.T
}

func (g granting) want(allowed bool, what string, err error) {
	g.t.Helper()
	if allowed && err != nil || !allowed && !errors.Is(err, fault.Forbidden) {
		g.t.Errorf("%s: allowed should be %v, and the error is %v", what, allowed, err)
	}
}

func (g granting) wantSQL(p auth.Principal, allowed bool, texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		g.want(allowed, p.Name+": "+text, g.SQL.Query(g.t.Context(), p, text, queryengine.Discard{}))
	}
}

func (g granting) apply(p auth.Principal, document string) error {
	_, err := g.Catalog.Apply(g.t.Context(), p, []definition.File{{Data: []byte(document)}}, definition.Options{})
	return err
}

// wantSteps has p define the task t with each step in turn.
func (g granting) wantSteps(p auth.Principal, allowed bool, steps ...string) {
	g.t.Helper()
	for _, step := range steps {
		g.want(allowed, p.Name+": "+step, g.apply(p, "tasks: {t: {params: {file: ''}, steps: ["+step+"]}}"))
	}
}

func (g granting) wantRun(params map[string]string, status tasks.Status, says string) {
	g.t.Helper()
	if run := g.RunTask("t", params); run.Status != status || !strings.Contains(run.Error+g.Log(run.ID), says) {
		g.t.Errorf("the run %s; want %s and %q in: %s\n%s", run.Status, status, says, run.Error, g.Log(run.ID))
	}
}

func TestGrantsSayWhoMayUseWhichServer(t *testing.T) {
	t.Parallel()
	g, sales, payroll := granting{apptest.Start(t), t}, testdb.SQLite(t), testdb.SQLite(t)
	for _, address := range []string{sales, payroll} {
		testdb.Exec(t, address, "CREATE TABLE t (n integer PRIMARY KEY); INSERT INTO t VALUES (1)")
	}
	_, err := g.Auth.CreateUser(t.Context(), apptest.Admin, auth.NewUser{Name: "ann", Role: auth.Editor, Groups: []string{"hr"}, Password: "a long password"})
	bintest.Must(t, err)
	g.Apply(fmt.Sprintf("servers: {sales: {url: %q}, payroll: {url: %q, groups: all}}", sales, payroll))
	g.wantSQL(apptest.Admin, true, "CREATE TABLE kept (n int)", "CREATE VIEW pay AS SELECT n FROM payroll...t", "CREATE PROC raise AS UPDATE payroll...t SET n = n")
	reads := []string{"SELECT * FROM payroll...t", "SELECT * FROM pay", "EXEC sp_tables_ex 'payroll'", "SELECT * INTO #t FROM payroll...t"}
	writes := []string{
		"UPDATE payroll...t SET n = n", "INSERT payroll...t SELECT n FROM payroll...t WHERE n < 0", "DELETE pay WHERE n < 0", "EXEC raise",
		"MERGE payroll...t t USING (SELECT 1 n) s ON t.n = s.n WHEN NOT MATCHED THEN INSERT VALUES (s.n);",
		"EXEC ('SELECT 1') AT payroll", "SELECT * FROM OPENQUERY(payroll, 'SELECT 1 AS n')", "BEGIN TRAN SELECT * FROM payroll...t WITH (UPDLOCK) COMMIT",
	}
	steps := []string{
		"{server: payroll, sql: SELECT 1}", "{servers: [sales, payroll], sql: SELECT 1}", "{group: all, sql: SELECT 1}",
		"{server: payroll, mail: {to: a@example.com, query: SELECT 1}}", "{copy: {from: 'sales:t', to: 'payroll:u'}}",
		"{copy: {from: 'payroll:', query: SELECT 1 AS n, to: 'sales:u'}}",
	}
	g.wantSQL(bob, true, append(reads, writes...)...)
	g.wantSQL(vic, false, append(reads, "SELECT * FROM kept")...)
	g.wantSteps(bob, true, steps[0])

	g.Apply("grants: {hr: {groups: hr, servers: payroll}, reports: {roles: viewer, read: '*', local_tables: true}}")
	g.wantRun(nil, tasks.Failed, `a grant of the server is needed to run SQL on server "payroll", and "bob"`)
	g.wantSQL(ann, true, append(reads, writes...)...)
	g.wantSQL(bob, false, append(reads, writes...)...)
	g.wantSteps(bob, false, append(steps[1:], "{copy: {from: 'payroll:t', to: 'sales:u'}}")...)
	g.want(false, "a check", g.apply(bob, "alerts: {a: {check: {server: payroll, sql: SELECT 1, above: 1}}}"))
	g.wantSteps(ann, true, steps...)
	g.wantRun(nil, tasks.Succeeded, "")
	g.wantSQL(vic, true, "SELECT * FROM sales...t, kept")
	g.wantSQL(vic, false, reads[0], "DELETE sales...t", "DELETE kept")

	g.Apply("grants: {readers: {users: [BOB, vic], read: payroll}}")
	for _, p := range []auth.Principal{bob, vic} {
		g.wantSQL(p, true, reads...)
		g.wantSQL(p, false, writes...)
	}
	g.wantSteps(bob, true, "{copy: {from: 'payroll:t', to: 'sales:v'}}")
	g.wantRun(nil, tasks.Succeeded, "")
	// An administrator's start lends the task nothing.
	g.wantSteps(bob, true, "{sql: DELETE payroll...t}")
	g.wantRun(nil, tasks.Failed, "a grant of the server")

	for _, err := range []error{g.Catalog.Delete(t.Context(), apptest.Admin, "grants", "hr"), g.apply(apptest.Admin, "grants: {hr: {}}")} {
		if err == nil || !strings.Contains(err.Error(), "open to every editor") {
			t.Errorf("a closed server fell open: %v", err)
		}
	}
	g.Apply("grants: {hr: {}, open: {roles: editor, servers: payroll}}")
	bintest.Must(t, g.Catalog.Delete(t.Context(), apptest.Admin, "grants", "open"))
	g.wantSQL(bob, true, writes[0])
}

func TestAGrantedFolderHasNoWayOut(t *testing.T) {
	t.Parallel()
	g, root := granting{apptest.Start(t), t}, filepath.ToSlash(t.TempDir())
	for _, folder := range []string{"/in", "/inner"} {
		bintest.Must(t, errors.Join(os.Mkdir(root+folder, 0o700), os.WriteFile(root+folder+"/a.csv", []byte("n\n1\n"), 0o600)))
	}
	bintest.Must(t, errors.Join(os.Symlink(root+"/inner", root+"/in/out"), os.Symlink(root+"/inner/new.csv", root+"/in/dangling.csv")))
	g.Apply(fmt.Sprintf("grants: {files: {users: ann, folders: %q}}", root+"/in"))
	read := func(path string) string { return fmt.Sprintf("SELECT * FROM OPENROWSET('file', '%s') f", path) }
	copyTo := func(path string) string {
		return fmt.Sprintf("{copy: {from: %q, to: %q, mode: replace}}", root+"/in/a.csv", path)
	}
	watch := func(p auth.Principal, path string) error {
		return g.apply(p, fmt.Sprintf("tasks: {w: {enabled: false, on_file: {path: %q}, steps: {sql: PRINT 1}}}", path))
	}

	g.wantSQL(bob, false, read(root+"/in/a.csv"))
	g.wantSteps(bob, false, copyTo(root+"/in/b.csv"), "{copy: {query: SELECT 1 AS n, to: '@file'}}")
	g.wantSQL(ann, true, read(root+"/in/a.csv"), fmt.Sprintf("CREATE TABLE #t (n int) BULK INSERT #t FROM '%s/in/a.csv' WITH (FIRSTROW = 2)", root))
	g.wantSQL(ann, false, fmt.Sprintf("SELECT * FROM OPENROWSET('sqlite', 'sqlite://%s/in/a.db', 'SELECT 1') f", root))
	g.want(true, "watching", watch(ann, root+"/in/*.csv"))
	outside := []string{root + "/inner/a.csv", root + "/in/../inner/a.csv", root + "/in/out/a.csv", "a.csv", string(g.Dir) + "/a.csv"}
	for _, path := range outside[:3] {
		g.wantSteps(ann, false, copyTo(path))
		g.want(false, "watching "+path, watch(ann, path))
	}
	g.wantSteps(ann, false, copyTo(root+"/in/out/../inner/a.csv"), copyTo("a.csv"))
	g.wantSteps(ann, true, copyTo("@file"))
	g.wantRun(map[string]string{"file": root + "/in/b.csv"}, tasks.Succeeded, "")
	g.wantRun(map[string]string{"file": root + "/in/dangling.csv"}, tasks.Failed, "a grant of its folder")
	for _, path := range outside {
		g.wantSQL(ann, false, read(path))
		g.wantRun(map[string]string{"file": path}, tasks.Failed, "a grant of its folder")
	}
}

func TestAStepRunsAsTheGrantedAccountOrNotAtAll(t *testing.T) {
	t.Parallel()
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Skip("needs the account nobody")
	}
	g := granting{apptest.Start(t), t}
	g.Apply("tasks: {t: {steps: [{name: s, exec: 'true', env: {PASSWORD: hunter22}}]}}\ngrants: {etl: {users: ann, accounts: nobody}}")
	if err := g.apply(apptest.Admin, "grants: {all: {users: ann, accounts: root}}"); !errors.Is(err, fault.Invalid) {
		t.Errorf("root was granted: %v", err)
	}
	if err := g.apply(ann, "tasks: {t: {steps: [{name: s, exec: env, run_as: nobody, env: {PASSWORD: {stored: true}}}]}}"); err == nil {
		t.Error("an editor's command kept an administrator's secret")
	}
	g.wantSteps(bob, false, "{exec: id, run_as: nobody}")
	g.wantSteps(ann, false, "{exec: id}", "{exec: id, run_as: root}", "{exec: id, run_as: nobody, env: {A: {env: HOME}}}")
	g.wantSteps(ann, true, fmt.Sprintf(`{exec: 'echo $(id -u) $(id -G) $USER $HOME > /dev/stdout; ! cat %s', run_as: nobody}`, g.Dir.AdminToken()))
	if os.Geteuid() == 0 {
		g.wantRun(nil, tasks.Succeeded, fmt.Sprintf("%s %s nobody %s\n", nobody.Uid, nobody.Gid, nobody.HomeDir))
	} else {
		g.wantRun(nil, tasks.Failed, "runs as root")
	}
	g.Apply("grants: {etl: {}}")
	g.wantRun(nil, tasks.Failed, "a grant of the account")
}
