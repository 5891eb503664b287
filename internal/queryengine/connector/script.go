package connector

import (
	"context"
	"errors"
)

// Scripter is a source that runs scripts in its own dialect, as sql steps do.
type Scripter interface {
	// RunScript runs the statements in order on one clean connection, in no hidden transaction, and stops
	// at the first that fails. It waits its turn while Config.PoolSize other scripts run. The error is an
	// *Error when it has a place in the script, and may wrap ErrOpenTransaction or ErrConnectionLost.
	RunScript(ctx context.Context, script Script, sink Sink) error
}

// Script is the text of a sql step, with what it needs to run.
type Script struct {
	// Database is where it starts. Empty means the source's default.
	Database string
	Text     string
	// Params are the declared parameters, by name without the @. Names ignore letter case.
	Params map[string]string
	Label  Label
}

// Sink receives what a script produces, in order, on the goroutine that called RunScript.
type Sink interface {
	// Message receives a PRINT, notice or warning. Errors are returned instead.
	Message(m Message)
	// Columns starts a result.
	Columns(names []string)
	// Row receives values as text, with nil for NULL and 0x… for binary. They are valid only during the call.
	Row(values [][]byte)
	// Count follows a statement that returned or changed rows.
	Count(rows int64)
}

// Message is something that a server says besides rows.
type Message struct {
	// Number is the server's own number for it. PostgreSQL has none.
	Number int
	// SQLState is the five-character code that PostgreSQL and MySQL give.
	SQLState string
	// Severity is on T-SQL's scale: 0 for a PRINT or notice, 10 for a warning, 16 for most errors, 20 for a fatal one.
	Severity int
	Text     string
	// Line counts from 1 in the script, and is 0 when unknown.
	Line int
}

// Severities for servers that have no such scale of their own.
const (
	SeverityWarning = 10
	SeverityError   = 16
	SeverityFatal   = 20
)

// ErrOpenTransaction fails a script that leaves a transaction open.
var ErrOpenTransaction = errors.New("the script ended inside a transaction, which was rolled back: end it with COMMIT")

// Discard is a Sink that drops everything.
type Discard struct{}

// Message drops a message.
func (Discard) Message(Message) {}

// Columns drops a result's heading.
func (Discard) Columns([]string) {}

// Row drops a row.
func (Discard) Row([][]byte) {}

// Count drops a count.
func (Discard) Count(int64) {}
