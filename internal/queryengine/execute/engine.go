// Package execute runs single T-SQL statements over linked servers and local tables.
package execute

import (
	"context"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Options configure an Engine.
type Options struct {
	// File holds the local tables. Without one they last as long as the Engine.
	File string
	// SpillDir takes rows beyond the memory budget. Empty means the system's temporary folder.
	SpillDir string
	// MemoryLimit is the budget in bytes for joins, sorts and temporary tables. Zero means 1 GiB.
	MemoryLimit int64
}

// Engine is what sessions share. It is safe for concurrent use, and opens nothing until it must.
type Engine struct{}

// New returns an engine.
func New(Options) *Engine { return &Engine{} }

// Close waits for running statements, and closes the local database.
func (e *Engine) Close() error { return nil }

// Forget drops what is remembered of servers' tables. Call it after running DDL on a server.
func (e *Engine) Forget() {}

// NewSession returns a session, which is cheap. It must be closed.
func (e *Engine) NewSession(env Environment) *Session { return &Session{} }

// Session holds temporary tables and a transaction. It is for one goroutine. Its errors
// are *types.Error with a line and a column, or the context's.
type Session struct{}

func unsupported() error { return types.Errorf(40517, "This statement is not supported yet.") }

// Close rolls back an open transaction, and drops the temporary tables.
func (s *Session) Close() error { return nil }

// Eval returns the value of an expression, and its type.
func (s *Session) Eval(ctx context.Context, e tsql.Expr) (types.Value, types.Type, error) {
	return types.Value{}, types.Type{}, unsupported()
}

// Test reports whether a condition is true, rather than false or unknown.
func (s *Session) Test(ctx context.Context, condition tsql.Expr) (bool, error) {
	return false, unsupported()
}

// Run runs a *tsql.Query (with INTO or assignments too), Insert, Update, Delete, Merge, Truncate,
// CreateTable, DeclareTable, AlterTable, CreateIndex, or a Drop of tables or an index. It returns
// the number of rows returned, assigned from or changed. A statement that fails changes nothing.
func (s *Session) Run(ctx context.Context, statement tsql.Statement, sink Sink) (int64, error) {
	return 0, unsupported()
}

// InsertFrom runs INSERT … EXEC. Produce sends any number of results to its sink, and may use the session.
func (s *Session) InsertFrom(ctx context.Context, insert *tsql.Insert, produce func(Sink) error) (int64, error) {
	return 0, unsupported()
}

// Explain describes how a statement would run, with the SQL sent to each server.
// With analyze it runs a query, and adds rows and times.
func (s *Session) Explain(ctx context.Context, statement tsql.Statement, analyze bool) (string, error) {
	return "", unsupported()
}

// Enter starts the scope of a procedure or of dynamic SQL. Outer temporary tables stay visible
// and outer table variables do not. Leave drops those of both kinds that the scope made.
func (s *Session) Enter() (leave func()) { return func() {} }

// EndBatch drops the table variables of the present scope.
func (s *Session) EndBatch() {}

// HasTable reports whether a local or temporary table exists.
func (s *Session) HasTable(ctx context.Context, name tsql.Name) (bool, error) { return false, nil }

// Tables lists the lasting local tables.
func (s *Session) Tables(ctx context.Context) ([]LocalTable, error) { return nil, nil }

// LocalTable describes a local table.
type LocalTable struct {
	Name    tsql.Name
	Columns []types.Column
}

// Identity returns the last identity value made in the session (@@IDENTITY) and in the
// present scope (SCOPE_IDENTITY), each a decimal(38,0) or NULL.
func (s *Session) Identity() (session, scope types.Value) { return }

// Begin starts a transaction. The caller counts nested ones, and calls this for the outermost only.
func (s *Session) Begin() {}

// Commit commits the transaction, which has ended even if that fails.
func (s *Session) Commit(ctx context.Context) error { return nil }

// Rollback undoes the transaction, if there is one. Table variables keep their rows.
func (s *Session) Rollback(ctx context.Context) error { return nil }

// Save sets a savepoint.
func (s *Session) Save(ctx context.Context, name string) error { return unsupported() }

// RollbackTo returns to the latest savepoint of that name, and reports whether there is one.
func (s *Session) RollbackTo(ctx context.Context, name string) (bool, error) { return false, nil }

// Enlist runs work, such as that of EXEC … AT, as a write to a server's default database within
// the open transaction. If work fails, what it did is undone and the transaction goes on.
func (s *Session) Enlist(ctx context.Context, server Server, work func(connector.Tx) error) error {
	return unsupported()
}
