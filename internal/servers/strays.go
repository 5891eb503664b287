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
	"github.com/executive-sql/executive/internal/queryengine/connector"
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

// users returns one user of each of the server's accounts.
func (s *Server) users() []string {
	return append(slices.DeleteFunc(slices.Collect(maps.Keys(s.Logins)), func(user string) bool { return user == Everyone }), "")
}

// EndStrays ends the sessions that carry the tags, on every server. An account
// that cannot be reached now is not used again until that has been done.
func (r *Registry) EndStrays(ctx context.Context, tags []string) error {
	var all []definition.Record[Server]
	err := r.db.Persist(ctx, func(tx *store.Tx) error {
		all = slices.Collect(Definitions.All(tx))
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

func (r *Registry) endSessions(ctx context.Context, server *definition.Record[Server], user string) error {
	key := strayKey(server, user)
	tags, err := store.Read(r.db, func(tx *store.Tx) ([]string, error) {
		tags, _ := strays.Get(tx, key)
		return tags, nil
	})
	if err != nil || len(tags) == 0 {
		return err
	}
	source, err := r.source(server, user)
	if ender, ok := source.(connector.SessionEnder); ok {
		err = ender.EndSessions(ctx, tags)
	}
	if err != nil {
		return fmt.Errorf("end the sessions of runs that a crash cut off: %w", err)
	}
	return r.db.Update(ctx, func(tx *store.Tx) error {
		strays.Delete(tx, key)
		return nil
	})
}
