package servers

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
)

const (
	// strayPatience is how long a restart waits for servers before it goes on without them.
	strayPatience = 3 * time.Second
	strayTimeout  = time.Minute
)

// strays holds, by server and login, the tags of crashed runs that may still have a session there.
// An account may end only its own sessions, and one that cannot sign in holds back no other.
var strays = store.NewTable[[]string]("server-strays")

func strayKey(server *definition.Record[Server], user string) store.Key {
	login, _ := server.Spec.loginOf(user)
	return store.Name(server.Name).Name(login)
}

// Strays are the tags whose sessions have yet to be ended under one login of a server.
type Strays struct {
	Server string   `json:"server"`
	Login  string   `json:"login,omitempty"`
	Tags   []string `json:"tags,omitempty"`
}

func straysOf(tx *store.Tx, server *definition.Record[Server], user string) Strays {
	login, _ := server.Spec.loginOf(user)
	tags, _ := strays.Get(tx, strayKey(server, user))
	return Strays{server.Name, login, tags}
}

func (s Strays) end(ctx context.Context, on *Hosts) error {
	if len(s.Tags) == 0 {
		return nil
	}
	if err := on.EndSessions(ctx, s.Tags); err != nil {
		return fmt.Errorf("end the sessions of runs that a crash cut off: %w", err)
	}
	return nil
}

// ForgetStrays records that sessions have been ended, and keeps the tags that have come since.
func (r *Registry) ForgetStrays(ctx context.Context, ended Strays) error {
	key := store.Name(ended.Server).Name(ended.Login)
	return r.db.Update(ctx, func(tx *store.Tx) error {
		tags, _ := strays.Get(tx, key)
		if tags = slices.DeleteFunc(tags, func(tag string) bool { return slices.Contains(ended.Tags, tag) }); len(tags) > 0 {
			strays.Put(tx, key, tags)
		} else {
			strays.Delete(tx, key)
		}
		return nil
	})
}

// users returns one user of each of the server's accounts.
func (s *Server) users() []string {
	return append(slices.DeleteFunc(slices.Collect(maps.Keys(s.Logins)), func(user string) bool { return user == Everyone }), "")
}

// EndStrays ends the sessions that carry the tags, on every server. An account
// that cannot be reached now is not used again until that has been done.
func (r *Registry) EndStrays(ctx context.Context, tags []string) error {
	return r.sweep(ctx, tags, func(tx *store.Tx) []definition.Record[Server] { return slices.Collect(Definitions.All(tx)) })
}

// EndStraysOn is EndStrays for one tag, on the named servers.
func (r *Registry) EndStraysOn(ctx context.Context, names []string, tag string) error {
	return r.sweep(ctx, []string{tag}, func(tx *store.Tx) (found []definition.Record[Server]) {
		for _, name := range names {
			if server, ok := Definitions.Lookup(tx, name); ok {
				found = append(found, server)
			}
		}
		return found
	})
}

func (r *Registry) sweep(ctx context.Context, tags []string, where func(*store.Tx) []definition.Record[Server]) error {
	var all []definition.Record[Server]
	err := r.db.Persist(ctx, func(tx *store.Tx) error {
		all = where(tx)
		for _, server := range all {
			for _, user := range server.Spec.users() {
				earlier, _ := strays.Get(tx, strayKey(&server, user))
				strays.Put(tx, strayKey(&server, user), append(earlier, tags...))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, strayPatience)
	defer cancel()
	var wg sync.WaitGroup
	for _, server := range all {
		for _, user := range server.Spec.users() {
			wg.Go(func() {
				if err := r.endStrays(ctx, &server, user); err != nil {
					slog.Warn("will try again before the server is next used", "server", server.Name, "error", r.secrets.Mask(err.Error()))
				}
			})
		}
	}
	wg.Wait()
	return nil
}

func (r *Registry) endStrays(ctx context.Context, server *definition.Record[Server], user string) error {
	// Those who wait share one try, which must not end with the first of them.
	done := r.ending.DoChan(string(strayKey(server, user)), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), strayTimeout)
		defer cancel()
		return nil, r.endSessions(ctx, server, user)
	})
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// endSessions goes on until no tag is left, since a lost worker can add one at any time.
func (r *Registry) endSessions(ctx context.Context, server *definition.Record[Server], user string) error {
	for {
		left, err := store.Read(r.db, func(tx *store.Tx) (Strays, error) { return straysOf(tx, server, user), nil })
		if err != nil || len(left.Tags) == 0 {
			return err
		}
		hosts, err := r.hosts(server, user)
		if err == nil {
			err = left.end(ctx, hosts)
		}
		if err == nil {
			err = r.ForgetStrays(ctx, left)
		}
		if err != nil {
			return err
		}
	}
}
