package notify

import (
	"time"

	"github.com/executive-sql/executive/internal/store"
)

// A Notification is one message for one address, and what became of it.
type Notification struct {
	ID        uint64    `json:"id,string"`
	CreatedAt time.Time `json:"created_at"`
	Type      string    `json:"type"`
	Title     string    `json:"title"`
	Task      string    `json:"task,omitempty"`
	Run       uint64    `json:"run,omitempty,string"`
	Alert     string    `json:"alert,omitempty"`
	Event     uint64    `json:"event,omitempty"`
	Incident  string    `json:"incident,omitempty"`
	Address
	// Failsafe says that it went to a fail-safe operator for want of anyone else.
	Failsafe bool `json:"failsafe,omitempty"`
	// MessageID is what the receiver sees as webhook-id, or in Message-ID.
	MessageID string `json:"message_id"`

	State    State `json:"state"`
	Attempts int   `json:"attempts"`
	// Error is why the latest attempt failed.
	Error string `json:"error,omitempty"`
	// Failures are the latest attempts that failed, oldest first.
	Failures []Failure `json:"failures,omitempty"`
	// Channel is the account that it left through.
	Channel       string    `json:"channel,omitempty"`
	SentAt        time.Time `json:"sent_at,omitzero"`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero"`
}

// A Failure is one attempt that did not succeed.
type Failure struct {
	Time  time.Time `json:"time"`
	Error string    `json:"error"`
}

// A State is how far a notification has come.
type State string

// The states.
const (
	Pending State = "pending"
	Sent    State = "sent"
	Failed  State = "failed"
)

// A ticket is a notification's place in its address's queue.
type ticket struct {
	Notification uint64    `json:"notification"`
	Incident     string    `json:"incident,omitempty"`
	Since        time.Time `json:"since"`
}

var (
	notifications = store.NewLog[Notification]("notifications")
	// messages are keyed by the last and then the first of their notifications,
	// whose ids are consecutive. One is kept only while some of those are unsent.
	messages = store.NewLog[Message]("notification-messages")
	// tickets are keyed by lane, then by a number that ascends.
	tickets = store.NewLog[ticket]("notification-queue")
	// unsent holds the ids of those that are pending or failed.
	unsent = store.NewLog[struct{}]("notifications-unsent")
	// troubled holds the unsent that have failed at least once, by state and then by id.
	troubled = store.NewTable[struct{}]("notifications-troubled")
	// byEvent is keyed by event, then by notification.
	byEvent = store.NewLog[struct{}]("notifications-by-event")
)

// Changes is the table to watch for notifications that are added or change state.
var Changes store.Named = notifications

// messageOf returns the message of a notification that is unsent.
func messageOf(tx *store.Tx, notification uint64) Message {
	m, _ := messages.Get(tx, messageKey(tx, notification))
	return m
}

func messageKey(tx *store.Tx, notification uint64) store.Key {
	return messages.First(tx, store.Range{After: store.ID(notification)})
}

// fileTrouble brings a notification's place in troubled up to date.
func fileTrouble(tx *store.Tx, n *Notification) {
	for _, state := range []State{Pending, Failed} {
		if key := store.Text(string(state)).ID(n.ID); n.State == state && (state == Failed || n.Error != "") {
			troubled.Add(tx, key)
		} else {
			troubled.Delete(tx, key)
		}
	}
}

// release notes that a notification needs its message no longer.
func release(tx *store.Tx, notification uint64) {
	if !unsent.Has(tx, store.ID(notification)) {
		return
	}
	unsent.Delete(tx, store.ID(notification))
	fileTrouble(tx, &Notification{ID: notification})
	key := messageKey(tx, notification)
	last, first := key.FirstID(), key.LastID()
	for id := first; id <= last; id++ {
		if unsent.Has(tx, store.ID(id)) {
			return
		}
	}
	messages.Delete(tx, key)
}
