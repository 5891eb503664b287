package notify

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/executive-sql/executive/internal/store"
)

var lastBeat = store.NewValue[time.Time]("heartbeat-sent")

// beat keeps the outgoing heartbeats going, and starts them afresh when a channel changes.
func (s *Service) beat(ctx context.Context) {
	changed, stop := s.db.Watch(Channels)
	defer stop()
	for s.options.Ping != nil && ctx.Err() == nil {
		all, err := store.Read(s.db, func(tx *store.Tx) (accounts, error) { return channelBook.Get(tx), nil })
		if err != nil {
			slog.Error("cannot read the channels", "error", err)
		}
		round, end := context.WithCancel(ctx)
		var hearts sync.WaitGroup
		for _, account := range all {
			if account.Spec.Type == TypeHeartbeat {
				hearts.Go(func() { s.pulse(round, account.Name, account.Spec) })
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
		end()
		hearts.Wait()
	}
}

func (s *Service) pulse(ctx context.Context, name string, a Account) {
	tick := time.Tick(a.Every.Or(time.Minute))
	for failing := false; ; {
		err := s.ping(ctx, a)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("a heartbeat was not sent", "channel", name, "error", s.describe(err))
		}
		failing = err != nil
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// ping commits first: a daemon that cannot save anything should look down.
func (s *Service) ping(ctx context.Context, a Account) error {
	url, err := s.keeper.Reveal(a.URL)
	if err != nil {
		return err
	}
	err = s.db.Update(ctx, func(tx *store.Tx) error {
		lastBeat.Put(tx, time.Now())
		return nil
	})
	if err != nil {
		return err
	}
	return s.options.Ping(ctx, url)
}
