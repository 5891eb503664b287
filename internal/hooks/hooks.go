// Package hooks acts on the requests that databases leave in their request
// tables: each exactly once, however the daemon or the connection fails.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

const (
	pollEvery = time.Second
	batchSize = 200
	// outageAfter is how long a server's requests may be out of reach before someone is told.
	outageAfter = time.Minute
)

// Service watches the servers that have hooks.
type Service struct {
	DB      *store.DB
	Secrets *secret.Keeper
	Servers *servers.Registry
	Tasks   *tasks.Service
	Events  *eventlog.Log
	Outbox  *notify.Service
}

// Run watches each server whose definition has hooks, or on which they were installed, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	changed, stop := s.DB.Watch(servers.Definitions, servers.Hooked)
	defer stop()
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancelAll := context.WithCancel(ctx)
	defer cancelAll()

	type version struct {
		name     string
		revision int
	}
	watching := map[version]context.CancelFunc{}
	for {
		wanted, err := store.Read(s.DB, func(tx *store.Tx) (map[version]bool, error) {
			wanted := map[version]bool{}
			for server := range servers.Definitions.All(tx) {
				if server.Spec.Hooks != nil || servers.Hooked.Has(tx, store.Name(server.Name)) {
					wanted[version{server.Name, server.Revision}] = true
				}
			}
			return wanted, nil
		})
		if err != nil {
			return fmt.Errorf("find the servers with hooks: %w", err)
		}
		for v, cancel := range watching {
			if !wanted[v] {
				cancel()
				delete(watching, v)
			}
		}
		for v := range wanted {
			if watching[v] == nil {
				watchCtx, cancel := context.WithCancel(ctx)
				watching[v] = cancel
				watchers.Go(func() { s.watch(watchCtx, v.name) })
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// watch keeps one server watched, and reports each long outage once.
func (s *Service) watch(ctx context.Context, name string) {
	lastGood, reported := time.Now(), false
	for {
		err := s.listen(ctx, name, func() { lastGood, reported = time.Now(), false })
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, connector.ErrNotFound) {
			err = fmt.Errorf("%w; run: executive server install-hooks %q", err, name)
		}
		if !reported && time.Since(lastGood) > outageAfter {
			why := fmt.Sprintf("The hook requests of server %q cannot be read, and wait there: %v", name, err)
			err := s.DB.Update(ctx, func(tx *store.Tx) error { return s.complain(tx, name, why) })
			if reported = err == nil; !reported {
				slog.Error("cannot report that hooks are out of reach", "server", name, "error", err)
			}
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) listen(ctx context.Context, name string, healthy func()) error {
	server, err := s.Servers.Open(ctx, name, "")
	if err != nil {
		return err
	}
	source, ok := server.Source.(connector.Hooks)
	if !ok {
		return errors.New("this kind of server cannot have hooks")
	}
	return source.WatchRequests(ctx, pollEvery, func() error {
		for {
			requests, err := source.PendingRequests(ctx, batchSize)
			if err == nil && len(requests) > 0 {
				err = s.take(ctx, name, source, requests)
			}
			if err != nil {
				return err
			}
			if healthy(); len(requests) < batchSize {
				return nil
			}
		}
	})
}
