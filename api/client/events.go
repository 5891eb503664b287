package client

import (
	"context"
	"iter"
	"strconv"
	"time"
)

// An Event is one entry of the event log.
type Event struct {
	ID   uint64    `json:"id"`
	Time time.Time `json:"time"`
	NewEvent
	Task string `json:"task,omitempty"`
	Run  string `json:"run,omitempty"`
}

// A NewEvent is what a program says of an event. It needs a number or a message.
type NewEvent struct {
	Number int `json:"number" required:"false"`
	// Severity is on SQL Server's scale of 0 to 25.
	Severity int    `json:"severity" required:"false"`
	Message  string `json:"message" required:"false"`
	Source   string `json:"source,omitempty"`
	Server   string `json:"server,omitempty"`
	Database string `json:"database,omitempty"`
}

// Raised gives the ids of events that were raised together, which are consecutive.
type Raised struct {
	Count   int    `json:"count"`
	FirstID uint64 `json:"first_id,omitempty"`
	LastID  uint64 `json:"last_id,omitempty"`
}

// Raise logs the events, all or none, and returns once they are on disk.
func (c *Client) Raise(ctx context.Context, events ...NewEvent) (Raised, error) {
	return post[Raised](ctx, c, at("events"), append([]NewEvent{}, events...))
}

// An EventFilter selects events. Its zero fields select all.
type EventFilter struct {
	Number int
	// Severity is the least, and Text a part of the message.
	Severity                                  int
	Text, Source, Server, Database, Task, Run string
	Since                                     time.Time
}

// Events yields events, newest first.
func (c *Client) Events(ctx context.Context, f EventFilter) iter.Seq2[Event, error] {
	return list[Event](ctx, c, at("events"), query("number", f.Number, "severity", f.Severity, "text", f.Text, "source", f.Source,
		"server", f.Server, "database", f.Database, "task", f.Task, "run", f.Run, "since", instant(f.Since)))
}

// Event returns one event.
func (c *Client) Event(ctx context.Context, id uint64) (Event, error) {
	return get[Event](ctx, c, at("events", strconv.FormatUint(id, 10)), nil)
}

// A Telling says who was told of an event, and why others were not.
type Telling struct {
	Notifications []Notification `json:"notifications"`
	Omissions     []Omission     `json:"omissions"`
}

// An Omission says why someone was not told.
type Omission struct {
	Reason   string `json:"reason"`
	Alert    string `json:"alert,omitempty"`
	Operator string `json:"operator,omitempty"`
	Medium   string `json:"medium,omitempty"`
}

// Told returns who was told of an event.
func (c *Client) Told(ctx context.Context, event uint64) (Telling, error) {
	return get[Telling](ctx, c, at("events", strconv.FormatUint(event, 10), "told"), nil)
}

// A Notification is one message for one address, and what became of it.
type Notification struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	Type      string    `json:"type"`
	Title     string    `json:"title"`
	Task      string    `json:"task,omitempty"`
	Run       string    `json:"run,omitempty"`
	Alert     string    `json:"alert,omitempty"`
	Event     uint64    `json:"event,omitempty"`
	Address
	// State is pending, sent or failed.
	State    string `json:"state"`
	Attempts int    `json:"attempts"`
	// Error is why the latest attempt failed.
	Error         string    `json:"error,omitempty"`
	SentAt        time.Time `json:"sent_at,omitzero"`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero"`
}

// An Address is one way to reach an operator.
type Address struct {
	Operator string `json:"operator,omitempty"`
	Medium   string `json:"medium"`
	To       string `json:"to,omitempty"`
}

// Notifications yields notifications, newest first. An empty state or operator selects all.
func (c *Client) Notifications(ctx context.Context, state, operator string) iter.Seq2[Notification, error] {
	return list[Notification](ctx, c, at("notifications"), query("state", state, "operator", operator))
}

// Retry sends a failed notification again, or ends the wait of a pending one.
func (c *Client) Retry(ctx context.Context, id string) (Notification, error) {
	return post[Notification](ctx, c, at("notifications", id, "retry"), nil)
}

// An AddressTest is what became of a test message.
type AddressTest struct {
	Address
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// TestOperator sends a test message to each of an operator's addresses.
func (c *Client) TestOperator(ctx context.Context, name string) ([]AddressTest, error) {
	return items(post[Page[AddressTest]](ctx, c, at("operators", name, "test"), nil))
}
