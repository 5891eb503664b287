package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
)

const (
	// maxKept bounds the finished notifications, and the omissions, however young.
	maxKept    = 250_000
	sweepEvery = 5 * time.Minute
)

func (s *Service) retain(ctx context.Context) {
	for {
		select {
		case <-time.After(sweepEvery):
			if err := s.sweep(ctx, time.Now().Add(-s.options.Keep), maxKept); err != nil && ctx.Err() == nil {
				slog.Warn("old notifications were not removed", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

// sweep removes what is finished, and either from before the cutoff or not among the latest.
// Omissions also go with their events, so the event log's limit of size holds them too.
func (s *Service) sweep(ctx context.Context, cutoff time.Time, latest uint64) error {
	eventsFrom, err := store.Read(s.db, func(tx *store.Tx) (uint64, error) { return eventlog.FirstID(tx), nil })
	if err != nil {
		return err
	}
	for _, pass := range []func(*store.Tx, store.Key) store.Key{
		sweeper(notifications, func(tx *store.Tx, key store.Key, n Notification) bool {
			old := n.CreatedAt.Before(cutoff) || n.ID+latest <= notifications.LastID(tx)
			if old && n.State != Pending {
				release(tx, n.ID)
				byEvent.Delete(tx, store.ID(n.Event).ID(n.ID))
				notifications.Delete(tx, key)
			}
			return old
		}),
		sweeper(omissions, func(tx *store.Tx, key store.Key, o omitted) bool {
			old := key.FirstID() < eventsFrom/eventsPerBlock || o.Time.Before(cutoff) || key.LastID()+latest <= omissions.LastID(tx)
			return old && omissions.Delete(tx, key) > 0
		}),
		sweeper(standIns, func(tx *store.Tx, key store.Key, last time.Time) bool {
			return !last.Before(cutoff) || standIns.Delete(tx, key) > 0
		}),
		sweeper(threads, func(tx *store.Tx, key store.Key, t thread) bool {
			return !t.Since.Before(cutoff) || threads.Delete(tx, key) > 0
		}),
		sweeper(allowances, func(tx *store.Tx, key store.Key, a allowance) bool {
			return !a.Since.Before(cutoff) || allowances.Delete(tx, key) > 0
		}),
	} {
		var after store.Key
		for more := true; more; more = after != nil {
			if after, err = store.Write(ctx, s.db, func(tx *store.Tx) (store.Key, error) { return pass(tx, after), nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweeper returns a pass that visits one batch of entries, while visit says to
// go on. The pass returns where to resume, or nil at the end.
func sweeper[T any](table store.Table[T], visit func(*store.Tx, store.Key, T) bool) func(*store.Tx, store.Key) store.Key {
	return func(tx *store.Tx, after store.Key) store.Key {
		visited := 0
		for key, value := range table.Scan(tx, store.Range{After: after}) {
			if !visit(tx, key, value) {
				break
			}
			if visited++; visited == maxBatch {
				return key
			}
		}
		return nil
	}
}
