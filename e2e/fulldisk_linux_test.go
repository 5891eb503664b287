package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/tasks"
)

func TestFullDiskRefusesNewWorkLosesNothingAndCarriesOn(t *testing.T) {
	t.Parallel()
	disk, gate := t.TempDir(), filepath.Join(t.TempDir(), "gate")
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=8m"); err != nil {
		t.Skipf("a small disk cannot be mounted without root: %v", err)
	}
	t.Cleanup(func() { bintest.Must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	d := bintest.New(t)
	d.Dir = datadir.Dir(filepath.Join(disk, "data"))
	d.Start()
	d.Apply(`
tasks:
  held: {params: {padding: ""}, steps: {exec: "until test -e %s; do sleep 0.05; done; echo done"}}
  ticking: {schedules: every 1s, steps: {exec: "true"}}`, gate)

	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	bintest.Must(t, os.Truncate(filler, 7<<20))
	body := fmt.Sprintf(`{"params": {"padding": %q}}`, strings.Repeat("x", 20_000))
	var acknowledged []uint64
	for {
		var run tasks.Run
		status, err := d.Try("POST", "/tasks/held/runs", body, &run)
		if err == nil {
			acknowledged = append(acknowledged, run.ID)
			continue
		}
		if status != http.StatusInsufficientStorage || !strings.Contains(err.Error(), "disk is full") || len(acknowledged) == 0 {
			t.Fatalf("after %d starts: %v", len(acknowledged), err)
		}
		break
	}

	// Runs end while there is no room to say so, and the history can still be read.
	bintest.Must(t, os.WriteFile(gate, nil, 0o600))
	bintest.Eventually(t, "the daemon waits for room", func() bool { return strings.Contains(d.Log(), "waiting for room") })
	if n := len(d.Runs("held")); n != len(acknowledged) {
		t.Errorf("%d runs for %d acknowledged starts", n, len(acknowledged))
	}
	bintest.Must(t, os.Remove(filler))
	for _, id := range acknowledged {
		if run := d.Await(id); run.Status != tasks.Succeeded {
			t.Errorf("run %d is %s: %s", id, run.Status, run.Error)
		}
	}
	if run := d.RunTask("held"); run.Status != tasks.Succeeded {
		t.Errorf("a new run is %s", run.Status)
	}
	before := len(d.Runs("ticking"))
	bintest.Eventually(t, "the schedule goes on", func() bool { return len(d.Runs("ticking")) > before })
	d.Kill()
	d.Start()
	wantEverySecondOnce(t, d.Runs("ticking"))
	if n := len(d.Runs("held")); n != len(acknowledged)+1 {
		t.Errorf("%d runs after a restart, want %d", n, len(acknowledged)+1)
	}
}
