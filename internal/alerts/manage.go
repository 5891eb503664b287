package alerts

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

// Changes are the tables to watch for changes to incidents and silences.
var Changes = []store.Named{incidents, silenceTable}

// A Filter selects incidents. Its zero fields select all.
type Filter struct {
	State State
	// Unresolved keeps those that are open or acknowledged.
	Unresolved  bool
	Alert, Task string
}

func (f Filter) keeps(in *incident) bool {
	same := func(want, have string) bool { return want == "" || store.Fold(want) == store.Fold(have) }
	return same(string(f.State), string(in.State)) && same(f.Alert, in.Alert) && same(f.Task, in.Task)
}

// Incidents returns a page of incidents, newest first.
func (s *Service) Incidents(p auth.Principal, f Filter, page store.Page) (list store.List[Incident], err error) {
	if err := p.Require(auth.Viewer, "read incidents"); err != nil {
		return list, err
	}
	if !slices.Contains([]State{"", Open, Acknowledged, Resolved}, f.State) {
		return list, fault.Invalid.Errorf("%q is not one of open, acknowledged, resolved", f.State)
	}
	keys := incidents.Keys
	if f.Unresolved || f.State == Open || f.State == Acknowledged {
		keys = openIncidents.Keys
	}
	return store.Read(s.DB, func(tx *store.Tx) (store.List[Incident], error) {
		show := shower(tx)
		return store.Paginate(page, store.Range{Reverse: true}, func(r store.Range) iter.Seq2[store.Key, Incident] {
			return func(yield func(store.Key, Incident) bool) {
				for key := range keys(tx, r) {
					if in := load(tx, key.FirstID()); f.keeps(in) && !yield(key, show(in)) {
						return
					}
				}
			}
		})
	})
}

// shower returns a function that brings a stored incident up to this instant.
func shower(tx *store.Tx) func(*incident) Incident {
	repeats, _ := unsettled(tx)
	silences := activeSilences(tx)
	return func(in *incident) Incident {
		if in.add(tx, repeats[in.ID]); in.State != Resolved {
			in.SilencedUntil = silences.until(in.Alert, in.Task, in.Server)
		}
		return in.Incident
	}
}

// Incident returns one incident.
func (s *Service) Incident(p auth.Principal, id uint64) (Incident, error) {
	if err := p.Require(auth.Viewer, "read incidents"); err != nil {
		return Incident{}, err
	}
	return store.Read(s.DB, func(tx *store.Tx) (Incident, error) {
		in := load(tx, id)
		if in == nil {
			return Incident{}, fault.NotFound.Errorf("no incident %d", id)
		}
		return shower(tx)(in), nil
	})
}

// Unresolved returns how many incidents are open or acknowledged.
func (s *Service) Unresolved() (int, error) {
	return store.Read(s.DB, func(tx *store.Tx) (count int, _ error) {
		for range openIncidents.Keys(tx, store.Range{}) {
			count++
		}
		return count, nil
	})
}

// Acknowledge says that someone is dealing with an incident. It stops escalation, and slows reminders.
func (s *Service) Acknowledge(ctx context.Context, p auth.Principal, id uint64) (Incident, error) {
	return s.alter(ctx, p, id, "acknowledge", func(tx *store.Tx, in *incident) error {
		if in.State == Acknowledged {
			return nil
		}
		in.State, in.AcknowledgedAt, in.AcknowledgedBy = Acknowledged, time.Now(), p.Name
		if !in.FirstToldAt.IsZero() {
			m := notify.Message{Type: typeAcknowledged, Title: fmt.Sprintf("Acknowledged by %s: %s", p.Name, in.Title), Alert: in.Alert, Task: in.Task}
			s.send(tx, in, notify.People, nil, in.handle().address(m, notify.Acknowledge))
		}
		in.save(tx)
		return nil
	})
}

// Resolve closes an incident by hand. Trouble that goes on opens another.
func (s *Service) Resolve(ctx context.Context, p auth.Principal, id uint64) (Incident, error) {
	return s.alter(ctx, p, id, "resolve", func(tx *store.Tx, in *incident) error {
		return s.resolve(tx, in, "resolved by "+p.Name)
	})
}

func (s *Service) alter(ctx context.Context, p auth.Principal, id uint64, action string, change func(*store.Tx, *incident) error) (Incident, error) {
	if err := p.Require(auth.Operator, action+" an incident"); err != nil {
		return Incident{}, err
	}
	return store.Write(ctx, s.DB, func(tx *store.Tx) (Incident, error) {
		switch {
		case !incidents.Has(tx, store.ID(id)):
			return Incident{}, fault.NotFound.Errorf("no incident %d", id)
		case !openIncidents.Has(tx, store.ID(id)):
			return Incident{}, fault.Conflict.Errorf("incident %d is already resolved", id)
		}
		settle(tx)
		in := load(tx, id)
		audit.Record(tx, p, action, "incident", fmt.Sprint(id), in.Title)
		if err := change(tx, in); err != nil {
			return Incident{}, err
		}
		return shower(tx)(load(tx, id)), nil
	})
}
