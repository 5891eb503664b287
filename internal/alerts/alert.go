// Package alerts watches events, measured values, tasks and heartbeats, and
// decides who hears of trouble, and when. One open trouble is an incident.
package alerts

import (
	"context"
	"time"

	"github.com/executive-sql/executive/internal/alerts/match"
	"github.com/executive-sql/executive/internal/alerts/measure"
	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// An Alert is a rule over events or a measured value. It has one of Match, Check, Task and Heartbeat.
type Alert struct {
	Description string `json:"description,omitempty"`
	Enabled     *bool  `json:"enabled,omitempty"`

	Match     *Match     `json:"match,omitempty"`
	Check     *Check     `json:"check,omitempty"`
	Task      *TaskWatch `json:"task,omitempty"`
	Heartbeat *Heartbeat `json:"heartbeat,omitempty"`

	Notify []string `json:"notify,omitempty"`
	// Run names the task that responds.
	Run string `json:"run,omitempty"`
	// Delay is the least time between messages to people.
	Delay *definition.Duration `json:"delay,omitempty"`
	// Coalesce holds webhooks and Run to the delay too.
	Coalesce bool         `json:"coalesce,omitempty"`
	Escalate []Escalation `json:"escalate,omitempty"`
}

// A Match selects events.
type Match = match.Spec

// A Severity is the severity that a Match asks for.
type Severity = match.Severity

// An Escalation tells more operators of an incident that no one has acknowledged, some time after the first message.
type Escalation struct {
	After  definition.Duration `json:"after,omitempty"`
	Notify []string            `json:"notify,omitempty"`
}

// A Record is a stored alert.
type Record = definition.Record[Alert]

// Definitions holds the alerts' definitions.
var Definitions = definition.NewTable[Alert]("alert")

// DefaultDelay is an alert's delay where it names none.
const DefaultDelay = time.Minute

// IsEnabled reports whether the alert watches anything.
func (a *Alert) IsEnabled() bool { return a.Enabled == nil || *a.Enabled }

func (a *Alert) setEnabled(enabled bool) {
	if a.Enabled = nil; !enabled {
		a.Enabled = &enabled
	}
}

// kinds returns the kinds of incident that the alert fires.
func (a *Alert) kinds() (kinds []Kind) {
	if a.Match != nil {
		kinds = append(kinds, KindEvents)
	}
	if a.Check != nil {
		kinds = append(kinds, KindCheck)
	}
	if a.Task != nil {
		kinds = append(kinds, KindTask)
	}
	if a.Heartbeat != nil {
		kinds = append(kinds, KindHeartbeat)
	}
	return kinds
}

func (a *Alert) canHave(kind Kind) bool {
	if kind == KindCheckFailed {
		return a.Check != nil && a.Check.Ready != measure.Unreachable
	}
	return kind == KindResponse || kind == a.kinds()[0]
}

// policy returns how the alert's incidents of one kind are handled.
func (a *Alert) policy(kind Kind) policy {
	p := policy{Notify: a.Notify, Delay: a.Delay.Or(DefaultDelay), Escalate: a.Escalate}
	if kind != KindCheckFailed && kind != KindResponse {
		p.Run, p.Coalesce = a.Run, a.Coalesce && kind == KindEvents
	}
	return p
}

// Kind returns the rules for alerts. In a catalogue it follows servers, operators, tasks and LogKind.
func (s *Service) Kind() definition.Kind[Alert] {
	return definition.Kind[Alert]{Table: Definitions, Role: auth.Editor, Check: s.check, Changed: s.changed}
}

func (s *Service) check(c *definition.Check, a, old *Alert) {
	if a.Enabled == nil && old != nil {
		a.Enabled = old.Enabled
	}
	a.setEnabled(a.IsEnabled())
	switch {
	case len(a.kinds()) != 1:
		c.Errorf("an alert needs exactly one of match, check, task and heartbeat")
	case a.Match != nil:
		if key, err := a.Match.Validate(); err != nil {
			c.At("match", key).Err(err)
		} else {
			c.Later(func() { warnIfUnreachable(c.At("match"), a.Match) })
		}
	case a.Check != nil:
		a.Check.validate(c.At("check"), s.Engine)
	case a.Task != nil:
		a.Task.validate(c.At("task"))
	case a.Heartbeat != nil:
		a.Heartbeat.validate(c.At("heartbeat"))
	}

	referOperators(c.At("notify"), a.Notify)
	if a.Run != "" {
		c.At("run").Refer(tasks.Definitions.Noun(), a.Run)
	} else if len(a.Notify) == 0 {
		warnIfNoFailsafe(c, "no one will hear of this alert; name an operator under notify")
	}
	var last definition.Duration
	for i, step := range a.Escalate {
		if step.After <= last || len(step.Notify) == 0 {
			c.At("escalate", i).Errorf("an escalation needs operators to notify, and an after that is later than the one before")
		}
		referOperators(c.At("escalate", i, "notify"), step.Notify)
		last = step.After
	}
}

func referOperators(c *definition.Check, names []string) {
	for i, name := range names {
		c.At(i).Refer(notify.Operators.Noun(), name)
	}
}

func warnIfNoFailsafe(c *definition.Check, warning string) {
	c.Later(func() {
		if !notify.HasFailsafe(c.Tx) {
			c.Warnf("%s, or give one failsafe: true", warning)
		}
	})
}

// SetEnabled turns an alert on or off. Turning it off closes its incidents.
func (s *Service) SetEnabled(ctx context.Context, p auth.Principal, name string, enabled bool) error {
	if err := p.Require(auth.Editor, "enable or disable an alert"); err != nil {
		return err
	}
	return s.DB.Update(ctx, func(tx *store.Tx) error {
		old, err := Definitions.Find(tx, name)
		if err != nil || old.Spec.IsEnabled() == enabled {
			return err
		}
		now := old
		now.Spec.setEnabled(enabled)
		Definitions.Save(tx, p, audit.Switch(enabled), "", &now)
		return s.changed(tx, &old, &now)
	})
}

// changed brings the alert's open incidents under its new policy, or closes those that it can no longer have.
func (s *Service) changed(tx *store.Tx, old, now *Record) error {
	keepHeartbeat(tx, old, now)
	if old == nil {
		return nil
	}
	windows.Delete(tx, store.ID(old.ID))
	settle(tx)
	for _, kind := range alertKinds {
		in := findOpen(tx, subject{kind, old.Name})
		if in == nil {
			continue
		}
		why := "the alert was changed"
		switch {
		case now == nil:
			why = "the alert was deleted"
		case !now.Spec.IsEnabled():
			why = "the alert was disabled"
		case now.Spec.canHave(kind):
			in.Policy = now.Spec.policy(kind)
			in.save(tx)
			continue
		}
		if err := s.abandon(tx, in, why); err != nil {
			return err
		}
	}
	return nil
}
