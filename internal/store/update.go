package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/executive-sql/executive/internal/fault"
)

// maxGroup bounds how long the first update of a group waits for the last.
const maxGroup = 1000

// ErrClosed is returned by Update after Close.
var ErrClosed = fault.Unavailable.Errorf("the daemon is shutting down")

type update struct {
	body func(*Tx) error
	tx   Tx
	err  error
	done chan struct{}
}

// Update runs fn and returns once its writes are on disk. Bodies run one at a
// time and all that are waiting share a commit, so fn must be quick and touch
// only the store; Tx.AfterCommit is for the rest. If fn fails or panics, its
// writes are dropped and the others' are kept. ctx ends only the wait for a
// turn, so the outcome is known, unless a cluster loses its leader during the commit.
func (db *DB) Update(ctx context.Context, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	u := &update{body: fn, done: make(chan struct{})}
	select {
	case db.updates <- u:
	case <-db.closing:
		if db.log != nil {
			return ErrNotLeading
		}
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	<-u.done
	return u.err
}

// Write is Update for a body that returns a value.
func Write[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	var value, zero T
	err := db.Update(ctx, func(tx *Tx) (err error) {
		value, err = fn(tx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return value, nil
}

func (db *DB) write() {
	defer close(db.stopped)
	for {
		select {
		case first := <-db.updates:
			db.finish(db.commit(first))
		case <-db.closing:
			return
		}
	}
}

// commit runs first and every update that is waiting behind it in one bbolt transaction.
func (db *DB) commit(first *update) (group []*update, err error) {
	group = []*update{first}
	b, err := db.bolt.Begin(true)
	if err != nil {
		return group, err
	}
	defer func() { _ = b.Rollback() }() // does nothing after Commit

	var kept WriteSet
	for u := first; u != nil; {
		u.tx = Tx{db: db, bolt: b}
		if u.err = u.tx.run(u.body); u.err == nil {
			kept = append(kept, u.tx.writes...)
		} else if len(u.tx.writes) > 0 {
			// bbolt has no savepoints, so the others' writes are played again.
			again, err := db.restart(b, kept)
			if err != nil {
				return group, err
			}
			b = again
		}
		if u = db.waiting(len(group)); u != nil {
			group = append(group, u)
		}
	}
	if len(kept) == 0 {
		return group, nil
	}
	if err := db.save(b, kept); err != nil {
		return group, err
	}
	db.notify(kept)
	return group, nil
}

func (db *DB) waiting(grouped int) *update {
	if grouped >= maxGroup {
		return nil
	}
	select {
	case u := <-db.updates:
		return u
	default:
		return nil
	}
}

func (db *DB) restart(failed *bolt.Tx, kept WriteSet) (*bolt.Tx, error) {
	clear(db.derived)
	if err := failed.Rollback(); err != nil {
		return nil, err
	}
	b, err := db.bolt.Begin(true)
	if err != nil {
		return nil, err
	}
	if err := (&Tx{db: db, bolt: b}).run(kept.Apply); err != nil {
		return nil, errors.Join(err, b.Rollback())
	}
	return b, nil
}

func (db *DB) finish(group []*update, err error) {
	if err != nil {
		clear(db.derived)
		err = commitError(err)
	}
	for _, u := range group {
		if err != nil {
			// A body's own error may rest on writes that are now lost.
			u.err = err
		} else if u.err == nil {
			for _, fn := range u.tx.afterCommit {
				fn()
			}
		}
		close(u.done)
	}
}

func commitError(err error) error {
	if fault.KindOf(err) != "" {
		return err
	}
	// bbolt reports a failure to grow the file as text.
	for _, full := range diskFull {
		if strings.Contains(err.Error(), full.Error()) {
			return fault.DiskFull.Errorf("the data folder's disk is full, so nothing was saved; free some space and try again (%w)", err)
		}
	}
	return fmt.Errorf("save to the store: %w", err)
}
