package alerts

import (
	"time"

	"github.com/executive-sql/executive/internal/alerts/match"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

// A Standing is how an alert stands now.
type Standing struct {
	Enabled bool `json:"enabled"`
	// Incidents are those that are not resolved, and LastFired the latest occurrence in any.
	Incidents []Incident `json:"incidents"`
	LastFired time.Time  `json:"last_fired,omitzero"`
	// Reading is a check's latest since the daemon started.
	Reading *Reading `json:"reading,omitempty"`
	// HeartbeatPath is what a heartbeat's job calls. Only operators and above see it.
	HeartbeatPath string    `json:"heartbeat_path,omitempty"`
	LastHeartbeat time.Time `json:"last_heartbeat,omitzero"`
}

// Standings returns how the named alerts stand, in the same order.
func (s *Service) Standings(p auth.Principal, names ...string) ([]Standing, error) {
	if err := p.Require(auth.Viewer, "read alerts"); err != nil {
		return nil, err
	}
	return store.Read(s.DB, func(tx *store.Tx) (all []Standing, _ error) {
		show := shower(tx)
		for _, name := range names {
			alert, err := Definitions.Find(tx, name)
			if err != nil {
				return nil, err
			}
			all = append(all, s.standing(tx, p, &alert, show))
		}
		return all, nil
	})
}

func (s *Service) standing(tx *store.Tx, p auth.Principal, alert *Record, show func(*incident) Incident) Standing {
	st := Standing{Enabled: alert.Spec.IsEnabled(), Incidents: []Incident{}}
	for _, kind := range alertKinds {
		if h, ok := latestIncidents.Get(tx, subject{kind, alert.Name}.key()); ok {
			in := show(load(tx, h.id))
			if st.LastFired = latest(st.LastFired, in.LastAt); h.open {
				st.Incidents = append(st.Incidents, in)
			}
		}
	}
	if reading, ok := s.readings.Load(alert.ID); ok && alert.Spec.Check != nil {
		st.Reading = new(reading.(Reading))
	}
	if pulse, ok := pulses.Get(tx, store.ID(alert.ID)); ok {
		if st.LastHeartbeat = pulse.Last; p.Has(auth.Operator) {
			st.HeartbeatPath = HeartbeatPath + pulse.Key
		}
	}
	return st
}

// previewed is how many of the latest events Matching looks at.
const previewed = 100_000

// Matching returns up to limit of the recent events that m, which need not be stored, would have matched, newest first.
func (s *Service) Matching(p auth.Principal, m Match, limit int) ([]eventlog.Event, error) {
	if err := p.Require(auth.Viewer, "read events"); err != nil {
		return nil, err
	}
	if key, err := m.Validate(); err != nil {
		return nil, fault.Invalid.Errorf("match.%s: %w", key, err)
	}
	if limit <= 0 || limit > store.MaxLimit {
		limit = store.DefaultLimit
	}
	index := match.NewIndex(&m)
	return store.Read(s.DB, func(tx *store.Tx) ([]eventlog.Event, error) {
		found, seen := []eventlog.Event{}, 0
		for e := range eventlog.Before(tx, 0) {
			if len(index.Match(&e)) > 0 {
				found = append(found, e)
			}
			if seen++; seen == previewed || len(found) == limit {
				break
			}
		}
		return found, nil
	})
}

// NotAskedFor is why no one heard of an event that nothing was set to tell of.
const NotAskedFor notify.Reason = "no alert or task asked for anyone to be told"

// Explain returns who was told of an event, and why others were not. At least one of its lists has an entry.
func (s *Service) Explain(p auth.Principal, event uint64) (notify.Telling, error) {
	if _, err := s.Events.Get(p, event); err != nil {
		return notify.Telling{}, err
	}
	t, err := s.Outbox.Explain(p, event)
	if err != nil {
		return t, err
	}
	err = s.DB.View(func(tx *store.Tx) error {
		for _, id := range countedIn(tx, event) {
			if in := load(tx, id); in != nil {
				t.Omissions = append(t.Omissions, notify.Omission{Reason: notify.Counted, Alert: in.Alert})
			}
		}
		return nil
	})
	if len(t.Notifications)+len(t.Omissions) == 0 {
		t.Omissions = append(t.Omissions, notify.Omission{Reason: NotAskedFor})
	}
	return t, err
}
