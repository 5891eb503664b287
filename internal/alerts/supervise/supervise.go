// Package supervise keeps one goroutine going for each definition of a kind.
package supervise

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
)

// A Round does a definition's work once, and says how long to wait before the next.
// Its error is a fault of the store, and ends all the work.
type Round func(ctx context.Context) (wait time.Duration, err error)

// Each repeats the round that begin gives for each definition, until that
// changes or ctx ends. begin returns nil for a definition that needs none.
func Each[T any](ctx context.Context, db *store.DB, table definition.Table[T], begin func(*definition.Record[T]) Round) error {
	type version struct {
		id       uint64
		revision int
		updated  int64
	}
	changed, stop := db.Watch(table)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		going := map[version]context.CancelFunc{}
		for {
			kept := map[version]context.CancelFunc{}
			err := db.View(func(tx *store.Tx) error {
				for record := range table.All(tx) {
					v := version{record.ID, record.Revision, record.UpdatedAt.UnixNano()}
					if cancel, ok := going[v]; ok {
						kept[v] = cancel
						delete(going, v)
					} else if round := begin(&record); round != nil {
						ctx, cancel := context.WithCancel(ctx)
						kept[v] = cancel
						group.Go(func() error { return repeat(ctx, round) })
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
			for _, cancel := range going {
				cancel()
			}
			going = kept
			select {
			case <-changed:
			case <-ctx.Done():
				return nil
			}
		}
	})
	return group.Wait()
}

func repeat(ctx context.Context, round Round) error {
	for ctx.Err() == nil {
		wait, err := round(ctx)
		if err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return nil
}

// IsCurrent reports whether record is still the stored definition. A round asks
// before it writes, as it may outlive a change by a moment.
func IsCurrent[T any](tx *store.Tx, table definition.Table[T], record *definition.Record[T]) bool {
	stored, ok := table.Lookup(tx, record.Name)
	return ok && stored.Revision == record.Revision && stored.UpdatedAt.Equal(record.UpdatedAt)
}
