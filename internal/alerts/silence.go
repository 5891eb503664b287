package alerts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// A Silence keeps messages from people until it ends. It covers what has all of
// the alert, task and server that it names, or everything if All is set.
type Silence struct {
	ID     uint64    `json:"id,string"`
	Alert  string    `json:"alert,omitempty"`
	Task   string    `json:"task,omitempty"`
	Server string    `json:"server,omitempty"`
	All    bool      `json:"all,omitempty"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
}

// The limits of silences.
const (
	longestSilence = 366 * 24 * time.Hour
	maxSilences    = 1000
	maxReason      = 1000
)

func (s *Silence) describe() string {
	var parts []string
	for _, part := range [][2]string{{"alert", s.Alert}, {"task", s.Task}, {"server", s.Server}, {"because", s.Reason}} {
		if part[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", part[0], part[1]))
		}
	}
	if s.All {
		parts = slices.Insert(parts, 0, "everything")
	}
	return strings.Join(append(parts, "until "+s.Until.Format(time.RFC3339)), ", ")
}

type silenceList []Silence

var (
	silenceTable = store.NewTable[Silence]("silences")
	allSilences  = store.Derive(silenceTable, func(tx *store.Tx) (all silenceList) {
		for _, silence := range silenceTable.Scan(tx, store.Range{Reverse: true}) {
			all = append(all, silence)
		}
		return all
	})
)

func activeSilences(tx *store.Tx) silenceList {
	return slices.DeleteFunc(slices.Clone(allSilences.Get(tx)), func(s Silence) bool { return isDue(s.Until) })
}

// until returns when the last silence that covers a matter ends, or zero if none does.
func (list silenceList) until(alert, task, server string) (end time.Time) {
	same := func(named, name string) bool {
		return named == "" || (name != "" && store.Fold(named) == store.Fold(name))
	}
	for i := range list {
		if s := &list[i]; same(s.Alert, alert) && same(s.Task, task) && same(s.Server, server) {
			end = latest(end, s.Until)
		}
	}
	return end
}

func (list silenceList) cover(alert string, e *eventlog.Event) bool {
	return len(list) > 0 && !list.until(alert, e.Task, e.Server).IsZero()
}

// hush returns when people may next hear of the incident, or zero if no silence covers it.
func (in *incident) hush(tx *store.Tx) time.Time {
	return activeSilences(tx).until(in.Alert, in.Task, in.Server)
}

// CreateSilence begins a silence, and returns it with its id.
func (s *Service) CreateSilence(ctx context.Context, p auth.Principal, silence Silence) (Silence, error) {
	if err := p.Require(auth.Operator, "silence alerts"); err != nil {
		return Silence{}, err
	}
	silence.CreatedAt, silence.CreatedBy, silence.Reason = time.Now(), p.Name, s.Secrets.Mask(silence.Reason)
	switch length := silence.Until.Sub(silence.CreatedAt); {
	case silence.All != (silence.Alert+silence.Task+silence.Server == ""):
		return Silence{}, fault.Invalid.Errorf("a silence names an alert, a task or a server, or else is for all")
	case length <= 0 || length > longestSilence:
		return Silence{}, fault.Invalid.Errorf("a silence needs an end that is in the future, and at most a year away")
	case len(silence.Reason) > maxReason || len(silence.Server) > eventlog.MaxName:
		return Silence{}, fault.Invalid.Errorf("a silence's reason has at most %d bytes, and its server %d", maxReason, eventlog.MaxName)
	}
	return store.Write(ctx, s.DB, func(tx *store.Tx) (Silence, error) {
		if _, err := Definitions.Find(tx, silence.Alert); silence.Alert != "" && err != nil {
			return silence, err
		}
		if _, err := tasks.Definitions.Find(tx, silence.Task); silence.Task != "" && err != nil {
			return silence, err
		}
		if len(activeSilences(tx)) >= maxSilences {
			return silence, fault.Conflict.Errorf("there are already %d silences, which is the limit", maxSilences)
		}
		for _, old := range allSilences.Get(tx) {
			if isDue(old.Until) {
				silenceTable.Delete(tx, store.ID(old.ID))
			}
		}
		silence.ID = silenceTable.NextID(tx)
		silenceTable.Put(tx, store.ID(silence.ID), silence)
		audit.Record(tx, p, audit.Create, "silence", fmt.Sprint(silence.ID), silence.describe())
		return silence, nil
	})
}

// Silences returns the silences that have not ended, newest first.
func (s *Service) Silences(p auth.Principal) ([]Silence, error) {
	if err := p.Require(auth.Viewer, "read silences"); err != nil {
		return nil, err
	}
	return store.Read(s.DB, func(tx *store.Tx) ([]Silence, error) { return append([]Silence{}, activeSilences(tx)...), nil })
}

// EndSilence ends a silence early. People then hear of the incidents that it hid and that are still open.
func (s *Service) EndSilence(ctx context.Context, p auth.Principal, id uint64) error {
	if err := p.Require(auth.Operator, "end a silence"); err != nil {
		return err
	}
	return s.DB.Update(ctx, func(tx *store.Tx) error {
		silence, ok := silenceTable.Get(tx, store.ID(id))
		if !ok {
			return fault.NotFound.Errorf("no silence %d", id)
		}
		silenceTable.Delete(tx, store.ID(id))
		audit.Record(tx, p, "end", "silence", fmt.Sprint(id), silence.describe())
		for key := range openIncidents.Keys(tx, store.Range{}) {
			load(tx, key.FirstID()).save(tx)
		}
		return nil
	})
}
