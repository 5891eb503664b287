package alerts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

// The types of message that are about an incident rather than an occurrence.
const (
	typeEscalated    = "incident.escalated"
	typeAcknowledged = "incident.acknowledged"
	typeResolved     = "incident.resolved"
)

// advance does what is due for an open incident, and saves it.
func (s *Service) advance(tx *store.Tx, in *incident) error {
	hush := in.hush(tx)
	if isDue(in.plan(hush).people) {
		s.tellPeople(tx, in)
	}
	for isDue(in.plan(hush).escalate) {
		s.escalate(tx, in)
	}
	var owed response
	if isDue(in.plan(hush).programs) {
		owed = s.tellPrograms(tx, in)
	}
	switch {
	case !isDue(in.plan(hush).close):
		in.save(tx)
	case in.Recovery != nil:
		s.announceRecovery(tx, in, *in.Recovery, nil)
	default:
		in.close(tx, "quiet for "+definition.Duration(in.Policy.Delay).String())
	}
	return s.respond(tx, owed)
}

// occur records one occurrence of lasting trouble. Webhooks hear of each one, and people as the policy says.
func (s *Service) occur(tx *store.Tx, in *incident, m notify.Message) error {
	if in.Policy.tellsAnyone() {
		s.Outbox.EnqueueFor(tx, notify.Webhooks, in.Policy.Notify, in.handle().address(m, action(in.Count == 0)))
	}
	m.Run = nil
	in.note(m, 1)
	in.People.Untold++
	if err := s.advance(tx, in); err != nil || in.People.Untold == 0 {
		return err
	}
	why := notify.Counted
	if !in.hush(tx).IsZero() {
		why = notify.Silenced
	}
	notify.Withhold(tx, why, in.Alert, m.Event.ID)
	return nil
}

func action(first bool) notify.Action {
	if first {
		return notify.Trigger
	}
	return notify.Update
}

// tellPeople sends the first notice, or a reminder with the count since the last.
func (s *Service) tellPeople(tx *store.Tx, in *incident) {
	first, now := in.FirstToldAt.IsZero(), time.Now()
	s.send(tx, in, notify.People, nil, in.summary(in.People.Untold, first))
	if in.People = (ledger{ToldAt: now}); first {
		in.FirstToldAt = now
	}
}

// tellPrograms sends a coalesced incident's webhooks, and returns the run that is owed.
func (s *Service) tellPrograms(tx *store.Tx, in *incident) response {
	count := in.Programs.Untold
	s.send(tx, in, notify.Webhooks, nil, in.summary(count, count == in.Count))
	owed := response{alert: in.Alert, task: in.Policy.Run, incident: in.ID, count: count}
	if in.Respond != nil {
		owed.events = []*eventlog.Event{in.Respond}
	}
	in.Programs, in.Respond = ledger{ToldAt: time.Now()}, nil
	return owed
}

// summary returns the latest message, standing for count occurrences.
func (in *incident) summary(count int, first bool) notify.Message {
	m := in.handle().address(in.Latest, action(first))
	switch m.Count = count; {
	case !first:
		m.Title += fmt.Sprintf(" (%d more, %d in all)", count, in.Count)
	case count > 1:
		m.Title += fmt.Sprintf(" (%d times)", count)
	}
	return m
}

// send tells those who follow the incident, but for some.
func (s *Service) send(tx *store.Tx, in *incident, audience notify.Audience, except []string, m notify.Message) {
	s.sendTo(tx, audience, without(in.followers(), except), m)
}

func (in *incident) followers() []string {
	if len(in.Policy.Notify) == 0 && in.Policy.tellsAnyone() {
		return union([]string{notify.Failsafe}, in.Escalated)
	}
	return union(in.Policy.Notify, in.Escalated)
}

// sendTo tells the operators. With none, it does not fall back on the fail-safe ones.
func (s *Service) sendTo(tx *store.Tx, audience notify.Audience, operators []string, m notify.Message) {
	if len(operators) > 0 {
		s.Outbox.EnqueueFor(tx, audience, operators, m)
	}
}

func (s *Service) escalate(tx *store.Tx, in *incident) {
	step := in.Policy.Escalate[in.Escalations]
	m := in.handle().address(in.Latest, notify.Trigger)
	m.Type, m.Count = typeEscalated, in.Count
	m.Title = fmt.Sprintf("Not acknowledged for %s: %s", step.After, m.Title)
	s.sendTo(tx, notify.Everyone, step.Notify, m)
	in.Escalations, in.Escalated = in.Escalations+1, union(in.Escalated, step.Notify)
}

// recover acts on news that the trouble is over, and returns the operators whose people it told.
// The webhooks of informed have heard already.
func (s *Service) recover(tx *store.Tx, in *incident, m notify.Message, informed []string) (told []string) {
	if in.Flaps < flapping {
		return s.announceRecovery(tx, in, m, informed)
	}
	if in.Recovery == nil {
		m.Time, m.Run = time.Now(), nil
		in.Recovery = &m
		in.save(tx)
	}
	return nil
}

func (s *Service) announceRecovery(tx *store.Tx, in *incident, m notify.Message, informed []string) (told []string) {
	m = in.ending(m)
	followers, chosen := in.followers(), in.Policy.Recovery
	switch {
	case len(chosen) > 0:
		s.sendTo(tx, notify.Webhooks, without(chosen, informed), m)
	case in.Kind != KindLate:
		s.send(tx, in, notify.Webhooks, informed, m)
	}
	switch {
	case in.FirstToldAt.IsZero():
	case len(chosen) == 0 || in.People.Untold > 0:
		// Those who heard of the failures are still owed their count.
		told = union(followers, chosen)
	default:
		// A page stays open until its operator is told.
		told = union(chosen, slices.DeleteFunc(followers, func(name string) bool {
			operator, _ := notify.Operators.Lookup(tx, name)
			return operator.Spec.PagerDuty == nil
		}))
	}
	s.sendTo(tx, notify.People, told, m)
	in.close(tx, "recovered")
	return told
}

// ending makes m the incident's last message, with the whole count.
func (in *incident) ending(m notify.Message) notify.Message {
	m.Alert, m.Task = in.Alert, in.Task
	began := fmt.Sprintf("The trouble began %s ago.", definition.Duration(time.Since(in.OpenedAt).Round(time.Second)))
	if in.Count > 1 {
		began += fmt.Sprintf(" It happened %d times in all.", in.Count)
	}
	m.Text = strings.TrimSpace(m.Text + "\n" + began)
	return in.handle().address(m, notify.Resolve)
}

// resolve closes an incident for a reason other than recovery, and tells those who heard of it.
func (s *Service) resolve(tx *store.Tx, in *incident, why string) error {
	var owed response
	if in.Programs.Untold > 0 {
		owed = s.tellPrograms(tx, in)
	}
	m := in.ending(notify.Message{Type: typeResolved, Title: fmt.Sprintf("Closed (%s): %s", why, in.Title)})
	if in.Alert != "" && !in.Kind.endsQuietly() {
		s.send(tx, in, notify.Webhooks, nil, m) // they would have heard of its recovery
	}
	if !in.FirstToldAt.IsZero() {
		s.send(tx, in, notify.People, nil, m)
	}
	// What happens next is news again.
	in.People, in.Flaps = ledger{}, 0
	in.close(tx, why)
	return s.respond(tx, owed)
}

// abandon closes an incident whose subject is gone. People first get any count that they are owed.
func (s *Service) abandon(tx *store.Tx, in *incident, why string) error {
	if in.Kind.endsQuietly() {
		if in.People.Untold > 0 {
			s.tellPeople(tx, in)
		}
		in.FirstToldAt = time.Time{} // its end is not announced at other times either
	}
	return s.resolve(tx, in, why)
}
