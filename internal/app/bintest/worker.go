package bintest

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, listener.Close())
	return listener.Addr().String()
}

// A Worker is "executive worker" in a process of its own.
type Worker struct {
	*os.Process
	// Dir is its working folder, and holds its temporary files and its log.
	Dir    string
	exited chan struct{}
	cmd    *exec.Cmd
}

// AddWorker returns the token of a new worker.
func (d *Daemon) AddWorker(name string, labels ...string) string {
	d.t.Helper()
	body, _ := json.Marshal(map[string]any{"name": name, "labels": labels})
	var added struct{ Token string }
	d.Call("POST", "/workers", string(body), &added)
	return added.Token
}

// WorkerState returns the state in which the daemon lists a worker.
func (d *Daemon) WorkerState(name string) string {
	d.t.Helper()
	for _, w := range All[struct{ Name, State string }](d, "/workers") {
		if w.Name == name {
			return w.State
		}
	}
	return ""
}

// StartWorker starts a worker without waiting for it. It is killed when the test ends.
func StartWorker(t testing.TB, token string, flags ...string) *Worker {
	t.Helper()
	w := &Worker{Dir: t.TempDir(), exited: make(chan struct{})}
	log, err := os.Create(filepath.Join(w.Dir, "log"))
	Must(t, err)
	defer log.Close()
	w.cmd = exec.Command(Binary(t), append([]string{"worker"}, flags...)...)
	w.cmd.Env = append(os.Environ(), "EXECUTIVE_WORKER_TOKEN="+strings.TrimSpace(token), "TMPDIR="+w.Dir)
	w.cmd.Dir, w.cmd.Stdout, w.cmd.Stderr = w.Dir, log, log
	Must(t, w.cmd.Start())
	w.Process = w.cmd.Process
	go func() {
		defer close(w.exited)
		_ = w.cmd.Wait() // Exit tells
	}()
	t.Cleanup(func() {
		_ = w.Kill() // it may have ended
		if w.Exit(); t.Failed() {
			log := w.Log()
			t.Logf("a worker's log ends:\n%s", log[max(0, len(log)-2000):])
		}
	})
	return w
}

// Exit waits for the worker to end, and returns its exit status.
func (w *Worker) Exit() int {
	<-w.exited
	return w.cmd.ProcessState.ExitCode()
}

// Log returns all that the worker has printed.
func (w *Worker) Log() string {
	log, _ := os.ReadFile(filepath.Join(w.Dir, "log"))
	return string(log)
}
