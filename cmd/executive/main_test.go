package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"executive": main}) }

func TestCommands(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need a POSIX shell and signals")
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUp,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"await": await, "exits": exits, "expand": expand},
	})
}

// setUp gives a script a data folder, and a webhook at $HOOK that writes what it receives to hook.log.
func setUp(env *testscript.Env) error {
	log, err := os.Create(filepath.Join(env.WorkDir, "hook.log"))
	if err != nil {
		return err
	}
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusGone)
		} else if _, err := io.Copy(log, r.Body); err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	env.Defer(func() {
		hook.Close()
		_ = log.Close()
	})
	env.Setenv("HOOK", hook.URL)
	env.Setenv("EXECUTIVE_DATA", filepath.Join(env.WorkDir, "data"))
	env.Setenv("TZ", "UTC")
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	return nil
}

// await PATTERN FILE waits until another process has written a match to the file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		text, _ := os.ReadFile(ts.MkAbs(args[1]))
		if pattern.Match(text) {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("no %s in %s: %s", pattern, args[1], text)
		}
	}
}

// exits STATUS ARGS… runs executive, and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("executive", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// expand FILE replaces the variables in a file.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}
