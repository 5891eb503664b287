package msdb_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// A client is a session in msdb on a daemon.
type client struct {
	*apptest.Daemon
	t       *testing.T
	session *queryengine.Session
}

func start(t *testing.T) *client {
	t.Parallel()
	return (&client{Daemon: apptest.Start(t), t: t}).as(apptest.Admin)
}

// as opens another session on the same daemon.
func (c *client) as(p auth.Principal) *client {
	other := &client{c.Daemon, c.t, c.SQL.Session(step.Call{Author: p}, io.Discard)}
	c.t.Cleanup(func() { _ = other.session.Close() })
	other.run("USE msdb")
	return other
}

// A transcript has | between values and ; between rows.
type transcript struct {
	queryengine.Discard
	rows, messages []string
}

func (s *transcript) Rows(batch *types.Batch) error {
	for i := range batch.Len() {
		var values []string
		for _, v := range batch.Row(i) {
			values = append(values, v.String())
		}
		s.rows = append(s.rows, strings.Join(values, "|"))
	}
	return nil
}

func (s *transcript) Message(m queryengine.Message) error {
	s.messages = append(s.messages, m.Text)
	return nil
}

func (c *client) run(script string) *transcript {
	c.t.Helper()
	var s transcript
	if err := c.session.Run(c.t.Context(), script, &s); err != nil {
		c.t.Fatalf("%.300s\n%v", script, err)
	}
	return &s
}

func (c *client) ask(script string) string {
	c.t.Helper()
	return strings.Join(c.run(script).rows, ";")
}

func (c *client) want(want, script string) {
	c.t.Helper()
	if got := c.ask(script); got != want {
		c.t.Errorf("%.300s\n got %s\nwant %s", script, got, want)
	}
}

func (c *client) refuses(number int, text, script string) {
	c.t.Helper()
	err := c.session.Run(c.t.Context(), script, queryengine.Discard{})
	if e, ok := errors.AsType[*types.Error](err); !ok || number != 0 && e.Number != number || !strings.Contains(e.Message, text) {
		c.t.Errorf("%.300s\ngave %v; want error %d with %q", script, err, number, text)
	}
}

// defined returns a definition as JSON, or nothing if there is none.
func (c *client) defined(section, name string) string {
	record, err := c.Catalog.Get(apptest.Admin, section, name)
	if err != nil {
		return ""
	}
	return string(definition.JSON(record.Spec))
}

func (c *client) wantDefined(section, name, want string) {
	c.t.Helper()
	if got := c.defined(section, name); got != want {
		c.t.Errorf("%s %q:\n got %s\nwant %s", section, name, got, want)
	}
}

func (c *client) runs(task string) []tasks.Run {
	c.t.Helper()
	list, err := c.Tasks.ListRuns(apptest.Admin, tasks.Filter{Task: task}, store.Page{})
	must(c.t, err)
	return list.Items
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// dump is a job in Management Studio's frame. Each of calls follows "EXEC @ReturnCode = msdb.dbo.".
func dump(name, options string, calls ...string) string {
	const check = "\nIF (@@ERROR <> 0 OR @ReturnCode <> 0) GOTO QuitWithRollback\n"
	text := `USE [msdb]
GO
BEGIN TRANSACTION
DECLARE @ReturnCode INT
SELECT @ReturnCode = 0
IF NOT EXISTS (SELECT name FROM msdb.dbo.syscategories WHERE name=N'Finance' AND category_class=1)
BEGIN
EXEC @ReturnCode = msdb.dbo.sp_add_category @class=N'JOB', @type=N'LOCAL', @name=N'Finance'` + check + `END
DECLARE @jobId BINARY(16)
EXEC @ReturnCode = msdb.dbo.sp_add_job @job_name=N'` + name + `', @category_name=N'Finance', @owner_login_name=N'sa', ` + options + ` @job_id = @jobId OUTPUT` + check
	for _, call := range append(calls, "sp_add_jobserver @server_name = N'(local)'") {
		procedure, args, _ := strings.Cut(call, " ")
		text += "EXEC @ReturnCode = msdb.dbo." + procedure + " @job_id=@jobId, " + args + check
	}
	return text + "COMMIT TRANSACTION\nGOTO EndSave\nQuitWithRollback:\n    IF (@@TRANCOUNT > 0) ROLLBACK TRANSACTION\nEndSave:\nGO\n"
}
