package eventlog

import (
	"time"

	"github.com/executive-sql/executive/internal/store"
)

var events = store.NewLog[Event]("events")

// A Listener acts on new events, in the transaction that appends them.
type Listener func(tx *store.Tx, batch []Event) error

// Log is the event log.
type Log struct {
	db        *store.DB
	listeners []Listener
}

// New returns the log in db.
func New(db *store.DB) *Log { return &Log{db: db} }

// Listen adds a listener. Call it before the log is used.
func (l *Log) Listen(listener Listener) { l.listeners = append(l.listeners, listener) }

// Append gives the events their ids and times, stores them and tells the
// listeners, so that an event commits with its consequences.
func (l *Log) Append(tx *store.Tx, batch ...Event) error {
	if len(batch) == 0 {
		return nil
	}
	first, now := events.NextIDs(tx, len(batch)), time.Now()
	for i := range batch {
		batch[i].ID, batch[i].Time = first+uint64(i), now
		events.Put(tx, store.ID(batch[i].ID), batch[i])
	}
	for _, listener := range l.listeners {
		if err := listener(tx, batch); err != nil {
			return err
		}
	}
	return nil
}
