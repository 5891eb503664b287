package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// lease is the use of one connection, until release.
type lease struct {
	Conn
	pool   *pool
	target Target
	aging  *time.Timer
	// broken says that the connection was lost, or interrupted: a late cancel could hit its next statement.
	broken bool
	// altered says that a statement may have changed the session's settings.
	altered bool
}

const (
	// stopPatience is how long a server gets to stop a statement before its session is ended.
	stopPatience = 3 * time.Second
	// stopRepeat covers a request to stop that overtook its statement.
	stopRepeat = 200 * time.Millisecond
)

func (l *lease) release() {
	l.pool.put(l.Conn, l.target, !l.broken && !l.altered)
	l.makeRoom()
}

func (l *lease) makeRoom() {
	if l.aging.Stop() {
		leave(l.pool.young)
	}
	leave(l.pool.slots)
}

// do runs work, and stops it on the server if the context ends.
func (l *lease) do(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.watch(ctx)(work())
}

// watch interrupts the connection when the context ends, until finish is called with the work's outcome.
func (l *lease) watch(ctx context.Context) (finish func(error) error) {
	working, done := context.WithCancel(context.Background())
	over := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(over)
		l.interrupt(working)
	})
	return func(err error) error {
		interrupted := !stop()
		done()
		if interrupted {
			<-over
		}
		// An interrupted statement may seem to succeed, as MySQL's SLEEP does.
		if interrupted || err != nil && ctx.Err() != nil {
			l.broken = true
			return ctx.Err()
		}
		l.broken = l.broken || errors.Is(err, connector.ErrConnectionLost)
		return err
	}
}

func (l *lease) interrupt(working context.Context) {
	patient, cancel := context.WithTimeout(working, stopPatience)
	defer cancel()
	for {
		l.Interrupt(patient, false)
		if Sleep(patient, stopRepeat) != nil {
			break
		}
	}
	if working.Err() == nil {
		forceful, cancel := context.WithTimeout(context.Background(), stopPatience)
		defer cancel()
		l.Interrupt(forceful, true)
	}
}

var plainVerbs = []string{"SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE", "MERGE", "SAVEPOINT", "SAVE", "RELEASE", "ROLLBACK", "COMMIT"}

// note remembers a statement, such as a pass-through SET, whose effect must not reach the connection's next user.
// A false alarm costs only a new connection.
func (l *lease) note(sql string) {
	several := strings.Contains(strings.TrimRight(sql, "; \t\r\n"), ";")
	l.altered = l.altered || several || strings.Contains(sql, "set_config") || !slices.Contains(plainVerbs, l.Syntax().Verb(sql))
}

// refuseOpenTransaction rolls back a transaction that was left open, and says so.
func (l *lease) refuseOpenTransaction(ctx context.Context) error {
	open, err := l.InTransaction(ctx)
	if err != nil || !open {
		return err
	}
	l.altered = true // so it is closed, which rolls back even if this does not
	_, _ = l.Exec(ctx, connector.Statement{SQL: "ROLLBACK"})
	return connector.ErrOpenTransaction
}
