package session

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// sleeper is a server whose statements are durations to wait for.
type sleeper struct {
	mu                  sync.Mutex
	limit               int
	open, dialled, most int
}

type sleeperConn struct {
	Conn
	server *sleeper
	killed chan struct{}
}

func (s *sleeper) source(config connector.Config) *Source {
	return New(config, Server{Dial: func(context.Context, Target) (Conn, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.limit != 0 && s.open >= s.limit {
			return nil, ErrServerFull
		}
		s.open, s.dialled, s.most = s.open+1, s.dialled+1, max(s.most, s.open+1)
		return &sleeperConn{server: s, killed: make(chan struct{})}, nil
	}})
}

func (c *sleeperConn) Run(_ context.Context, s sqltext.Statement, _ []sqltext.Statement, _ connector.Sink) error {
	d, err := time.ParseDuration(s.Text)
	select {
	case <-time.After(d):
		return err
	case <-c.killed:
		return Lost(errors.New("killed"))
	}
}

func (c *sleeperConn) Interrupt(_ context.Context, force bool) {
	if force {
		close(c.killed)
	}
}

func (c *sleeperConn) Close() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.open--
}

func (*sleeperConn) Syntax() sqltext.Syntax                          { return sqltext.Syntax{} }
func (*sleeperConn) SetLabel(context.Context, connector.Label) error { return nil }
func (*sleeperConn) InTransaction(context.Context) (bool, error)     { return false, nil }
func (*sleeperConn) Clean() bool                                     { return true }
func (*sleeperConn) Alive(context.Context, time.Duration) bool       { return true }

func TestThePoolGrowsOnlyForSlowScriptsAndShrinksWhenIdle(t *testing.T) {
	for _, c := range []struct {
		each                 string
		scripts, limit, most int
		within               time.Duration
	}{
		{"1ms", 1000, 0, youngScripts, 200 * time.Millisecond},
		{"1h", connector.DefaultPoolSize, 0, connector.DefaultPoolSize, time.Hour + time.Second},
		{"1h", 2 * connector.DefaultPoolSize, 0, connector.DefaultPoolSize, 2*time.Hour + time.Second},
		{"1s", 20, 5, 5, 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			server, start := &sleeper{limit: c.limit}, time.Now()
			source := server.source(connector.Config{})
			var scripts sync.WaitGroup
			for range c.scripts {
				scripts.Go(func() {
					if err := source.RunScript(t.Context(), connector.Script{Text: c.each}, connector.Discard{}); err != nil {
						t.Error(err)
					}
				})
			}
			scripts.Wait()
			if took := time.Since(start); took > c.within || server.most != c.most || server.dialled != c.most {
				t.Errorf("%+v: took %v, and dialled %d, with %d at once", c, took, server.dialled, server.most)
			}
			time.Sleep(connector.DefaultIdleTimeout)
			synctest.Wait()
			if server.open != 0 {
				t.Errorf("%+v: %d idle connections are still open", c, server.open)
			}
		})
	}
}

func TestAStatementThatWillNotStopLosesItsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, start := &sleeper{}, time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := server.source(connector.Config{}).RunScript(ctx, connector.Script{Text: "1h"}, connector.Discard{})
		if took := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || took != time.Minute+stopPatience || server.open != 0 {
			t.Errorf("got %v after %v, with %d connections open", err, took, server.open)
		}
	})
}

func TestAServerThatOthersHaveFilledFailsAtOnce(t *testing.T) {
	err := (&sleeper{limit: -1}).source(connector.Config{}).RunScript(t.Context(), connector.Script{}, connector.Discard{})
	if !errors.Is(err, ErrServerFull) {
		t.Errorf("got %v", err)
	}
}
