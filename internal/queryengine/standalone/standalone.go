// Package standalone is a host for the engine that needs no daemon. It keeps
// linked servers, views, procedures and messages in memory, for one user.
package standalone

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Host holds linked servers and a catalogue. It is safe for concurrent use.
type Host struct {
	drivers connector.Drivers

	mu      sync.Mutex
	servers map[string]*server
	objects map[string]queryengine.Object
}

type server struct {
	queryengine.Server
	config connector.Config
	logins map[string]queryengine.Login
}

// New returns an empty host whose servers use these drivers.
func New(drivers connector.Drivers) *Host {
	return &Host{drivers: drivers, servers: map[string]*server{}, objects: map[string]queryengine.Object{}}
}

// ForSession returns the parts that the host provides. Events, tasks and mail are not among them.
func (h *Host) ForSession() queryengine.Host {
	return queryengine.Host{Servers: h, Links: h, Catalog: h}
}

// Close closes the servers' connections.
func (h *Host) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var errs []error
	for _, s := range h.servers {
		errs = append(errs, s.Source.Close())
	}
	clear(h.servers)
	return errors.Join(errs...)
}

// Link adds a server, without connecting to it.
func (h *Host) Link(name string, config connector.Config, options queryengine.ServerOptions) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.servers[strings.ToLower(name)] != nil {
		return fault.Conflict.Errorf("the server %q already exists", name)
	}
	return h.open(server{Server: queryengine.Server{Name: name, Options: options}, config: config, logins: map[string]queryengine.Login{}})
}

// open puts a server in the place of any earlier one of its name.
func (h *Host) open(s server) error {
	u, err := connector.ParseURL(s.config.URL)
	if err != nil {
		return err
	}
	config := s.config
	// With only one user, a login for a named user is that user's, and comes before the one for all.
	if users := slices.Sorted(maps.Keys(s.logins)); len(users) > 0 && (u.Host != "" || u.Scheme == "odbc") {
		login := s.logins[users[len(users)-1]]
		config.URL, config.Password = connector.WithUser(u, login.User), login.Password
	}
	if s.Options.ConnectTimeout > 0 {
		config.ConnectTimeout = s.Options.ConnectTimeout
	}
	if s.Source, err = h.drivers.Open(config); err != nil {
		return err
	}
	u.User = nil
	s.URL = u.String()
	key := strings.ToLower(s.Name)
	old := h.servers[key]
	if h.servers[key] = &s; old != nil {
		return old.Source.Close()
	}
	return nil
}

// with runs use on a copy of a server, under the lock.
func (h *Host) with(name string, use func(server) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.servers[strings.ToLower(name)]
	if s == nil {
		return fault.NotFound.Errorf("no linked server %q%s", name, fault.Suggest(name, maps.Keys(h.servers)))
	}
	return use(*s)
}

// Server returns a linked server.
func (h *Host) Server(_ context.Context, name string) (found queryengine.Server, err error) {
	err = h.with(name, func(s server) error {
		found = s.Server
		return nil
	})
	return found, err
}

// ListServers returns the servers in the order of their names.
func (h *Host) ListServers(context.Context) ([]queryengine.Server, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []queryengine.Server
	for _, key := range slices.Sorted(maps.Keys(h.servers)) {
		all = append(all, h.servers[key].Server)
	}
	return all, nil
}

// OpenAdHoc opens any source, since the user runs the process.
func (h *Host) OpenAdHoc(_ context.Context, url, password string) (connector.Source, error) {
	return h.drivers.Open(connector.Config{URL: url, Password: password})
}

// AddServer is Link with the default options.
func (h *Host) AddServer(_ context.Context, name, url, password string) error {
	return h.Link(name, connector.Config{URL: url, Password: password}, queryengine.ServerOptions{})
}

// DropServer removes a server and its logins.
func (h *Host) DropServer(_ context.Context, name string) error {
	return h.with(name, func(s server) error {
		delete(h.servers, strings.ToLower(name))
		return s.Source.Close()
	})
}

// SetServerOptions replaces a server's options.
func (h *Host) SetServerOptions(_ context.Context, name string, options queryengine.ServerOptions) error {
	return h.with(name, func(s server) error {
		s.Options = options
		return h.open(s)
	})
}

// SetLogin adds or replaces a login.
func (h *Host) SetLogin(_ context.Context, name string, login queryengine.Login) error {
	return h.with(name, func(s server) error {
		s.logins[strings.ToLower(login.LocalUser)] = login
		return h.open(s)
	})
}

// DropLogin removes a login, after which the server's own account is used again.
func (h *Host) DropLogin(_ context.Context, name, localUser string) error {
	return h.with(name, func(s server) error {
		delete(s.logins, strings.ToLower(localUser))
		return h.open(s)
	})
}

// Object returns an object of the catalogue, or nil.
func (h *Host) Object(_ context.Context, key string) (*queryengine.Object, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if o, ok := h.objects[key]; ok {
		return &o, nil
	}
	return nil, nil
}

// Objects returns the whole catalogue.
func (h *Host) Objects(context.Context) ([]queryengine.Object, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.objects)), nil
}

// ChangeObjects changes the catalogue.
func (h *Host) ChangeObjects(_ context.Context, put []queryengine.Object, drop []string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, key := range drop {
		delete(h.objects, key)
	}
	for _, o := range put {
		h.objects[o.Key] = o
	}
	return nil
}
