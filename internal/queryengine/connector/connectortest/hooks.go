package connectortest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

var hookTests = map[string]func(*database){
	"RequestsFollowTheirTransactionsInAnyOrder": func(d *database) {
		hooks := ability[connector.Hooks](d)
		if _, err := hooks.PendingRequests(d.Context(), 10); !errors.Is(err, connector.ErrNotFound) {
			d.Errorf("before installing: %v", err)
		}
		d.must(hooks.InstallHooks(d.Context()))
		first, second, dropped := d.begin(), d.begin(), d.begin()
		for i, tx := range []connector.Tx{first, second, dropped} {
			_, err := tx.Exec(d.Context(), connector.Statement{SQL: fmt.Sprintf(d.StartTask, fmt.Sprintf("'task %d'", i+1), `'{"a": 1}'`)})
			d.must(err)
		}
		d.must(second.Commit(d.Context()))
		early := d.pending(hooks, 1)[0]
		if early.Kind != connector.StartTask || early.Task != "task 2" || early.Params != `{"a": 1}` || len(early.ID) != 36 || early.Login == "" {
			d.Errorf("got %+v", early)
		}
		d.must(hooks.DeleteRequests(d.Context(), []string{early.ID, "00000000-0000-0000-0000-000000000000"}))
		d.must(dropped.Rollback(d.Context()))
		d.must(first.Commit(d.Context()))
		d.must(hooks.InstallHooks(d.Context()))
		if late := d.pending(hooks, 1)[0]; late.Task != "task 1" || late.ID == early.ID {
			d.Errorf("got %+v", late)
		}
	},

	"HooksRaiseEventsSendMailAndRefuseNonsense": func(d *database) {
		hooks := ability[connector.Hooks](d)
		d.must(hooks.InstallHooks(d.Context()))
		for _, arguments := range [][]any{{"NULL", "NULL"}, {"'t'", "'[1]'"}, {"'t'", "'{oops'"}} {
			if _, err := d.script(fmt.Sprintf(d.StartTask, arguments...), nil); err == nil {
				d.Errorf("%v was accepted", arguments)
			}
		}
		d.exec(d.OtherHooks)
		var got []string
		for _, r := range d.pending(hooks, 2) {
			got = append(got, fmt.Sprintf("%s %d %d %s %s %s %t", r.Kind, r.Number, r.Severity, r.Message, r.Recipients, r.Subject, r.HTML))
		}
		if want := "raise_event 50001 17 over budget   false|send_mail 0 0 <b>hi</b> a@example.com Report true"; strings.Join(got, "|") != want {
			d.Errorf("got %q", got)
		}
	},

	"AWatcherWakesForANewRequest": func(d *database) {
		hooks := ability[connector.Hooks](d)
		d.must(hooks.InstallHooks(d.Context()))
		ctx, cancel := context.WithCancel(d.Context())
		defer cancel()
		wakes := 0
		err := hooks.WatchRequests(ctx, 20*time.Millisecond, func() error {
			switch wakes++; wakes {
			case 3:
				d.exec(fmt.Sprintf(d.StartTask, "'t'", "NULL"))
			case 4:
				d.pending(hooks, 1)
				cancel()
			}
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			d.Errorf("got %v", err)
		}
	},
}

func (d *database) pending(hooks connector.Hooks, want int) []connector.Request {
	d.Helper()
	requests, err := hooks.PendingRequests(d.Context(), 10)
	if err != nil || len(requests) != want {
		d.Fatalf("got %+v, %v; want %d requests", requests, err, want)
	}
	return requests
}
