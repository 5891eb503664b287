package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/testdb"
)

// shortLease still lets a busy machine stall for seconds.
const shortLease = "9s"

// A cable forwards connections. While it is cut they stay open and carry nothing, as behind a dead router.
type cable struct {
	address string
	cut     sync.RWMutex
}

func newCable(t *testing.T, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	bintest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	c := &cable{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", to); err == nil {
				go c.carry(near, far)
				go c.carry(far, near)
			} else {
				_ = near.Close()
			}
		}
	}()
	return c
}

func (c *cable) carry(from net.Conn, to io.WriteCloser) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		c.cut.RLock()
		_, _ = to.Write(buffer[:n])
		if c.cut.RUnlock(); err != nil {
			return
		}
	}
}

func TestALostWorkersStepEndsAndRepeatsOnlyIfItIsSafeTo(t *testing.T) {
	t.Parallel()
	y := newYard(t, "--worker-lease", shortLease)
	type fault struct {
		name             string
		token            string
		worker           *bintest.Worker
		cable            *cable
		sleeper          marker
		once, repeatable tasks.Run
	}
	faults, dir := []*fault{{name: "killed"}, {name: "paused"}, {name: "cut"}}, t.TempDir()
	for _, f := range faults {
		f.token, f.cable, f.sleeper = y.AddWorker(f.name+"-1", f.name), newCable(t, y.address), newMarker()
		f.worker = bintest.StartWorker(t, f.token, "--connect", f.cable.address)
		// These commands ignore the request to end, and the repeat fails if the first is still there.
		y.Apply(`
tasks:
  %[1]s once: {steps: {worker: %[1]s, retries: 3, on_failure: next, exec: "echo >> %[2]s/%[1]s; trap '' TERM; echo begun; sleep %[3]s"}}
  %[1]s repeatable:
    rerun_interrupted: true
    steps:
      - {worker: %[1]s, exec: "echo >> %[2]s/%[1]s-first"}
      - {worker: %[1]s, exec: "flock -n %[2]s/%[1]s-lock sh -c \"trap '' TERM; echo begun; [ -e %[2]s/again ] || sleep %[3]s\""}
`, f.name, dir, f.sleeper)
		f.once, f.repeatable = y.StartTask(f.name+" once"), y.StartTask(f.name+" repeatable")
	}
	for _, f := range faults {
		bintest.Eventually(t, "both steps are running", func() bool { return f.sleeper.processes(t) == 2 })
		y.hire(f.name+"-2", f.name)
	}
	bintest.Must(t, os.WriteFile(dir+"/again", nil, 0o600))

	bintest.Must(t, faults[0].worker.Kill())
	bintest.Must(t, faults[1].worker.Signal(syscall.SIGSTOP))
	faults[2].cable.cut.Lock()
	for _, f := range faults {
		y.want(f.once, tasks.Interrupted, fmt.Sprintf(`worker "%s-1" was lost`, f.name))
		y.want(f.repeatable, tasks.Interrupted)
		if n := f.sleeper.processes(t); n != 0 {
			t.Errorf("%s: %d commands have outlived their leases", f.name, n)
		}
		if rerun := y.want(y.Runs(f.name + " repeatable")[0], tasks.Succeeded); rerun.RerunOf != f.repeatable.ID || rerun.Steps[1].Worker != f.name+"-2" {
			t.Errorf("%s: the repeat is %+v", f.name, rerun)
		}
		y.awaitState(f.name+"-1", "lost")
	}
	if lost := bintest.All[eventlog.Event](y.Daemon, fmt.Sprint("/events?number=", eventlog.WorkerLost)); len(lost) != len(faults) {
		t.Errorf("the losses raised %+v", lost)
	}
	wantAll(t, "the incidents", y.Output("incident", "list"), "killed-1", "paused-1", "cut-1")

	bintest.StartWorker(t, faults[0].token, "--connect", y.address)
	bintest.Must(t, faults[1].worker.Signal(syscall.SIGCONT))
	faults[2].cable.cut.Unlock()
	for _, f := range faults {
		y.awaitState(f.name+"-1", "connected")
		y.Apply("tasks: {back: {steps: {worker: %s-1, exec: 'true'}}}", f.name)
		y.want(y.StartTask("back"), tasks.Succeeded)
		if lines(dir+"/"+f.name) != 1 || lines(dir+"/"+f.name+"-first") != 1 || len(y.Runs(f.name+" once")) != 1 {
			t.Errorf("%s: a step ran again that was not marked as safe to", f.name)
		}
	}
	if open := y.Output("incident", "list"); strings.Contains(open, "killed-1") {
		t.Errorf("a worker that is back has an incident:\n%s", open)
	}
}

func TestAKilledWorkersStatementIsEndedBeforeItsServerIsUsedAgain(t *testing.T) {
	t.Parallel()
	server := testdb.Own(t, testdb.KindPostgres, testdb.Options{})
	testdb.Exec(t, server.URL(), "CREATE TABLE t (n int)")
	y := newYard(t, "--worker-lease", shortLease)
	first, second := y.hire("first"), y.hire("second")
	// Only the workers can reach the server, whose socket is below their working folders.
	for _, w := range []*bintest.Worker{first, second} {
		bintest.Must(t, os.Symlink(server.Dir, w.Dir+"/db"))
	}
	const sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
	y.Apply(`
servers: {db: {url: "postgres://postgres@localhost:%d/postgres?host=/proc/self/cwd/db"}}
tasks:
  long: {steps: {worker: first, server: db, sql: INSERT INTO t SELECT 1 FROM pg_sleep(600)}}
  next: {steps: {worker: second, server: db, sql: %q, output: left}}
`, server.Port, sleepers)
	long := y.StartTask("long")
	bintest.Eventually(t, "the statement runs", func() bool { return testdb.Value(t, server.URL(), sleepers) == "1" })
	bintest.Must(t, first.Kill())
	if y.want(long, tasks.Interrupted); testdb.Value(t, server.URL(), sleepers) != "1" {
		t.Fatal("the statement should have outlived its worker")
	}
	if next := y.want(y.StartTask("next"), tasks.Succeeded); next.Params["left"] != "0" || testdb.Value(t, server.URL(), "SELECT count(*) FROM t") != "0" {
		t.Errorf("the next step met %s sessions of the lost one", next.Params["left"])
	}
}
