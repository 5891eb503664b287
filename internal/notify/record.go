package notify

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/store"
)

const (
	maxBatch = 1000
	// linger gathers outcomes, so that recording them seldom stands in the way
	// of the next event's commit. It is also how much a crash can make us repeat.
	linger       = 20 * time.Millisecond
	keptFailures = 10
)

// record saves outcomes in the order they came, until there are no more. No
// send waits for it: after a crash, an incident repeats from its first unsaved message.
func (s *Service) record(ctx context.Context, outcomes <-chan outcome) {
	for first := range outcomes {
		batch := gather(first, outcomes)
		err := s.db.Persist(ctx, func(tx *store.Tx) error {
			for _, o := range batch {
				s.settle(tx, o)
			}
			return nil
		})
		if err != nil {
			slog.Error("deliveries were not recorded, and will be repeated after a restart", "count", len(batch), "error", err)
		}
	}
}

func gather(first outcome, outcomes <-chan outcome) []outcome {
	batch, enough := []outcome{first}, time.After(linger)
	for len(batch) < maxBatch {
		select {
		case o, more := <-outcomes:
			if !more {
				return batch
			}
			batch = append(batch, o)
		case <-enough:
			return batch
		}
	}
	return batch
}

func (s *Service) settle(tx *store.Tx, o outcome) {
	n, ok := notifications.Get(tx, store.ID(o.Notification))
	if o.state != Pending {
		tickets.Delete(tx, o.key)
	}
	if !ok {
		return
	}
	if n.State, n.Error, n.NextAttemptAt = o.state, o.problem, o.next; !o.untried {
		n.Attempts++
	}
	if o.state == Sent {
		n.SentAt, n.Channel = o.at, o.channel
		release(tx, n.ID)
	} else if !o.untried {
		n.Failures = append(n.Failures[max(0, len(n.Failures)+1-keptFailures):], Failure{o.at, o.problem})
	}
	notifications.Put(tx, store.ID(n.ID), n)
	if o.state != Sent {
		fileTrouble(tx, &n)
	}
	if o.state == Failed {
		s.giveUp(tx, n)
	}
}

// forwardsPerHour bounds what one dead address can put on the fail-safe operators.
const forwardsPerHour = 10

type allowance struct {
	Since time.Time `json:"since"`
	Used  int       `json:"used"`
}

// allowances are keyed by lane.
var allowances = store.NewTable[allowance]("notification-allowances")

// giveUp tells the fail-safe operators of a message that will not arrive. That
// notice is never itself passed on, so there is no loop.
func (s *Service) giveUp(tx *store.Tx, n Notification) {
	a, _ := allowances.Get(tx, store.Text(n.lane()))
	if time.Since(a.Since) >= time.Hour {
		a = allowance{Since: time.Now()}
	}
	if a.Used++; a.Used > forwardsPerHour {
		return
	}
	allowances.Put(tx, store.Text(n.lane()), a)
	tx.AfterCommit(func() {
		slog.Error("a message was not delivered", "notification", n.ID, "to", n.Address, "error", n.Error)
	})
	if n.Type == Undelivered {
		return
	}
	m := undelivered(n, messageOf(tx, n.ID))
	if a.Used == forwardsPerHour {
		m.Text += " Further failures of this address within the hour are only listed under Notifications."
	}
	var r routing
	r.addFailsafe(operatorBook.Get(tx), channelBook.Get(tx), m)
	s.post(tx, slices.DeleteFunc(r.to, func(a Address) bool { return a.lane() == n.lane() }), true, m)
}

func undelivered(n Notification, m Message) Message {
	m.Type, m.Title = Undelivered, "Not delivered: "+m.Title
	m.Text = fmt.Sprintf("This message could not be delivered to %s. %s", n.Address, m.Text)
	m.Facts = append(m.Facts, Fact{"Delivery error", n.Error}, Fact{"Attempts", fmt.Sprint(n.Attempts)})
	m.Incident, m.Action, m.Mail = "", "", nil
	return m
}
