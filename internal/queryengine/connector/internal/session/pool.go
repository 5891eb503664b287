package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// pool keeps connections for reuse.
//
// A burst of short statements ends sooner on a few connections than on many new ones. So only a few
// leases may be young at once: a lease makes room by ending, or by lasting longer than youth.
type pool struct {
	dial        func(context.Context, Target) (Conn, error)
	idleTimeout time.Duration
	size        int
	slots       chan struct{} // nil when leases are not limited
	young       chan struct{}
	// patience limits the wait for a full server, and is zero for no limit.
	patience time.Duration

	mu     sync.Mutex
	idle   []idleConn // oldest first
	leased int
	reaper *time.Timer
	closed bool
}

type idleConn struct {
	Conn
	target Target
	since  time.Time
}

const (
	youth          = 50 * time.Millisecond
	fullServerWait = 100 * time.Millisecond
)

var errClosed = errors.New("the server's definition was changed or removed, and its connections are closed")

func (p *pool) lease(ctx context.Context, target Target) (*lease, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := enter(ctx, p.slots); err != nil {
		return nil, err
	}
	if err := enter(ctx, p.young); err != nil {
		leave(p.slots)
		return nil, err
	}
	l := &lease{pool: p, target: target, aging: time.AfterFunc(youth, func() { leave(p.young) })}
	var err error
	if l.Conn, err = p.connect(ctx, target); err != nil {
		l.makeRoom()
		return nil, err
	}
	p.mu.Lock()
	p.leased++
	p.mu.Unlock()
	return l, nil
}

func (p *pool) connect(ctx context.Context, target Target) (Conn, error) {
	for start := time.Now(); ; {
		found, matches, err := p.take(target)
		if err != nil {
			return nil, err
		}
		if matches && found.Alive(ctx, time.Since(found.since)) {
			return found.Conn, nil
		}
		if found.Conn != nil {
			found.Close()
		}
		conn, err := p.dial(ctx, target)
		switch {
		case err == nil:
			return conn, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !errors.Is(err, ErrServerFull), p.patience > 0 && time.Since(start) > p.patience, !p.mayFreeOne(target):
			return nil, err
		}
		if err := Sleep(ctx, fullServerWait); err != nil {
			return nil, err
		}
	}
}

// take removes the newest idle connection for the target or else, if the pool is full, the oldest of any.
func (p *pool) take(target Target) (found idleConn, matches bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return found, false, errClosed
	}
	at := len(p.idle) - 1
	for at >= 0 && p.idle[at].target != target {
		at--
	}
	if matches = at >= 0; matches || len(p.idle) > 0 && len(p.idle)+p.leased >= p.size {
		at = max(at, 0)
		found = p.idle[at]
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	return found, matches, nil
}

// mayFreeOne closes the idle connections that the target cannot use, and reports whether this pool held any of the server's.
func (p *pool) mayFreeOne(target Target) bool {
	p.mu.Lock()
	holds := p.leased+len(p.idle) > 0
	p.mu.Unlock()
	p.closeIdle(func(c idleConn) bool { return c.target != target })
	return holds
}

func (p *pool) put(conn Conn, target Target, reuse bool) {
	p.mu.Lock()
	p.leased--
	if reuse = reuse && !p.closed && len(p.idle) < p.size; reuse {
		p.idle = append(p.idle, idleConn{conn, target, time.Now()})
		if p.reaper == nil {
			p.reaper = time.AfterFunc(p.idleTimeout, p.reap)
		}
	}
	p.mu.Unlock()
	if !reuse {
		conn.Close()
	}
}

func (p *pool) reap() {
	p.closeIdle(func(c idleConn) bool { return time.Since(c.since) >= p.idleTimeout })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reaper = nil
	if len(p.idle) > 0 {
		p.reaper = time.AfterFunc(p.idleTimeout-time.Since(p.idle[0].since), p.reap)
	}
}

func (p *pool) closeIdle(which func(idleConn) bool) {
	var closing []idleConn
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(c idleConn) bool {
		chosen := which(c)
		if chosen {
			closing = append(closing, c)
		}
		return chosen
	})
	p.mu.Unlock()
	for _, c := range closing {
		c.Close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	if p.reaper != nil {
		p.reaper.Stop()
	}
	p.mu.Unlock()
	p.closeIdle(func(idleConn) bool { return true })
}

func enter(ctx context.Context, gate chan struct{}) error {
	if gate == nil {
		return nil
	}
	select {
	case gate <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func leave(gate chan struct{}) {
	if gate != nil {
		<-gate
	}
}

// Sleep waits, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
