package notify

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// A Filter selects notifications. Its zero fields select all.
type Filter struct {
	State    State
	Event    uint64
	Operator string
}

func (f Filter) accepts(n Notification) bool {
	return (f.State == "" || f.State == n.State) && (f.Operator == "" || store.Fold(f.Operator) == store.Fold(n.Operator))
}

// List returns a page of notifications, newest first.
func (s *Service) List(p auth.Principal, f Filter, page store.Page) (list store.List[Notification], err error) {
	if err := p.Require(auth.Viewer, "read notifications"); err != nil {
		return list, err
	}
	if !slices.Contains([]State{"", Pending, Sent, Failed}, f.State) {
		return list, fault.Invalid.Errorf("no state %q; the states are pending, sent and failed", f.State)
	}
	return store.Read(s.db, func(tx *store.Tx) (store.List[Notification], error) {
		index, r := unsent, store.Range{Reverse: true}
		if f.Event != 0 {
			index, r.Prefix = byEvent, store.ID(f.Event)
		} else if f.State == Failed {
			index, r.Prefix = troubled, store.Text(string(Failed))
		} else if f.State == "" || f.State == Sent {
			return notifications.List(tx, r, page, f.accepts)
		}
		return store.Paginate(page, r, func(r store.Range) iter.Seq2[store.Key, Notification] {
			return func(yield func(store.Key, Notification) bool) {
				for key, n := range indexed(tx, index, r) {
					if f.accepts(n) && !yield(key, n) {
						return
					}
				}
			}
		})
	})
}

// Undelivered returns up to limit of the notifications that have failed at least once:
// those still being tried, and then those given up on that were made since the given time.
func (s *Service) Undelivered(p auth.Principal, since time.Time, limit int) ([]Notification, error) {
	if err := p.Require(auth.Viewer, "read notifications"); err != nil {
		return nil, err
	}
	return store.Read(s.db, func(tx *store.Tx) (found []Notification, _ error) {
		for _, state := range []State{Pending, Failed} {
			for _, n := range indexed(tx, troubled, store.Range{Prefix: store.Text(string(state)), Reverse: true}) {
				if len(found) == limit || (state == Failed && n.CreatedAt.Before(since)) {
					break
				}
				found = append(found, n)
			}
		}
		return found, nil
	})
}

// indexed yields the notifications whose ids end the index's keys.
func indexed(tx *store.Tx, index store.Index, r store.Range) iter.Seq2[store.Key, Notification] {
	return func(yield func(store.Key, Notification) bool) {
		for key := range index.Keys(tx, r) {
			if n, ok := notifications.Get(tx, store.ID(key.LastID())); ok && !yield(key, n) {
				return
			}
		}
	}
}

// Get returns one notification.
func (s *Service) Get(p auth.Principal, id uint64) (Notification, error) {
	if err := p.Require(auth.Viewer, "read notifications"); err != nil {
		return Notification{}, err
	}
	return store.Read(s.db, func(tx *store.Tx) (Notification, error) { return find(tx, id) })
}

func find(tx *store.Tx, id uint64) (Notification, error) {
	n, ok := notifications.Get(tx, store.ID(id))
	if !ok {
		return n, fault.NotFound.Errorf("no notification %d", id)
	}
	return n, nil
}

// Retry puts a failed notification back in its queue, for another 24 hours, or ends the wait of a pending one.
func (s *Service) Retry(ctx context.Context, p auth.Principal, id uint64) (Notification, error) {
	if err := p.Require(auth.Operator, "retry a notification"); err != nil {
		return Notification{}, err
	}
	return store.Write(ctx, s.db, func(tx *store.Tx) (Notification, error) {
		n, err := find(tx, id)
		if err != nil {
			return n, err
		}
		switch n.State {
		case Sent:
			return n, fault.Conflict.Errorf("notification %d has been sent already", id)
		case Failed:
			s.queue(tx, n)
			n.State = Pending
			fileTrouble(tx, &n)
		}
		audit.Record(tx, p, "retry", "notification", fmt.Sprint(id), n.Title)
		tx.AfterCommit(func() { s.wake(n.lane(), news{hurry: true}) })
		return find(tx, id)
	})
}

// Backlog returns how many notifications wait to be sent.
func (s *Service) Backlog() (int, error) {
	return store.Read(s.db, func(tx *store.Tx) (count int, _ error) {
		for range tickets.Keys(tx, store.Range{}) {
			count++
		}
		return count, nil
	})
}
