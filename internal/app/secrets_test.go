package app_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/importer"
	"github.com/executive-sql/executive/internal/logging"
	"github.com/executive-sql/executive/internal/tasks"
)

const password = "planted-password-4711"

func startWithPassword(t *testing.T) *apptest.Daemon {
	t.Helper()
	d := apptest.Start(t)
	d.Apply("tasks: {t: {params: {p: ''}, steps: [{sql: PRINT 1}]}, u: {steps: [{exec: exit 0, env: {PASSWORD: " + password + "}}]}}")
	return d
}

func TestTheLogStaysMaskedAfterAnImport(t *testing.T) {
	startWithPassword(t)
	bintest.Must(t, app.Vet(t.Context(), &importer.Result{}, ""))

	defer slog.SetDefault(slog.Default())
	log := &logging.File{Path: filepath.Join(t.TempDir(), "log")}
	_, flush := logging.Start(log, false, slog.LevelInfo)
	slog.Warn("refused", "error", password)
	flush()
	var written []byte
	bintest.Eventually(t, "the line is written", func() bool {
		written, _ = os.ReadFile(log.Path)
		return strings.Contains(string(written), "refused")
	})
	if strings.Contains(string(written), password) {
		t.Errorf("the log has the password: %s", written)
	}
}

func TestAnIdempotencyKeyKeepsNoSecretInTheClear(t *testing.T) {
	d := startWithPassword(t)
	request := tasks.Request{Task: "t", Key: "k", Params: map[string]string{"p": password}}
	first, err := d.Tasks.Start(t.Context(), apptest.Admin, request)
	bintest.Must(t, err)
	if again, err := d.Tasks.Start(t.Context(), apptest.Admin, request); err != nil || again.ID != first.ID {
		t.Errorf("the same request gave run %d after %d: %v", again.ID, first.ID, err)
	}
	d.Await(first.ID)
	d.Stop()
	stored, err := os.ReadFile(d.Dir.Store())
	bintest.Must(t, err)
	if bytes.Contains(stored, []byte(password)) {
		t.Error("the store has the password")
	}
}
