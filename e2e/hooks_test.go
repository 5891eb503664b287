package e2e

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestHookRequestsFollowTheirTransactionsAndStartOnlyListedTasks(t *testing.T) {
	t.Parallel()
	for kind, call := range map[testdb.Kind]string{testdb.KindPostgres: "CALL executive.", testdb.KindMySQL: "CALL executive_"} {
		t.Run(string(kind), func(t *testing.T) {
			address, smtp := testdb.New(t, kind), notifytest.NewSMTP(t, notifytest.SMTPOptions{})
			d := apptest.Start(t)
			d.Apply(fmt.Sprintf(`
servers: {db: {url: %q, hooks: {tasks: post, mail: true}}}
channels: {mail: %s}
operators: {dba: {email: dba@example.com, failsafe: true}}
tasks:
  post: {params: {id: ""}, steps: {sql: PRINT @id}}
  drop: {steps: {sql: PRINT 1}}
alerts: {overspend: {match: {number: 50001, server: db}, notify: dba}}`, address, smtp.Channel()))
			bintest.Must(t, d.Servers.InstallHooks(t.Context(), apptest.Admin, "db"))
			started := func(task string) (ids string) {
				list, err := d.Tasks.ListRuns(apptest.Admin, tasks.Filter{Task: task}, store.Page{})
				bintest.Must(t, err)
				for _, run := range list.Items {
					ids = run.Params["id"] + ids
				}
				return ids
			}

			db := testdb.Open(t, address)
			request := func(id int) *sql.Tx {
				tx, err := db.Begin()
				bintest.Must(t, err)
				_, err = tx.Exec(fmt.Sprintf(`%sstart_task('post', '{"id": %d}')`, call, id))
				bintest.Must(t, err)
				return tx
			}
			first, second, third := request(1), request(2), request(3)
			bintest.Must(t, second.Rollback())
			bintest.Must(t, third.Commit())
			bintest.Eventually(t, "the later request has started", func() bool { return started("post") == "3" })
			bintest.Must(t, first.Commit())
			bintest.Eventually(t, "the earlier request has started", func() bool { return started("post") == "31" })

			testdb.Exec(t, address, call+"start_task('drop', NULL)")
			refusal := smtp.Wait(t, 1)[0]
			if !strings.Contains(refusal.Text, "not among the server's hooks.tasks") {
				t.Error(refusal.Text)
			}
			testdb.Exec(t, address, call+"raise_event(50001, 'over budget', 16)")
			wantAll(t, "the alert", smtp.Wait(t, 2)[1].Text, "over budget")
			testdb.Exec(t, address, call+"send_mail('ap@example.com', 'Posted', 'All done', false)")
			wantAll(t, "the mail", smtp.Wait(t, 3)[2].Text, "All done")
			if entry, _ := d.Tasks.Get(apptest.Admin, "drop"); entry.Standing.LastRun != nil || started("post") != "31" {
				t.Errorf("runs of post: %s; drop: %+v", started("post"), entry.Standing)
			}
		})
	}
}
