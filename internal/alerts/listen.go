package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/alerts/match"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

// A rulebook is the enabled alerts in the form that the hot path needs.
type rulebook struct {
	index *match.Index
	rules []rule
	// watches holds the alerts that watch a task, by its folded name.
	watches map[string][]*Record
}

type rule struct {
	*Record
	policy policy
	key    store.Key
	// audience is the same for rules that notify the same operators.
	audience string
}

var rulebooks = store.Derive(Definitions, func(tx *store.Tx) *rulebook {
	book := &rulebook{watches: map[string][]*Record{}}
	var specs []*Match
	for alert := range Definitions.All(tx) {
		switch a := &alert.Spec; {
		case !a.IsEnabled():
		case a.Match != nil:
			specs = append(specs, a.Match)
			book.rules = append(book.rules, rule{&alert, a.policy(KindEvents), subject{KindEvents, alert.Name}.key(), strings.Join(a.Notify, "\x00")})
		case a.Task != nil:
			task := store.Fold(a.Task.Name)
			book.watches[task] = append(book.watches[task], &alert)
		}
	}
	book.index = match.NewIndex(specs...)
	return book
})

// A hit is the events of a batch that match one alert.
type hit struct {
	*rule
	events []*eventlog.Event
	// tallied is the open incident, if the events needed no more than counting.
	tallied handle
}

func (b *rulebook) match(batch []eventlog.Event) (hits []hit) {
	var pairs []uint64 // a rule's position, then an event's
	for i := range batch {
		for _, r := range b.index.Match(&batch[i]) {
			pairs = append(pairs, uint64(r)<<32|uint64(i))
		}
	}
	slices.Sort(pairs)
	events, start := make([]*eventlog.Event, len(pairs)), 0
	hits = make([]hit, 0, min(len(pairs), len(b.rules)))
	for i, pair := range pairs {
		if events[i] = &batch[uint32(pair)]; i+1 == len(pairs) || pairs[i+1]>>32 != pair>>32 {
			hits, start = append(hits, hit{rule: &b.rules[pair>>32], events: events[start : i+1 : i+1]}), i+1
		}
	}
	return hits
}

// listen fires the alerts that a batch of events matches. Repeats for incidents
// that are open cost one write in all, however many alerts they belong to.
func (s *Service) listen(tx *store.Tx, batch []eventlog.Event) error {
	hits := rulebooks.Get(tx).match(batch)
	if len(hits) == 0 {
		return nil
	}
	silences, counted := activeSilences(tx), make(tally, 0, len(batch))
	for i := range hits {
		h := &hits[i]
		isSilenced := func(e *eventlog.Event) bool { return silences.cover(h.Name, e) }
		if open, _ := latestIncidents.Get(tx, h.key); open.open && !h.policy.Coalesce && !slices.ContainsFunc(h.events, isSilenced) {
			h.tallied = open
			for _, e := range h.events {
				counted = append(counted, mark{e.ID, open.id})
			}
		}
	}
	if len(counted) > 0 {
		tallies.Put(tx, store.ID(batch[len(batch)-1].ID), counted)
	}

	webhooks := map[string]bool{}
	for _, h := range hits {
		hasWebhook, known := webhooks[h.audience]
		if !known && h.policy.tellsAnyone() {
			hasWebhook = s.Outbox.HasWebhook(tx, h.policy.Notify)
			webhooks[h.audience] = hasWebhook
		}
		var err error
		if hasWebhook = hasWebhook && h.policy.tellsAnyone(); h.tallied.open {
			err = s.serve(tx, h.rule, h.tallied, h.events, hasWebhook, notify.Update)
		} else {
			err = s.fire(tx, h.rule, h.events, hasWebhook)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fire adds events to the alert's incident. One that opens it is dealt with alone, so that its message goes at once.
func (s *Service) fire(tx *store.Tx, r *rule, events []*eventlog.Event, hasWebhook bool) error {
	for len(events) > 0 {
		h, _ := latestIncidents.Get(tx, r.key)
		part, earlier := events, 0
		if !h.open {
			if events = fillWindow(tx, r.Record, events); len(events) == 0 {
				break
			}
			part, earlier = events[:1], max(r.Spec.Match.Count-1, 0)
		}
		events = events[len(part):]
		in := findOrOpen(tx, subject{KindEvents, r.Name}, r.policy)
		in.Alert = r.Name
		if err := s.count(tx, in, part, earlier); err != nil {
			return err
		}
		if err := s.serve(tx, r, in.handle(), part, hasWebhook, action(!h.open)); err != nil {
			return err
		}
	}
	return nil
}

// count enters events in the incident's ledgers, with the earlier ones that only filled its window.
func (s *Service) count(tx *store.Tx, in *incident, events []*eventlog.Event, earlier int) error {
	var heard, silenced []uint64
	silences, shown := activeSilences(tx), events[len(events)-1]
	for _, e := range events {
		if silences.cover(in.Alert, e) {
			silenced = append(silenced, e.ID)
		} else {
			heard, shown = append(heard, e.ID), e
		}
		if in.Policy.Coalesce && in.Policy.Run != "" && !hasName(e.Cause, in.Alert) {
			in.Respond = e
		}
	}
	if len(heard) == 0 && in.People.Untold > 0 {
		in.Count += len(events) // the reminder that is owed must not show a silenced event
	} else {
		in.note(fired(in.Alert, shown), len(events)+earlier)
	}
	if len(heard) > 0 {
		in.People.Untold += len(heard) + earlier
	}
	if in.Policy.Coalesce {
		in.Programs.Untold += len(events) + earlier
	}
	notify.Withhold(tx, notify.Silenced, in.Alert, silenced...)
	if err := s.advance(tx, in); err != nil || in.People.Untold == 0 {
		return err
	}
	notify.Withhold(tx, notify.Counted, in.Alert, heard...)
	return nil
}

// serve gives each event to the alert's webhooks and its task, unless they are coalesced.
func (s *Service) serve(tx *store.Tx, r *rule, in handle, events []*eventlog.Event, hasWebhook bool, does notify.Action) error {
	if r.policy.Coalesce {
		return nil
	}
	if hasWebhook {
		for _, e := range events {
			s.Outbox.EnqueueFor(tx, notify.Webhooks, r.policy.Notify, in.address(fired(r.Name, e), does))
		}
	}
	return s.respond(tx, response{alert: r.Name, task: r.policy.Run, incident: in.id, count: 1, events: events})
}

// fired returns the message that an event has fired an alert.
func fired(alert string, e *eventlog.Event) notify.Message {
	const longestHeadline = 150
	headline := cmp.Or(notify.Line(notify.Head(e.Message, longestHeadline)), fmt.Sprintf("event %d", e.Number))
	return notify.Message{
		Type: notify.AlertFired, Title: fmt.Sprintf("Alert %q: %s", alert, headline),
		Time: e.Time, Alert: alert, Task: e.Task, Event: e,
	}
}

// windows holds, by an alert's id, the times in microseconds of the recent events that have not reached its count.
var windows = store.NewTable[[]int64]("alert-windows")

// belowCount is why no one hears of an event that only adds to a window.
const belowCount notify.Reason = "below the alert's count"

// fillWindow returns the events from the one that reaches the alert's count, if any does.
func fillWindow(tx *store.Tx, alert *Record, events []*eventlog.Event) []*eventlog.Event {
	m, key := alert.Spec.Match, store.ID(alert.ID)
	if m.Count <= 1 {
		return events
	}
	times, _ := windows.Get(tx, key)
	oldest := events[0].Time.Add(-time.Duration(m.Within)).UnixMicro()
	times = slices.DeleteFunc(times, func(t int64) bool { return t < oldest })
	var short []uint64
	for ; len(events) > 0 && len(times)+1 < m.Count; events = events[1:] {
		times, short = append(times, events[0].Time.UnixMicro()), append(short, events[0].ID)
	}
	notify.Withhold(tx, belowCount, alert.Name, short...)
	if len(events) == 0 {
		windows.Put(tx, key, times)
	} else {
		windows.Delete(tx, key)
	}
	return events
}
