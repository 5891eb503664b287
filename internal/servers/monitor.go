package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

const (
	// freshFor is how long a server's answer, or the lack of one, is believed.
	freshFor     = time.Minute
	probeTimeout = 15 * time.Second
	probesAtOnce = 16
)

// Health is what came of the latest attempt to reach a server.
type Health struct {
	Server string
	// Product is its name and version, if it answered. Otherwise Error says why not.
	Product, Error string
	// Refused says that it turned the login down. It is not tried again unasked, which could lock the account.
	Refused bool
	// Since is when it was first seen in this state.
	Since, CheckedAt time.Time

	version string
}

// A Monitor finds out which servers answer, but only while someone is asking.
type Monitor struct {
	registry *Registry
	wanted   chan struct{}

	mu      sync.Mutex
	known   map[string]Health
	changed chan struct{}
}

// NewMonitor returns a monitor of the registry's servers.
func NewMonitor(r *Registry) *Monitor {
	return &Monitor{registry: r, wanted: make(chan struct{}, 1), known: map[string]Health{}, changed: make(chan struct{})}
}

// Health returns what is known now, by name, and has what is stale looked at again.
func (m *Monitor) Health(p auth.Principal) ([]Health, error) {
	if err := p.Require(auth.Viewer, "see which servers answer"); err != nil {
		return nil, err
	}
	select {
	case m.wanted <- struct{}{}:
	default:
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.known), func(a, b Health) int { return cmp.Compare(a.Server, b.Server) }), nil
}

// Changed returns a channel that is closed when a server's state next changes.
func (m *Monitor) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

// Test is Registry.Test, whose outcome it keeps.
func (m *Monitor) Test(ctx context.Context, p auth.Principal, name string) (string, error) {
	server, missing := store.Read(m.registry.db, func(tx *store.Tx) (definition.Record[Server], error) { return Definitions.Find(tx, name) })
	product, err := m.registry.Test(ctx, p, name)
	if missing == nil && ctx.Err() == nil && (err == nil || fault.KindOf(err) == fault.Unavailable) {
		m.note(&server, product, err)
	}
	return product, err
}

// Run tries the servers whenever Health has been called, until ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	for {
		select {
		case <-m.wanted:
		case <-ctx.Done():
			return nil
		}
		var probes errgroup.Group
		probes.SetLimit(probesAtOnce)
		for _, server := range m.stale() {
			probes.Go(func() error { return m.probe(ctx, &server) })
		}
		_ = probes.Wait() // each has noted its own outcome
	}
}

// stale returns the servers to try, and forgets those that were deleted or changed.
func (m *Monitor) stale() (due []definition.Record[Server]) {
	all, err := store.Read(m.registry.db, func(tx *store.Tx) ([]definition.Record[Server], error) {
		return slices.Collect(Definitions.All(tx)), nil
	})
	if err != nil {
		return nil // the page that asked reads the store too, and says so
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := map[string]Health{}
	for _, server := range all {
		if !server.Spec.IsProbed() {
			continue
		}
		h := m.known[server.Name]
		if h.version == server.Version() {
			kept[server.Name] = h
		}
		if h.version != server.Version() || (!h.Refused && time.Since(h.CheckedAt) >= freshFor) {
			due = append(due, server)
		}
	}
	if len(kept) < len(m.known) {
		m.signal()
	}
	m.known = kept
	return due
}

func (m *Monitor) probe(ctx context.Context, server *definition.Record[Server]) error {
	patience := max(probeTimeout, time.Duration(server.Spec.ConnectTimeout))
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	product, err := m.registry.Test(limited, auth.System, server.Name)
	if err != nil && limited.Err() != nil {
		err = errors.New("no answer within " + patience.String())
	}
	if ctx.Err() == nil {
		m.note(server, product, err)
	}
	return err
}

// refusal matches what servers say of a wrong login.
var refusal = regexp.MustCompile(`(?i)SQLSTATE 28|error 18456|ORA-(01017|28000|28001)|authentication ?fail|login fail|access denied|invalid credentials`)

func (m *Monitor) note(server *definition.Record[Server], product string, err error) {
	now := time.Now()
	h := Health{Server: server.Name, Product: product, Since: now, CheckedAt: now, version: server.Version()}
	if err != nil {
		h.Error = strings.TrimPrefix(m.registry.secrets.Mask(err.Error()), fmt.Sprintf("server %q: ", server.Name))
		// A server on which people have logins of their own need not take the daemon's.
		if h.Refused = refusal.MatchString(h.Error); h.Refused && len(server.Spec.Logins) > 0 {
			h.Error = ""
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, ok := m.known[h.Server]; ok && (old.Error == "") == (h.Error == "") {
		h.Since = old.Since
	} else {
		m.signal()
	}
	m.known[h.Server] = h
}

func (m *Monitor) signal() {
	close(m.changed)
	m.changed = make(chan struct{})
}
