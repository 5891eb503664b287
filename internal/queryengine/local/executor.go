// Package local runs generated SQL on embedded DuckDB.
//
// It is the only importer of DuckDB. It uses the C API rather than the
// database/sql driver, which neither streams results nor exposes whole vectors.
// DuckDB sees no name or text that a user wrote: rows, text constants and
// T-SQL's functions reach it through callbacks that a Statement numbers.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// The databases that hold tables. Scratch lives in memory, and spills.
const (
	Stored  = "stored"
	Scratch = "memory"
)

// Options configure an Executor.
type Options struct {
	// File holds the Stored database. Without one, that is in memory too.
	File string
	// SpillDir is where a folder is made for rows beyond the budget; empty means the system's temporary folder.
	SpillDir string
	// MemoryLimit is the budget in bytes.
	MemoryLimit int64
}

// Executor is one embedded database, opened on first use. It is safe for concurrent use.
type Executor struct {
	options Options
	running sync.WaitGroup

	mu        sync.Mutex
	db        *duckdb.Database
	spill     string
	idle      []duckdb.Connection
	functions map[string]bool
	closed    bool
}

const maxIdle = 8

// New returns an executor that has opened nothing yet.
func New(options Options) *Executor {
	return &Executor{options: options, functions: map[string]bool{}}
}

// Close waits for connections in use, and closes the database.
func (x *Executor) Close() error {
	x.mu.Lock()
	x.closed = true
	x.mu.Unlock()
	x.running.Wait()

	x.mu.Lock()
	defer x.mu.Unlock()
	return x.shut()
}

func (x *Executor) shut() error {
	if x.db == nil {
		return nil
	}
	for i := range x.idle {
		duckdb.Disconnect(&x.idle[i])
	}
	duckdb.Close(x.db)
	x.db, x.idle = nil, nil
	clear(x.functions)
	return os.RemoveAll(x.spill)
}

// Connect returns a connection, which the caller must close.
func (x *Executor) Connect() (*Conn, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return nil, errors.New("the query engine is closed")
	}
	if x.db == nil {
		if err := x.open(); err != nil {
			return nil, fmt.Errorf("open the local database: %w", errors.Join(err, x.shut()))
		}
	}
	c := &Conn{executor: x}
	if n := len(x.idle); n > 0 {
		c.conn, x.idle = x.idle[n-1], x.idle[:n-1]
	} else if duckdb.Connect(*x.db, &c.conn) == duckdb.StateError {
		return nil, errors.New("cannot connect to the local database")
	}
	x.running.Add(1)
	return c, nil
}

func (x *Executor) release(conn duckdb.Connection) {
	defer x.running.Done()
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.idle) < maxIdle {
		x.idle = append(x.idle, conn)
		return
	}
	duckdb.Disconnect(&conn)
}

func (x *Executor) open() error {
	// DuckDB makes the folder only when it spills, so a killed process seldom leaves one.
	spill, err := os.MkdirTemp(x.options.SpillDir, "executive-spill-")
	if err != nil {
		return err
	}
	if err := os.Remove(spill); err != nil {
		return err
	}
	db, err := openDatabase(map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"default_null_order":           "nulls_first_on_asc_last_on_desc",
		"memory_limit":                 strconv.FormatInt(x.options.MemoryLimit, 10) + "B",
		"temp_directory":               spill,
	})
	if err != nil {
		return err
	}
	x.db, x.spill = db, spill

	c := &Conn{executor: x}
	if duckdb.Connect(*db, &c.conn) == duckdb.StateError {
		return errors.New("cannot connect")
	}
	x.idle = append(x.idle, c.conn)
	file := ":memory:"
	if x.options.File != "" {
		if file, err = filepath.Abs(x.options.File); err != nil {
			return err
		}
	}
	for _, sql := range []string{
		"ATTACH '" + strings.ReplaceAll(file, "'", "''") + "' AS " + Stored + " (TYPE duckdb)",
		"SET GLOBAL integer_division = true",
		"SET GLOBAL ieee_floating_point_ops = false",
		// These take two sources for one, or one for two.
		"SET GLOBAL disabled_optimizers = 'common_subplan,aggregate_reuse,window_self_join'",
		"SET GLOBAL enable_external_access = false",
		"SET GLOBAL lock_configuration = true",
	} {
		if err := c.Exec(context.Background(), nil, sql); err != nil {
			return err
		}
	}
	// Connections read these settings as they are made.
	duckdb.Disconnect(&x.idle[0])
	if duckdb.Connect(*db, &x.idle[0]) == duckdb.StateError {
		return errors.New("cannot connect")
	}
	return errors.Join(registerSource(x.idle[0]), x.teach(usualFunctions()))
}

func openDatabase(settings map[string]string) (*duckdb.Database, error) {
	var config duckdb.Config
	if duckdb.CreateConfig(&config) == duckdb.StateError {
		return nil, errors.New("cannot make a configuration")
	}
	defer duckdb.DestroyConfig(&config)
	for name, value := range settings {
		if duckdb.SetConfig(config, name, value) == duckdb.StateError {
			return nil, fmt.Errorf("cannot set %s to %q", name, value)
		}
	}
	var db duckdb.Database
	var message string
	if duckdb.OpenExt("", &db, config, &message) == duckdb.StateError {
		return nil, errors.New(message)
	}
	return &db, nil
}
