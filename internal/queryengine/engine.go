// Package queryengine runs T-SQL scripts: batches, variables, control flow,
// errors, transactions and procedures. It hands each statement that reads or
// writes rows to package execute, and reaches everything else through a Host.
package queryengine

import (
	"cmp"
	"context"
	"os"
	"sync/atomic"

	"github.com/executive-sql/executive/internal/queryengine/execute"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

// Engine holds what sessions share: the local tables, and what is known of
// servers' tables. It is safe for concurrent use, and opens nothing until it must.
type Engine struct {
	options   Options
	data      *execute.Engine
	scripts   cache[scriptKey, []*program]
	views     cache[Object, *tsql.CreateView]
	functions cache[Object, function]
	sessions  atomic.Int64
}

// Options configure an Engine.
type Options struct {
	// File holds the local tables. Without one they last as long as the Engine.
	File string
	// SpillDir takes rows beyond the memory budget. Empty means the system's temporary folder.
	SpillDir string
	// MemoryLimit is the budget in bytes for joins, sorts and temporary tables. Zero means 1 GiB.
	MemoryLimit int64
	// NoLastingTables, if not empty, is the error for making a table that would outlast its session.
	NoLastingTables string
	// ServerName is the value of @@SERVERNAME. Empty means the machine's name.
	ServerName string
	// Version is Executive's, for @@VERSION.
	Version string
	// Lenient reads procedures and dynamic SQL as Session.Rehearse reads a script. It is for an engine that only rehearses.
	Lenient bool
}

// New returns an engine.
func New(options Options) *Engine {
	if options.ServerName == "" {
		machine, _ := os.Hostname()
		options.ServerName = cmp.Or(machine, "executive")
	}
	return &Engine{
		options: options,
		data: execute.New(execute.Options{
			File: options.File, SpillDir: options.SpillDir, MemoryLimit: options.MemoryLimit, NoLastingTables: options.NoLastingTables,
		}),
	}
}

// Close waits for running statements, and closes the local database. Close the sessions first.
func (e *Engine) Close() error { return e.data.Close() }

// LastingTables returns the names of the local tables that outlast sessions.
func (e *Engine) LastingTables(ctx context.Context) ([]string, error) {
	return e.data.LastingTables(ctx)
}

// SaveTables copies the local tables to a new file, as of the instant at which choose calls now. With none, it makes no file.
func (e *Engine) SaveTables(ctx context.Context, path string, choose func(now func() error) error) error {
	return e.data.SaveTables(ctx, path, choose)
}

// Forget drops what is remembered of servers' tables. Call it after running DDL on a server.
func (e *Engine) Forget() { e.data.Forget() }

// Check reports the first fault that would stop a script before any of it runs,
// as a *types.Error with its line and column. It looks up no name and no variable.
func Check(script string) error {
	_, err := compileScript(script, false, false)
	return err
}

// CheckCondition is Check for a lone condition.
func CheckCondition(condition string) error {
	_, err := tsql.ParseCondition(condition)
	return syntaxError(err)
}
