package hub

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/executive-sql/executive/internal/worker/wire"
)

// A queue is the JetStream work queue, with one consumer for each label. It is in memory, and is refilled from what the hub has on offer.
type queue struct {
	conn  *nats.Conn
	js    jetstream.JetStream
	space wire.Space
	lease wire.Lease

	mu        sync.Mutex
	stream    jetstream.Stream
	consumers map[string]jetstream.Consumer
}

// maxWorkers is how many workers may wait for one label's tickets.
const maxWorkers = 100_000

// open makes sure that a label has a consumer.
func (q *queue) open(ctx context.Context, label string) error {
	_, err := q.consumer(ctx, wire.Consumer(label))
	return err
}

func (q *queue) consumer(ctx context.Context, name string) (_ jetstream.Consumer, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if found := q.consumers[name]; found != nil {
		return found, nil
	}
	ctx, cancel := context.WithTimeout(ctx, q.lease.Patience())
	defer cancel()
	if q.stream == nil {
		stream, err := q.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
			Name: q.space.Stream(), Subjects: []string{q.space.Queue("*")}, Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage,
		})
		if err != nil {
			return nil, fmt.Errorf("make the work queue: %w", err)
		}
		q.stream = stream
	}
	made, err := q.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: name, FilterSubject: q.space.Queue(name), MemoryStorage: true,
		AckWait: q.lease.Patience(), MaxAckPending: -1, MaxWaiting: maxWorkers,
	})
	if err != nil {
		return nil, fmt.Errorf("make a label's queue: %w", err)
	}
	q.consumers[name] = made
	return made, nil
}

// forget has the stream and its consumers made again, as after a restart of NATS.
func (q *queue) forget() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stream = nil
	clear(q.consumers)
}

// add queues a ticket, and returns its number.
func (q *queue) add(ctx context.Context, label, ticket string) (uint64, error) {
	if err := q.open(ctx, label); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, q.lease.Patience())
	defer cancel()
	added, err := q.js.Publish(ctx, q.space.Queue(wire.Consumer(label)), []byte(ticket))
	if err != nil {
		return 0, err
	}
	return added.Sequence, nil
}

// remove drops a ticket. One that stays costs some worker a claim that is refused.
func (q *queue) remove(number uint64) {
	q.mu.Lock()
	stream := q.stream
	q.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), q.lease.Beat())
	defer cancel()
	if stream != nil {
		_ = stream.DeleteMsg(ctx, number)
	}
}

// isEmpty reports whether no ticket waits under a label, or is on its way to a worker.
func (q *queue) isEmpty(ctx context.Context, label string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, q.lease.Patience())
	defer cancel()
	consumer, err := q.consumer(ctx, wire.Consumer(label))
	if err != nil {
		return false, err
	}
	info, err := consumer.Info(ctx)
	return err == nil && info.NumPending == 0 && info.NumAckPending == 0, err
}

func (q *queue) nudge(worker string) {
	_ = q.conn.Publish(q.space.Nudge(worker), nil) // its next beat is never far off
}

// enqueue queues the ticket of an attempt. If that fails, refill tries again.
func (h *Hub) enqueue(ctx context.Context, a *attempt) {
	q := h.queue.Load()
	if q == nil {
		return
	}
	if number, err := q.add(ctx, a.call.Spec.Worker, a.Claim.Ticket); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		a.queued = number
	}
}

// refill queues again, until ctx ends, the tickets that NATS has lost or never got.
func (h *Hub) refill(ctx context.Context, q *queue) {
	for failing := false; ; {
		err := h.refillOnce(ctx, q)
		if err != nil && ctx.Err() == nil {
			if q.forget(); !failing {
				slog.Error("steps cannot be queued for workers; will keep trying", "error", err)
			}
		}
		failing = err != nil
		select {
		case <-time.After(q.lease.Beat()):
		case <-ctx.Done():
			return
		}
	}
}

func (h *Hub) refillOnce(ctx context.Context, q *queue) error {
	waiting, unqueued := map[string][]*attempt{}, map[*attempt]bool{}
	h.mu.Lock()
	for _, a := range h.attempts {
		if !a.isClaimed() {
			waiting[a.call.Spec.Worker], unqueued[a] = append(waiting[a.call.Spec.Worker], a), a.queued == 0
		}
	}
	h.mu.Unlock()
	for label, attempts := range waiting {
		empty, err := q.isEmpty(ctx, label)
		if err != nil {
			return err
		}
		for _, a := range attempts {
			if empty || unqueued[a] {
				h.enqueue(ctx, a)
			}
		}
	}
	return nil
}
