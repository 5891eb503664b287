package logging

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALogThatNoOneReadsHoldsNothingUpAndKeepsSecrets(t *testing.T) {
	MaskWith(strings.NewReplacer(`open "sesame`, "***").Replace)
	r, w := io.Pipe()
	_, flush := Start(w, true, slog.LevelInfo)
	for range 2 * queueLength {
		slog.Warn("cannot connect", "error", errors.New(`wrong password open "sesame`))
	}
	go func() {
		flush()
		_ = w.Close()
	}()
	log, _ := io.ReadAll(r)
	for part, want := range map[string]bool{"wrong password ***": true, "lines were dropped": true, "sesame": false} {
		if strings.Contains(string(log), part) != want {
			t.Errorf("%q: want %t in %.500s", part, want, log)
		}
	}
}

func TestAFullLogFileMakesWayForANewOne(t *testing.T) {
	f := &File{Path: filepath.Join(t.TempDir(), "log")}
	_, first := f.Write([]byte("old\n"))
	grown := os.Truncate(f.Path, MaxFile)
	_, second := f.Write([]byte("new\n"))
	_, kept := os.Stat(f.Path + ".1")
	now, read := os.ReadFile(f.Path)
	if err := errors.Join(first, grown, second, kept, read); err != nil || string(now) != "new\n" {
		t.Errorf("%.20q, %v", now, err)
	}
}
