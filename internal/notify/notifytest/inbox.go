// Package notifytest has receivers for tests, on loopback: a real SMTP server,
// and stand-ins for Slack, PagerDuty, Teams and webhooks that enforce those services' limits.
package notifytest

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for an arrival before it fails.
const Patience = 30 * time.Second

// An Inbox holds what a receiver has accepted, in order.
type Inbox[T any] struct {
	mu      sync.Mutex
	items   []T
	changed chan struct{}
}

// Add records an arrival.
func (in *Inbox[T]) Add(item T) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.items = append(in.items, item)
	if in.changed != nil {
		close(in.changed)
		in.changed = nil
	}
}

// All returns what has arrived so far.
func (in *Inbox[T]) All() []T {
	items, _ := in.watch()
	return slices.Clone(items)
}

func (in *Inbox[T]) watch() ([]T, <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.changed == nil {
		in.changed = make(chan struct{})
	}
	return slices.Clip(in.items), in.changed
}

// Wait returns all arrivals once there are at least n.
func (in *Inbox[T]) Wait(t testing.TB, n int) []T {
	t.Helper()
	return in.WaitUntil(t, func(items []T) bool { return len(items) >= n })
}

// WaitFor returns the first arrival that matches, once there is one.
func (in *Inbox[T]) WaitFor(t testing.TB, matches func(T) bool) T {
	t.Helper()
	items := in.WaitUntil(t, func(items []T) bool { return slices.ContainsFunc(items, matches) })
	return items[slices.IndexFunc(items, matches)]
}

// WaitUntil returns all arrivals once they satisfy done.
func (in *Inbox[T]) WaitUntil(t testing.TB, done func([]T) bool) []T {
	t.Helper()
	for timeout := time.After(Patience); ; {
		items, changed := in.watch()
		if done(items) {
			return items
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("what was awaited did not arrive in %v; there are %d arrivals, ending with %.2000v", Patience, len(items), items[max(0, len(items)-3):])
		}
	}
}

// Faults makes a receiver misbehave.
type Faults struct {
	mu    sync.Mutex
	down  bool
	delay time.Duration
}

// SetDown makes the receiver drop every connection, or work again.
func (f *Faults) SetDown(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.down = down
}

// SetDelay makes the receiver wait before it takes each message.
func (f *Faults) SetDelay(delay time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.delay = delay
}

// admit waits out the delay, unless gone closes first, and reports whether to take the message.
func (f *Faults) admit(gone <-chan struct{}) bool {
	f.mu.Lock()
	down, delay := f.down, f.delay
	f.mu.Unlock()
	if down || delay == 0 {
		return !down
	}
	select {
	case <-time.After(delay):
		return true
	case <-gone:
		return false
	}
}
