package connector

import (
	"context"
	"time"
)

// Hooks is a source whose own procedures and triggers can ask things of the daemon. A request is a
// row in a table of the default database, so it commits or rolls back with its caller's transaction.
//
// To act on each once: list the pending requests, act on each in a store transaction that also
// records its ID, and then delete them. One that is listed again after a crash has the same ID.
type Hooks interface {
	// InstallHooks creates the table and the procedures. Doing so again keeps pending requests.
	InstallHooks(ctx context.Context) error
	// PendingRequests returns up to limit committed requests, oldest first.
	// The error wraps ErrNotFound if the hooks are not installed.
	PendingRequests(ctx context.Context, limit int) ([]Request, error)
	// DeleteRequests removes requests by ID. Unknown ones are ignored.
	DeleteRequests(ctx context.Context, ids []string) error
	// WatchRequests calls wake at once, and then whenever requests may have arrived, at least once per
	// interval. It returns when the context ends, the connection breaks or wake fails, with that error.
	WatchRequests(ctx context.Context, interval time.Duration, wake func() error) error
}

// Request is one call of a hook procedure. Anyone who may write to the table chooses its content.
type Request struct {
	// ID is a UUID, unique over all databases.
	ID   string
	Kind RequestKind
	// Login is the database user who asked, and Database is where.
	Login, Database string

	// Task and Params belong to StartTask. Params is the caller's JSON text, unchecked, or empty.
	Task, Params string
	// Number and Severity belong to RaiseEvent.
	Number, Severity int
	// Message is an event's text or a mail's body.
	Message string
	// Recipients, which are separated by semicolons, Subject and HTML belong to SendMail.
	Recipients, Subject string
	HTML                bool
}

// RequestKind says which procedure was called.
type RequestKind string

// The kinds, as the request table stores them.
const (
	StartTask  RequestKind = "start_task"
	RaiseEvent RequestKind = "raise_event"
	SendMail   RequestKind = "send_mail"
)

// ErrorLog is a source whose server keeps a log of the errors of all its sessions.
type ErrorLog interface {
	// ReadErrorLog returns the entries after a position, oldest first, and the position after them.
	// A position is opaque text to store. The empty one gives no entries, and the log's present end.
	ReadErrorLog(ctx context.Context, position string) (entries []LogEntry, next string, err error)
}

// LogEntry is one entry of a server's error log.
type LogEntry struct {
	Time time.Time
	// Process is the session or service that wrote it, such as spid57 or Backup.
	Process string
	// Number, Severity and State are 0 for an entry that is not an error.
	Number, Severity, State int
	Text                    string
}
