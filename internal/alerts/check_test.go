package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

const lag = `alerts: {lag: {check: {sql: SELECT lag, every: 30s, above: 300, for: 2m}, notify: [dba, app]}}`

func (d *daemon) answer(value int64, err error) {
	d.set(func() { d.value = func() (types.Value, error) { return types.NewInt(types.Int, value), err } })
}

func (d *daemon) standing(p auth.Principal, name string) alerts.Standing {
	d.t.Helper()
	all, err := d.Standings(p, name)
	d.check(err)
	return all[0]
}

func TestACheckFiresOnceItsValueHasStayedBadAndRecoversOnce(t *testing.T) {
	inVirtualTime(t, lag, func(d *daemon) {
		d.answer(301, nil)
		d.pass(2 * time.Minute)
		d.answer(300, nil)
		d.pass(time.Minute)
		d.wantIncidents()

		d.answer(450, nil)
		d.pass(27 * time.Minute)
		d.crash(0)
		d.pass(30 * time.Minute)
		if st := d.standing(viewer, "lag"); st.Reading.Value != 450 || len(st.Incidents) != 1 {
			t.Errorf("it stands as %+v", st)
		}
		d.answer(12, nil)
		d.pass(time.Hour)
		d.wantHeard("dba", "5m30s alert.fired", "1h0m30s alert.resolved")
		d.wantHeard("app", "5m30s alert.fired", "1h0m30s alert.resolved")
		d.wantText(d.heard("dba")[0].Title, `Alert "lag": the value is 450, above 300`)
	})
}

func TestACheckThatCannotRunIsAnIncidentAndNoRecovery(t *testing.T) {
	inVirtualTime(t, lag, func(d *daemon) {
		d.answer(450, nil)
		d.pass(5 * time.Minute)
		d.answer(0, errors.New("no table lag"))
		d.pass(5 * time.Minute)
		d.wantText(d.wantIncidents("check open×1", "check_failed open×1")[1].Title, "the check cannot run: no table lag")
		d.answer(450, nil)
		d.pass(time.Minute)
		d.wantIncidents("check open×1", "check_failed resolved×1")
		d.check(d.catalog.Delete(d.t.Context(), admin, "alerts", "lag"))
		d.pass(time.Hour)
		d.wantIncidents("check resolved×1", "check_failed resolved×1")
	})
}

func TestACheckRunsWithItsAuthorsRightsAndStartsItsResponseOnce(t *testing.T) {
	inVirtualTime(t, fixer, func(d *daemon) {
		eddie := auth.Principal{Name: "eddie", Role: auth.Editor}
		_, err := d.applyAs(eddie, `alerts: {low: {check: {sql: SELECT stock, below: 5}, run: fix}}`)
		d.check(err)
		d.pass(time.Hour)
		if calls := d.ran("fix"); d.asked != eddie || len(calls) != 1 {
			t.Errorf("asked as %v, with %d responses", d.asked, len(calls))
		}
	})
}

func TestTheHostIsMeasured(t *testing.T) {
	dir := t.TempDir()
	inVirtualTime(t, fmt.Sprintf(`
alerts:
  disk: {check: {host: disk, path: %q, above: -1}}
  memory: {check: {host: memory, below: 0}}
  gone: {check: {host: disk, path: %q}}`, dir, filepath.Join(dir, "gone")), func(d *daemon) {
		disk, memory := d.standing(viewer, "disk"), d.standing(viewer, "memory")
		if len(disk.Incidents) != 1 || disk.Reading.Value > 100 || len(memory.Incidents) != 0 || memory.Reading.Value <= 0 {
			t.Errorf("the disk stands as %+v, and memory as %+v", disk, memory)
		}
		d.wantText(d.standing(viewer, "gone").Incidents[0].Detail, "cannot run", "gone")
	})
}

func TestATaskThatHasNotSucceededInTimeIsNoticed(t *testing.T) {
	inVirtualTime(t, backup("")+"\nalerts: {stale: {task: {name: backup, no_success_for: 2h}, notify: dba}}", func(d *daemon) {
		d.pass(90 * time.Second)
		d.run("backup", "")
		d.pass(3 * time.Hour)
		d.run("backup", "")
		d.wantHeard("dba", "2h1m30s alert.fired", "3h1m30s alert.resolved")
	})
}

func TestARunThatTakesTooLongIsNoticedWhileItRuns(t *testing.T) {
	inVirtualTime(t, backup("")+`
alerts:
  slow: {task: {name: backup, times_usual: 3}, notify: dba}
  long: {task: {name: backup, running_for: 45m}, notify: ops}`, func(d *daemon) {
		d.set(func() { d.takes = 10 * time.Minute })
		d.run("backup", "")
		d.pass(time.Hour + 7*time.Second)
		d.set(func() { d.takes = time.Hour })
		d.run("backup", "")
		d.pass(2 * time.Hour)
		d.wantHeard("dba", "1h30m7s alert.fired", "2h0m7s alert.resolved")
		d.wantHeard("ops", "1h45m7s alert.fired", "2h0m7s alert.resolved")
	})
}

func TestAHeartbeatFiresWhenItsJobIsSilentOrReportsFailure(t *testing.T) {
	const cron = `alerts: {cron: {heartbeat: {every: 1h, grace: 5m}, notify: dba}}`
	inVirtualTime(t, cron, func(d *daemon) {
		key := strings.TrimPrefix(d.standing(ann, "cron").HeartbeatPath, alerts.HeartbeatPath)
		if len(key) < 26 || d.standing(viewer, "cron").HeartbeatPath != "" {
			t.Fatalf("the key %q is short, or a viewer sees it", key)
		}
		d.pass(time.Hour)
		d.check(d.Ping(d.t.Context(), key, ""))
		d.apply(strings.Replace(cron, "notify", "description: changed, notify", 1))
		d.pass(2 * time.Hour)
		d.crash(0)
		d.check(d.Ping(d.t.Context(), key, ""))
		d.pass(time.Hour)
		d.check(d.Ping(d.t.Context(), key, "exit 3"))
		d.pass(time.Hour)
		d.wantHeard("dba", "2h5m0s alert.fired", "3h0m0s alert.resolved", "4h0m0s alert.fired")
		d.wantText(d.heard("dba")[2].Title, "exit 3")
		d.check(d.Ping(d.t.Context(), key, "exit 4"))
		d.pass(0)
		d.wantHeard("dba", "2h5m0s alert.fired", "3h0m0s alert.resolved", "4h0m0s alert.fired", "5h0m0s alert.fired")
		d.wantText(d.heard("dba")[3].Title, "exit 4")

		d.check(d.catalog.Delete(d.t.Context(), admin, "alerts", "cron"))
		if err := d.Ping(d.t.Context(), key, ""); !errors.Is(err, fault.NotFound) {
			t.Errorf("a deleted heartbeat's key gave %v", err)
		}
	})
}

func TestAFollowedLogFiresAlertsAcrossACrashAndItsLossIsAnIncident(t *testing.T) {
	path := filepath.Join(t.TempDir(), "postgresql.log")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	text := "[1] ERROR:  deadlock long ago\n"
	write(text)
	inVirtualTime(t, fmt.Sprintf(`
logs: {pg: {path: %q, format: postgres, server: sales, severity: 10, notify: ops}}
alerts: {deadlock: {match: {text: deadlock, server: sales, source: log}, notify: app}}`, path), func(d *daemon) {
		text += "[2] LOG:  deadlock of no severity\n[3] ERROR:  deadlock detected\n"
		write(text)
		d.pass(time.Second)
		write(text + "[4] ERROR:  deadlock again\n")
		d.crash(time.Minute)
		d.wantHeard("app", "1s alert.fired", "1m1s alert.fired")

		d.check(os.Remove(path))
		d.pass(5 * time.Minute)
		write("[5] ERROR:  deadlock in a new file\n")
		d.pass(time.Second)
		d.wantHeard("ops", "2m1s alert.fired", "6m2s alert.resolved")
		d.wantHeard("app", "1s alert.fired", "1m1s alert.fired", "6m2s alert.fired")
	})
}

// A sqlServer logs error 823 at each full hour, and answers no ping in the second.
type sqlServer struct {
	connector.Source
	began time.Time
}

func (sqlServer) Close() error { return nil }

func (s sqlServer) hour() int { return int(time.Since(s.began).Hours()) }

func (s sqlServer) Ping(ctx context.Context) (string, error) {
	if s.hour() == 1 {
		<-ctx.Done()
	}
	return "", ctx.Err()
}

func (s sqlServer) ReadErrorLog(_ context.Context, position string) (entries []connector.LogEntry, next string, _ error) {
	for read, _ := strconv.Atoi(position); position != "" && read < s.hour(); read++ {
		entries = append(entries, connector.LogEntry{Number: 823, Severity: 24, Text: "I/O error"})
	}
	return entries, strconv.Itoa(s.hour()), nil
}

func withSQLServer(t *testing.T, document string, test func(*daemon)) {
	synctest.Test(t, func(t *testing.T) {
		source := sqlServer{began: time.Now()}
		d := newDaemon(t, connector.Driver{Schemes: []string{"sqlserver"}, Open: func(connector.Config) (connector.Source, error) { return source, nil }})
		d.apply(team + "servers: {erp: {url: 'sqlserver://u@erp'}}\n" + document)
		test(d)
	})
}

func TestAServersErrorLogIsReadFromItsStoredPosition(t *testing.T) {
	withSQLServer(t, "logs: {erp: {server: erp}}\nalerts: {io: {match: {number: 823, server: erp}, notify: app}}", func(d *daemon) {
		d.pass(90 * time.Minute)
		d.crash(time.Hour)
		d.wantHeard("app", "1h0m0s alert.fired", "2h30m0s alert.fired")
	})
}

func TestAServerThatHangsIsUnreachable(t *testing.T) {
	withSQLServer(t, "alerts: {down: {check: {server: erp, ready: unreachable}, notify: dba}}", func(d *daemon) {
		d.pass(3 * time.Hour)
		d.wantHeard("dba", "1h0m30s alert.fired", "2h0m0s alert.resolved")
		d.wantText(d.heard("dba")[0].Title, `server "erp" cannot be reached: no answer within 30s`)
	})
}
