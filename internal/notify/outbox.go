package notify

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/executive-sql/executive/internal/store"
)

// grace lets a send that is under way finish at shutdown, which spares its receiver a repeat.
const grace = 2 * time.Second

// An outbox is one spell of sending. Each address has a lane of its own, so a slow receiver delays no other.
type outbox struct {
	*Service
	lanes    map[string]*lane
	running  sync.WaitGroup
	retired  chan *lane
	outcomes chan outcome
	// sending ends a little after Run's context.
	sending context.Context
}

// Run sends what is owed, calls the heartbeats and removes old notifications, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	redefined, stop := s.db.Watch(Operators, Channels)
	defer stop()
	if err := s.db.View(s.wakeAll); err != nil {
		return fmt.Errorf("read the outbox: %w", err)
	}
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSending()
	o := &outbox{Service: s, lanes: map[string]*lane{}, retired: make(chan *lane), outcomes: make(chan outcome, maxBatch), sending: sending}

	var duties sync.WaitGroup
	duties.Go(func() { s.record(ctx, o.outcomes) })
	duties.Go(func() { s.beat(ctx) })
	duties.Go(func() { s.retain(ctx) })
	o.dispatch(ctx, redefined)

	defer time.AfterFunc(grace, stopSending).Stop()
	o.running.Wait()
	close(o.outcomes)
	duties.Wait()
	return nil
}

func (s *Service) wakeAll(tx *store.Tx) error {
	for key := tickets.First(tx, store.Range{}); key != nil; {
		lane := key.FirstText()
		s.wake(lane, news{})
		key = tickets.First(tx, store.Range{After: store.Text(lane).ID(math.MaxUint64)})
	}
	return nil
}

func (o *outbox) dispatch(ctx context.Context, redefined <-chan struct{}) {
	for {
		select {
		case <-o.stir:
			o.mu.Lock()
			for name, n := range o.stirred {
				o.open(ctx, name).tell(n)
			}
			clear(o.stirred)
			o.mu.Unlock()
		case <-redefined:
			for _, l := range o.lanes {
				l.tell(news{hurry: true})
			}
		case l := <-o.retired:
			if delete(o.lanes, l.name); len(l.arrived) > 0 {
				o.wake(l.name, news{})
			}
		case <-ctx.Done():
			return
		}
	}
}

func (o *outbox) open(ctx context.Context, name string) *lane {
	l := o.lanes[name]
	if l == nil {
		l = newLane(o, name)
		o.lanes[name] = l
		o.running.Go(func() { l.run(ctx) })
	}
	return l
}
