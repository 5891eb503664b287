// Package store keeps the daemon's state in one bbolt file, as typed tables
// whose types it does not know. Whatever Update acknowledges is on disk.
package store

import (
	"io"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// DB is an open store.
type DB struct {
	bolt    *bolt.DB
	log     Log // set on a leader's handle
	updates chan *update
	closing chan struct{}
	stopped chan struct{}
	close   sync.Once

	// derived belongs to the writer goroutine.
	derived map[string]map[any]any

	mu       sync.Mutex
	watchers map[*watcher]struct{}
}

// View runs fn on a consistent snapshot. An open view stops the file from
// reusing pages, so fn must not wait for a client.
func (db *DB) View(fn func(*Tx) error) error {
	return db.bolt.View(func(b *bolt.Tx) error {
		return (&Tx{db: db, bolt: b}).run(fn)
	})
}

// Read is View for a body that returns a value.
func Read[T any](db *DB, fn func(*Tx) (T, error)) (T, error) {
	var value T
	err := db.View(func(tx *Tx) (err error) {
		value, err = fn(tx)
		return err
	})
	return value, err
}

// Snapshot writes a consistent copy of the store, which Open accepts.
func (db *DB) Snapshot(w io.Writer) error {
	return db.bolt.View(func(b *bolt.Tx) error {
		_, err := b.WriteTo(w)
		return err
	})
}

// Close finishes the commit in progress and releases the file.
func (db *DB) Close() error {
	db.close.Do(func() { close(db.closing) })
	if <-db.stopped; db.log != nil {
		return nil
	}
	return db.bolt.Close()
}
