package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// owner is whoever runs a command with no daemon, and so already has the rights of its process.
var owner = auth.Principal{Name: "local", Role: auth.Admin}

// sendingTime is how long a command with no daemon keeps trying to deliver the messages that it owes.
const sendingTime = 30 * time.Second

// A scratch is a daemon of this process alone: it has no doors, follows no schedule, and leaves nothing behind.
type scratch struct {
	*app.App
	cli *cli
}

// offerQueryMemory adds the flag for the budget of an engine in this process.
func offerQueryMemory(command *cobra.Command, megabytes *uint32) {
	command.Flags().Uint32Var(megabytes, "query-memory", 0, "`megabytes` for joins, sorts and temporary tables, past which they spill to disk (default 1024)")
}

// withScratch runs work on a scratch daemon that knows config, and then sees out the runs and messages that it caused.
func (c *cli) withScratch(config string, work func(scratch) error) error {
	dir, err := os.MkdirTemp("", "executive-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	daemon, err := app.Open(c.ctx, app.Config{Dir: datadir.Dir(dir), Manual: true, QueryMemoryMB: c.queryMemory, Version: version()})
	if err != nil {
		return err
	}
	s := scratch{daemon, c}
	if config != "" {
		if _, err := s.apply(config); err != nil {
			return errors.Join(err, s.Close())
		}
	}

	running, stop := context.WithCancel(c.hurry)
	defer stop()
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		defer stop()
		ended <- s.Run(running, func() { close(ready) })
	}()
	select {
	case <-ready:
		err = errors.Join(work(s), s.seeOutRuns(running), s.deliver(running))
	case <-running.Done():
	}
	stop()
	return errors.Join(err, <-ended, s.Close())
}

func (s scratch) apply(path string) (definition.Result, error) {
	read, err := s.cli.readDefinitions([]string{path})
	if err != nil {
		return definition.Result{}, err
	}
	files := make([]definition.File, len(read))
	for i, file := range read {
		files[i] = definition.File(file)
	}
	return s.Catalog.Apply(s.cli.ctx, owner, files, definition.Options{})
}

// seeOutRuns waits for the runs that alerts or SQL have started. After a signal it stops them first.
func (s scratch) seeOutRuns(ctx context.Context) error {
	for ctx.Err() == nil {
		var left []tasks.Run
		// A run moves from queued to running, so looking in that order misses none.
		for _, status := range []tasks.Status{tasks.Queued, tasks.Running} {
			list, err := s.Tasks.ListRuns(owner, tasks.Filter{Status: status}, store.Page{Limit: 1})
			if err != nil {
				return err
			}
			left = append(left, list.Items...)
		}
		if len(left) == 0 {
			break
		}
		run, err := s.await(ctx, left[len(left)-1].ID)
		if err != nil {
			return err
		}
		s.cli.say("%s", run.Summary())
	}
	return nil
}

// await waits for a run, which the first signal stops.
func (s scratch) await(ctx context.Context, id uint64) (tasks.Run, error) {
	defer s.stopOnSignal(id)()
	return s.Tasks.Wait(ctx, owner, id)
}

func (s scratch) stopOnSignal(id uint64) (undo func() bool) {
	return context.AfterFunc(s.cli.ctx, func() {
		_, _ = s.Tasks.Stop(s.cli.hurry, owner, id) // it may have ended by itself
	})
}

// deliver waits for the outbox. No later daemon will send what is left in it, so that is a failure.
func (s scratch) deliver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sendingTime)
	defer cancel()
	changed, stop := s.DB.Watch(notify.Changes)
	defer stop()
	slow := time.After(2 * time.Second)
	for ctx.Err() == nil {
		waiting, err := s.Outbox.Backlog()
		if err != nil {
			return err
		} else if waiting == 0 {
			break
		}
		select {
		case <-changed:
		case <-slow:
			s.cli.say("Trying for up to %s to send %s", sendingTime, counted(waiting, "message"))
		case <-ctx.Done():
		}
	}
	var unsent []error
	for _, state := range []notify.State{notify.Failed, notify.Pending} {
		list, err := s.Outbox.List(owner, notify.Filter{State: state}, store.Page{})
		unsent = append(unsent, err)
		for _, n := range list.Items {
			unsent = append(unsent, fmt.Errorf("%q was not sent to %s: %s", n.Title, n.Address, n.Error))
		}
	}
	return errors.Join(unsent...)
}
