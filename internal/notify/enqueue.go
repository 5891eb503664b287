package notify

import (
	"log/slog"
	"slices"
	"strings"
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
// returns how many addresses that is. If none of them can be reached, or none
// is named, the fail-safe operators stand in. Whoever is left out is recorded
// under the message's event.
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
		if len(r.to) == 0 {
			tx.AfterCommit(func() { slog.Warn("a message reached no one", "type", m.Type, "task", m.Task, "alert", m.Alert) })
		}
	}
	to := slices.DeleteFunc(r.to, func(a Address) bool { return !audience.includes(a.Medium) })
	return len(s.post(tx, to, r.failsafe, m))
}

// HasWebhook reports whether EnqueueFor would reach any webhook, so that a caller can spare itself building messages.
func (s *Service) HasWebhook(tx *store.Tx, operators []string) bool {
	return slices.ContainsFunc(s.route(tx, operators, Message{}).to, func(a Address) bool { return a.Medium == Webhook })
}

// A routing is who gets a message, and who does not.
type routing struct {
	to       []Address
	omitted  []Omission
	failsafe bool
}

func (s *Service) route(tx *store.Tx, names []string, m Message) (r routing) {
	book, accounts, now := operatorBook.Get(tx), channelBook.Get(tx), time.Now().In(s.options.Zone)
	for _, name := range names {
		r.add(name, book.byName[store.Fold(name)], accounts, m, now)
	}
	if len(r.to) == 0 {
		r.addFailsafe(book, accounts, m)
	}
	return r
}

func (r *routing) addFailsafe(book operators, accounts accounts, m Message) {
	r.failsafe = true
	for _, name := range book.failsafe {
		r.add(name, book.byName[store.Fold(name)], accounts, m, time.Time{})
	}
	if len(book.failsafe) == 0 {
		r.omit(Address{}, NoFailsafe)
	}
}

func (r *routing) add(name string, c *contact, accounts accounts, m Message, now time.Time) {
	switch {
	case c == nil:
		r.omit(Address{Operator: name}, NoOperator)
	case !c.enabled():
		r.omit(Address{Operator: c.name}, Disabled)
	case len(c.addresses) == 0:
		r.omit(Address{Operator: c.name}, NoAddress)
	default:
		for _, a := range c.addresses {
			if _, err := accounts.choose(a, c.Channels); err != nil {
				r.omit(a, NoChannel)
			} else if !r.failsafe && pages(a.Medium, m) && !onDuty(c.watches, now) {
				r.omit(a, OffDuty)
			} else {
				r.to = addOnce(r.to, a)
			}
		}
	}
}

func (r *routing) omit(a Address, why Reason) {
	if o := (Omission{Operator: a.Operator, Medium: a.Medium, Reason: why}); !slices.Contains(r.omitted, o) {
		r.omitted = append(r.omitted, o)
	}
}

// pages reports whether the message would wake someone. Closing a PagerDuty alert does not, and must not wait.
func pages(medium Medium, m Message) bool {
	return medium == Pager || (medium == PagerDuty && m.Tone() == Bad)
}

// addOnce spares a mailbox or a Slack channel that two operators share a second copy.
func addOnce(to []Address, a Address) []Address {
	same := func(b Address) bool {
		return a == b || (a.Medium == b.Medium && a.To != "" && strings.EqualFold(a.To, b.To))
	}
	if slices.ContainsFunc(to, same) {
		return to
	}
	return append(to, a)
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
