// Package session is what the SQL connectors share: pools, cancelling, transactions, scripts and exact values.
// A connector supplies a Conn, and reads its own catalogue.
package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Conn is one connection to a server. No method sends a statement twice.
// Errors from the server are *connector.Error. A method may ignore its context if Interrupt stops it.
type Conn interface {
	// Syntax says how the server reads scripts.
	Syntax() sqltext.Syntax
	// SetLabel labels the work that follows.
	SetLabel(ctx context.Context, label connector.Label) error

	// Describe returns the columns that a query would give.
	Describe(ctx context.Context, query connector.Statement) ([]connector.Column, error)
	// Query starts a query.
	Query(ctx context.Context, query connector.Statement) (Cursor, error)
	// Exec returns the number of rows matched.
	Exec(ctx context.Context, statement connector.Statement) (int64, error)
	// Insert adds rows that have the types of the given columns of the table.
	Insert(ctx context.Context, table *connector.Table, columns []connector.Column, rows connector.Rows) (int64, error)
	// Begin starts a transaction.
	Begin(ctx context.Context) error
	// InTransaction reports whether a transaction is open, even a failed one.
	InTransaction(ctx context.Context) (bool, error)

	// Run runs a statement of a script. The rest are those that will follow.
	Run(ctx context.Context, statement sqltext.Statement, rest []sqltext.Statement, sink connector.Sink) error
	// Clean reports whether the connection, after a script, is as good as new.
	Clean() bool

	// Alive checks a connection that has been idle for so long.
	Alive(ctx context.Context, idle time.Duration) bool
	// Interrupt asks the server to stop the present statement. With force, it ends the session and
	// makes the running method return. Only this method is called while another runs.
	Interrupt(ctx context.Context, force bool)
	Close()
}

// Cursor reads a query's rows.
type Cursor interface {
	Columns() []types.Column
	// Fill adds rows until the batch is full, or returns io.EOF once the query has ended well.
	// A *connector.ValueError counts its row from the start of the batch.
	Fill(b *types.Batch) error
	// Drain discards whatever is left, so that the connection can go on.
	Drain() error
}

// Target says which connection is wanted. Connections are reused only for an equal Target.
type Target struct {
	Database string
	// Script says that it runs scripts, under the server's own settings rather than the engine's.
	Script bool
	// Label is set only for a server that takes it at login.
	Label connector.Label
}

// ErrServerFull marks a refusal to connect that may pass once one of our connections is free.
var ErrServerFull = errors.New("the server has no free connection")

// Lost describes a broken connection.
func Lost(cause error) *connector.Error {
	return &connector.Error{Cause: connector.ErrConnectionLost, Message: connector.Message{
		Severity: connector.SeverityFatal,
		Text:     fmt.Sprintf("%v, so the statement's outcome is unknown: %v", connector.ErrConnectionLost, cause),
	}}
}

// Changed describes a result column that is not of the type that was planned for.
func Changed(want types.Column, have string) error {
	return fmt.Errorf("%w: column %q is now %s, and cannot be read as %s", connector.ErrChanged, want.Name, have, want.Type)
}

// CheckWidth refuses a result with more or fewer columns than were planned for.
func CheckWidth(want []types.Column, have int) error {
	if have != len(want) {
		return fmt.Errorf("%w: it gives %d columns, not %d", connector.ErrChanged, have, len(want))
	}
	return nil
}

// CheckColumns refuses a result that cannot be read as the columns that were planned for.
func CheckColumns(want []types.Column, have []connector.Column) error {
	if err := CheckWidth(want, len(have)); err != nil {
		return err
	}
	for i, c := range have {
		if !Readable(c.Type.Kind, want[i].Type.Kind) {
			return Changed(want[i], c.Type.String())
		}
	}
	return nil
}
