package notify

import (
	"log/slog"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/store"
)

// An Audience is the part of the operators' addresses that a message is for.
type Audience int

// The audiences.
const (
	Everyone Audience = iota
	People            // every address but webhooks
	Webhooks
)

func (a Audience) includes(m Medium) bool { return a == Everyone || (a == Webhooks) == (m == Webhook) }

// Enqueue owes m to every address of the operators, once tx commits, and
// returns how many addresses that is. The fail-safe operators stand in if none
// is named or can be reached, or if bad news was to page someone and cannot.
// Whoever is left out is recorded under the message's event.
func (s *Service) Enqueue(tx *store.Tx, operators []string, m Message) int {
	return s.EnqueueFor(tx, Everyone, operators, m)
}

// EnqueueFor is Enqueue for one audience. Whether the fail-safe operators stand
// in is judged by all addresses, so People and Webhooks add up to Everyone.
func (s *Service) EnqueueFor(tx *store.Tx, audience Audience, operators []string, m Message) int {
	r := s.route(tx, operators, m)
	if audience != Webhooks {
		if m.Event != nil {
			for _, o := range r.omitted {
				o.Alert = m.Alert
				omit(tx, o, []uint64{m.Event.ID})
			}
		}
		if key := store.Text(m.Incident); m.Action == Resolve {
			standIns.Delete(tx, key)
		} else if m.Incident != "" && len(r.to) > r.named {
			standIns.Put(tx, key, time.Now())
		}
		if len(r.to) == 0 {
			tx.AfterCommit(func() { slog.Warn("a message reached no one", "type", m.Type, "task", m.Task, "alert", m.Alert) })
		}
	}
	left := func(a Address) bool { return !audience.includes(a.Medium) }
	named, standing := slices.DeleteFunc(r.to[:r.named], left), slices.DeleteFunc(r.to[r.named:], left)
	return len(s.post(tx, named, false, m)) + len(s.post(tx, standing, true, m))
}

// HasWebhook reports whether EnqueueFor would reach any webhook, so that a caller can spare itself building messages.
func (s *Service) HasWebhook(tx *store.Tx, operators []string) bool {
	return slices.ContainsFunc(s.route(tx, operators, Message{}).to, func(a Address) bool { return a.Medium == Webhook })
}

// post stores m, with one notification for each address, and returns their ids.
func (s *Service) post(tx *store.Tx, to []Address, failsafe bool, m Message) (ids []uint64) {
	if len(to) == 0 {
		return nil
	}
	m = m.prepared(s.keeper.Mask)
	n := Notification{
		ID: notifications.NextIDs(tx, len(to)), CreatedAt: time.Now(), Failsafe: failsafe,
		Type: m.Type, Title: m.Title, Task: m.Task, Run: m.RunID, Alert: m.Alert, Incident: m.Incident,
	}
	if m.Event != nil {
		n.Event = m.Event.ID
	}
	for _, n.Address = range to {
		n.MessageID = newMessageID()
		s.queue(tx, n)
		if n.Event != 0 {
			byEvent.Add(tx, store.ID(n.Event).ID(n.ID))
		}
		ids = append(ids, n.ID)
		n.ID++
	}
	messages.Put(tx, store.ID(n.ID-1).ID(ids[0]), m)
	return ids
}

func (s *Service) queue(tx *store.Tx, n Notification) {
	lane := n.lane()
	n.State = Pending
	notifications.Put(tx, store.ID(n.ID), n)
	unsent.Add(tx, store.ID(n.ID))
	tickets.Put(tx, store.Text(lane).ID(tickets.NextID(tx)), ticket{n.ID, n.Incident, time.Now()})
	tx.AfterCommit(func() { s.wake(lane, news{}) })
}
