package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	bintest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func wantRefusal(t *testing.T, d *bintest.Daemon, why string, args ...string) {
	t.Helper()
	if _, stderr, status := d.Command(args...); status == 0 || !strings.Contains(stderr, why) {
		t.Errorf("executive %s: exit status %d, and no %q in: %s", strings.Join(args, " "), status, why, stderr)
	}
}

func TestBackupUnderLoadRestoresElsewhereAndWaitsToBeResumed(t *testing.T) {
	t.Parallel()
	pg, smtp := testdb.Postgres(t), notifytest.NewSMTP(t, notifytest.SMTPOptions{})
	smtp.SetDown(true)
	old := bintest.Start(t)
	old.Apply(`
servers: {pg: {url: %q}}
channels: {mail: %s}
operators: {dba: {email: dba@example.com, failsafe: true}}
tasks:
  post: {overlap: parallel, params: {run_id: ""}, steps: {sql: "INSERT INTO ledger VALUES (@run_id); PRINT 'posted ' + @run_id"}}
  tick: {schedules: every 1s, steps: {sql: PRINT 'tick'}}
  broken: {steps: {exec: exit 1}}
  waiting: {steps: {sql: PRINT 'at last'}}
  secrets:
    steps:
      - {server: pg, sql: SELECT 1}
      - {exec: 'test "$API_TOKEN" = "open"" sesame"', env: {API_TOKEN: open sesame}}
`, pg, smtp.Channel())
	old.Output("sql", "-q", "CREATE TABLE ledger (run int PRIMARY KEY)")
	old.Output("key", "rotate")
	old.RunTask("broken")
	old.Output("pause", "--task", "waiting", "--until", "1h")
	queued := old.StartTask("waiting")

	var load sync.WaitGroup
	done := make(chan struct{})
	for range 4 {
		load.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					if _, err := old.Try("POST", "/tasks/post/runs?wait=30s", "", nil); err != nil {
						t.Error(err)
						return
					}
				}
			}
		})
	}
	bintest.Eventually(t, "the load is on", func() bool { return len(old.Runs("post")) > 20 })
	before := old.Runs("post")
	key, err := age.GenerateX25519Identity()
	bintest.Must(t, err)
	file := filepath.Join(t.TempDir(), "backup")
	old.Output("backup", file, "--recipient", key.Recipient().String())
	close(done)
	load.Wait()
	definitions, history := old.Output("export"), old.Runs("post")
	old.Output("key", "rotate")
	old.Stop()
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("the backup's mode is %v: %v", info.Mode(), err)
	}

	smtp.SetDown(false)
	d := bintest.New(t)
	wantRefusal(t, d, "it is encrypted", "restore", file)
	d.Output("restore", file, "--identity", writeFile(t, key.String()))
	d.Start()
	if got := d.Output("export"); got != definitions || d.Token != old.Token {
		t.Errorf("the token, or the definitions, differ:\n%s", got)
	}
	restored, posted := d.Runs("post"), strings.Fields(d.Output("sql", "-q", "SELECT run FROM ledger", "--format", "csv"))[1:]
	if len(restored) < len(before) {
		t.Fatalf("%d runs were restored, of %d that were there before", len(restored), len(before))
	}
	for i, run := range restored {
		id := strconv.FormatUint(run.ID, 10)
		if run.Status == tasks.Succeeded {
			if diff := cmp.Diff(history[len(history)-len(restored)+i], run); diff != "" || !slices.Contains(posted, id) {
				t.Errorf("run %s differs, or has lost its row: %s", id, diff)
			}
		} else if run.Status != tasks.Interrupted {
			t.Errorf("run %s is %s", id, run.Status)
		}
		posted = slices.DeleteFunc(posted, func(row string) bool { return row == id })
	}
	if len(posted) > 0 {
		t.Errorf("the local table is of a later instant than the history: it has the runs %v", posted)
	}
	first := restored[len(restored)-1].ID
	wantAll(t, "a restored run's output", d.Output("logs", fmt.Sprint(first)), fmt.Sprint("posted ", first))
	if run := d.RunTask("secrets"); run.Status != tasks.Succeeded {
		t.Errorf("with the restored secrets: %s", run.Error)
	}

	d.Output("resume", "--task", "waiting")
	bintest.Eventually(t, "a due time is skipped", func() bool {
		runs := d.Runs("tick")
		return len(runs) > 0 && strings.Contains(runs[0].Reason, "the store was restored")
	})
	if sent := bintest.All[any](d, "/notifications?state=sent"); len(sent) > 0 || d.Runs("waiting")[0].Status != tasks.Queued {
		t.Errorf("before resuming, %v was sent, and the queued run is %s", sent, d.Runs("waiting")[0].Status)
	}
	report, _, _ := d.Command("doctor")
	wantAll(t, "the doctor's report", report, "executive resume", "1 of 1 answer")
	d.Output("resume")
	wantAll(t, "the mail that was owed", smtp.Wait(t, 1)[0].Subject, "broken")
	if run := d.Await(queued.ID); run.Status != tasks.Succeeded {
		t.Errorf("the queued run is %s", run.Status)
	}
	bintest.Eventually(t, "the schedule runs again", func() bool { return d.Runs("tick")[0].Status == tasks.Succeeded })
}

func TestRestoreRefusesDamageAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	d := bintest.Start(t)
	d.Apply("tasks: {before: {steps: {sql: PRINT 1}}}")
	whole := d.Output("backup", "-")
	d.Apply(`tasks: {after: {steps: {exec: "true", env: {PASSWORD: {env: NOT_SET}}}}}`)
	if report, _, status := d.Command("doctor"); status != 1 || !strings.Contains(report, `task "after": the environment variable NOT_SET is not set`) {
		t.Errorf("the doctor exited with %d:\n%s", status, report)
	}
	file := writeFile(t, whole)
	wantRefusal(t, d, "inside the data folder", "backup", d.Dir.Store())
	wantRefusal(t, d, "is empty", "backup", file, "--passphrase-file", writeFile(t, "\n"))
	wantRefusal(t, d, "stop it first", "restore", file, "--replace")
	wantRefusal(t, d, "stop it first", "compact")
	d.Stop()

	d.Output("compact")
	kept, err := os.ReadFile(d.Dir.Store())
	bintest.Must(t, err)
	flipped := func(at int) string { return whole[:at] + string([]byte{whole[at] ^ 4}) + whole[at+1:] }
	for content, why := range map[string]string{
		"": "not a file that", "tasks: {}\nservers: {}": "not a file that",
		whole[:len(whole)/2]: "cut short", whole[:len(whole)-1]: "cut short",
		flipped(len(whole) / 2): "damaged", flipped(len(whole) - 6): "damaged",
	} {
		wantRefusal(t, d, why, "restore", writeFile(t, content), "--replace")
	}
	wantRefusal(t, d, "--replace", "restore", file)
	d.Output("restore", file, "--dry-run")
	d.Output("restore", file, "--replace")
	aside, _ := filepath.Glob(filepath.Join(string(d.Dir), "replaced-*", "executive.db"))
	if len(aside) != 1 {
		t.Fatalf("set aside: %v", aside)
	}
	if now, err := os.ReadFile(aside[0]); err != nil || !bytes.Equal(now, kept) {
		t.Errorf("the store that was set aside has changed: %v", err)
	}
	d.Start()
	if got := d.Output("export"); !strings.Contains(got, "before") || strings.Contains(got, "after") {
		t.Errorf("restored:\n%s", got)
	}
	d.Stop()

	serve := []string{"serve", "--listen", "127.0.0.1:0"}
	bintest.Must(t, os.Mkdir(d.Dir.Restoring(), 0o700))
	wantRefusal(t, d, "has not finished", serve...)
	d.Output("restore", file, "--replace")
	bintest.Must(t, os.Truncate(d.Dir.Store(), 9000))
	wantRefusal(t, d, "executive restore", serve...)
	if report, _, status := d.Command("doctor"); status != 1 || !strings.Contains(report, "is damaged") {
		t.Errorf("the doctor exited with %d:\n%s", status, report)
	}
	bintest.Must(t, os.Remove(d.Dir.Store()))
	wantRefusal(t, d, "is missing", serve...)
}

func TestPassphraseOpensABackupHoweverItsFileWasSaved(t *testing.T) {
	t.Parallel()
	d := bintest.Start(t)
	file := filepath.Join(t.TempDir(), "backup")
	d.Output("backup", file, "--passphrase-file", writeFile(t, "pass"))
	d.Output("restore", file, "--dry-run", "--passphrase-file", writeFile(t, "\xff\xfep\x00a\x00s\x00s\x00\r\x00\n\x00"))
}
