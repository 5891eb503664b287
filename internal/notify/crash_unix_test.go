//go:build unix

package notify_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/notify/webhook"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
)

const owed = 600

// sendUntilKilled is the process that the test kills. Its first start makes the messages owed.
func sendUntilKilled(path, url string) error {
	ctx := context.Background()
	db, err := store.Open(path)
	if err != nil {
		return err
	}
	keeper, _ := secret.NewKeeper(secret.NewKey(), nil)
	s := notify.New(db, keeper, notifytest.Via(notify.Webhook, webhook.New()))
	result, err := definition.NewCatalog(db, keeper, notify.OperatorKind).Put(ctx, auth.System, "operators", "app", []byte("webhook: "+url))
	if err == nil && result.Changes[0].Action == definition.Created {
		err = db.Update(ctx, func(tx *store.Tx) error {
			for _, m := range numbered(owed, func(i int) string { return fmt.Sprint(i % 3) }) {
				s.Enqueue(tx, []string{"app"}, m)
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

func TestNothingOwedIsLostToKillAndRepeatsKeepTheirID(t *testing.T) {
	if path := os.Getenv("NOTIFY_TEST_STORE"); path != "" {
		t.Fatal(sendUntilKilled(path, os.Getenv("NOTIFY_TEST_URL")))
	}
	hooks, path := notifytest.NewWebhook(t), filepath.Join(t.TempDir(), "test.db")
	hooks.SetDelay(time.Millisecond)
	ids := map[int]string{}
	for _, goal := range []int{1, 90, 200, 410, owed} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "NOTIFY_TEST_STORE="+path, "NOTIFY_TEST_URL="+hooks.URL)
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		hooks.WaitUntil(t, func(all []notifytest.Hook) bool {
			for _, h := range all {
				n := h.Data.Count
				if first := ids[n]; (first != "" && first != h.ID) || (n > 3 && ids[n-3] == "") {
					t.Fatalf("message %d came as %s after %q, and the one before it as %q", n, h.ID, first, ids[n-3])
				}
				ids[n] = h.ID
			}
			return len(ids) >= goal
		})
		if err := child.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = child.Wait() // it reports the kill
	}
}

type logLines struct{ notifytest.Inbox[string] }

func (l *logLines) Write(line []byte) (int, error) {
	l.Add(string(line))
	return len(line), nil
}

func TestAFullDiskStopsNoDeliveryAndRepeatsNone(t *testing.T) {
	hooks, log := notifytest.NewWebhook(t), &logLines{}
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	o := notifytest.NewOutbox(t, notifytest.Via(notify.Webhook, webhook.New()), "operators: {app: {webhook: '"+hooks.URL+"'}}")
	o.Stop()
	o.Tell("app", numbered(20, unrelated)...)

	var usual syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: usual.Max})); err != nil {
		t.Fatal(err)
	}
	func() {
		defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual) }() // raising it to what it was cannot fail
		o.Start()
		hooks.Wait(t, 20)
		log.WaitFor(t, func(line string) bool { return strings.Contains(line, "waiting for room") })
	}()
	want(t, "recorded and arrived", []int{len(o.Settled()), len(hooks.All())}, 20, 20)
}
