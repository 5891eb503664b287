package hub

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/worker/wire"
)

// A Worker is what is known of one worker.
type Worker struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	State  State    `json:"state"`
	// Since is when the state began.
	Since   time.Time `json:"since"`
	Host    string    `json:"host,omitempty"`
	Version string    `json:"version,omitempty"`
	// Slots is how many steps it takes at once, and Running how many it holds.
	Slots   int `json:"slots"`
	Running int `json:"running"`
}

// A State says whether a worker is there.
type State string

// The states.
const (
	Unseen    State = "new"
	Connected State = "connected"
	Stopped   State = "stopped" // it said that it was leaving
	Lost      State = "lost"
)

// A standing is stored only when it changes, so beats cost the store nothing.
type standing struct {
	State   State     `json:"state"`
	Since   time.Time `json:"since"`
	Host    string    `json:"host,omitempty"`
	Version string    `json:"version,omitempty"`
	Slots   int       `json:"slots,omitempty"`
}

var standings = store.NewTable[standing]("worker-standings") // by id

// Changes are the tables to watch for a change to the list of workers.
var Changes = []store.Named{standings, leases}

func (s standing) begin(tx *store.Tx, id string) {
	s.Since = time.Now()
	standings.Put(tx, store.Text(id), s)
}

// List returns the workers, by name.
func (h *Hub) List(p auth.Principal) ([]Worker, error) {
	if err := p.Require(auth.Viewer, "list workers"); err != nil {
		return nil, err
	}
	return store.Read(h.DB, func(tx *store.Tx) ([]Worker, error) {
		running, all := map[string]int{}, []Worker{}
		for _, held := range leases.Scan(tx, store.Range{}) {
			if held.Outcome.IsZero() {
				running[held.WorkerID]++
			}
		}
		for key, m := range members.Scan(tx, store.Range{}) {
			s, _ := standings.Get(tx, key)
			all = append(all, Worker{m.Name, append([]string{}, m.Labels...), s.State, s.Since, s.Host, s.Version, s.Slots, running[key.FirstText()]})
		}
		slices.SortFunc(all, func(a, b Worker) int { return strings.Compare(store.Fold(a.Name), store.Fold(b.Name)) })
		return all, nil
	})
}

// heard records what a beat says of its worker, if that is news.
func (h *Hub) heard(ctx context.Context, from *peer, beat *wire.Beat) error {
	const longest = 256
	now := standing{State: Connected, Host: beat.Host[:min(len(beat.Host), longest)], Version: beat.Version[:min(len(beat.Version), longest)], Slots: beat.Slots}
	h.mu.Lock()
	if h.present[from.id] = h.Lease; beat.Leaving {
		now.State = Stopped
		delete(h.present, from.id)
	}
	h.mu.Unlock()

	was, err := store.Read(h.DB, func(tx *store.Tx) (standing, error) {
		was, _ := standings.Get(tx, store.Text(from.id))
		return was, nil
	})
	if now.Since = was.Since; err != nil || now == was {
		return err
	}
	return h.DB.Update(ctx, func(tx *store.Tx) error {
		was, ok := standings.Get(tx, store.Text(from.id))
		if !ok {
			return nil // it has just been removed
		}
		if now.begin(tx, from.id); was.State != Lost {
			return nil
		}
		return h.Daemon.WorkerFound(tx, from.Name, fmt.Sprintf("Worker %q is back", from.Name))
	})
}

func (h *Hub) lose(ctx context.Context, id string) {
	err := h.DB.Persist(ctx, func(tx *store.Tx) error {
		m, _ := members.Get(tx, store.Text(id))
		s, _ := standings.Get(tx, store.Text(id))
		if s.State != Connected || h.isPresent(id) {
			return nil
		}
		s.State = Lost
		s.begin(tx, id)
		return h.Daemon.WorkerLost(tx, m.Name, eventlog.Event{
			Number: eventlog.WorkerLost, Severity: eventlog.Error, Source: eventlog.SourceDaemon,
			Message: fmt.Sprintf("Worker %q on %s is lost: it has been silent for %s", m.Name, s.Host, h.Lease),
		})
	})
	if err != nil && ctx.Err() == nil {
		slog.Error("cannot record the loss of a worker", "error", err)
	}
}

func (h *Hub) isPresent(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, ok := h.present[id]
	return ok
}

// isServed reports whether a worker with the label is connected. The error says that there is no such worker at all.
func (h *Hub) isServed(label string) (bool, error) {
	return store.Read(h.DB, func(tx *store.Tx) (bool, error) {
		known := false
		for _, id := range labelled.Scan(tx, store.Range{Prefix: store.Name(label)}) {
			if known = true; h.isPresent(id) {
				return true, nil
			}
		}
		if !known {
			return false, unknownLabel(tx, label)
		}
		return false, nil
	})
}
