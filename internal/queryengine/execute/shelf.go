package execute

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/executive-sql/executive/internal/queryengine/local"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// shelf holds the tables that sessions share: lasting ones, and those whose names start with ##.
type shelf struct {
	executor *local.Executor
	file     string
	// turn is full while a transaction may write to them.
	turn   chan struct{}
	epochs atomic.Int64

	mu     sync.Mutex
	tables map[string]*table
	// readers counts the statements that use each storage, and retired holds that which the last of them must drop.
	readers map[string]int
	retired map[string]bool
}

// catalog is the stored table that lists the others.
const catalog = local.Stored + ".definitions"

var textType = types.Of(types.NVarChar)

func newShelf(executor *local.Executor, file string) *shelf {
	return &shelf{executor: executor, file: file, turn: make(chan struct{}, 1), readers: map[string]int{}, retired: map[string]bool{}}
}

func (sh *shelf) await(ctx context.Context) error {
	select {
	case sh.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (sh *shelf) yield() { <-sh.turn }

// pin keeps the rows of a table until unpin, unless it has left the shelf already.
func (sh *shelf) pin(t *table) bool {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.tables[t.key()] != t {
		return false
	}
	sh.readers[t.Storage]++
	return true
}

// unpin reports whether the storage is now the caller's to drop.
func (sh *shelf) unpin(storage string) bool {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.readers[storage]--; sh.readers[storage] > 0 {
		return false
	}
	defer delete(sh.retired, storage)
	delete(sh.readers, storage)
	return sh.retired[storage]
}

// all returns the tables, in a map that is never changed.
func (sh *shelf) all(ctx context.Context) (map[string]*table, error) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.tables != nil {
		return sh.tables, nil
	}
	tables := map[string]*table{}
	if _, err := os.Stat(sh.file); sh.file != "" && !errors.Is(err, fs.ErrNotExist) {
		if err := sh.transact(ctx, func(conn *local.Conn) error { return load(ctx, conn, tables) }); err != nil {
			return nil, err
		}
	}
	sh.tables = tables
	return tables, nil
}

func (sh *shelf) transact(ctx context.Context, work func(*local.Conn) error) error {
	conn, err := sh.executor.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Transact(ctx, func() error { return work(conn) })
}

func (sh *shelf) exec(ctx context.Context, sql string) error {
	return sh.transact(ctx, func(conn *local.Conn) error { return conn.Exec(ctx, nil, sql) })
}

func makeCatalog(ctx context.Context, conn *local.Conn) error {
	return conn.Exec(ctx, nil, "CREATE TABLE IF NOT EXISTS "+catalog+" (name VARCHAR, definition VARCHAR)")
}

// load reads the definitions, and drops the tables of transactions that a crash cut off.
func load(ctx context.Context, conn *local.Conn, tables map[string]*table) error {
	if err := makeCatalog(ctx, conn); err != nil {
		return err
	}
	definitions, err := texts(ctx, conn, "SELECT definition FROM "+catalog)
	if err != nil {
		return err
	}
	strays, err := texts(ctx, conn, "SELECT database_name || '.' || table_name FROM duckdb_tables() WHERE database_name = '"+local.Stored+"' AND table_name LIKE 't%'")
	if err != nil {
		return err
	}
	for _, text := range definitions {
		t, err := open(ctx, conn, text)
		if err != nil {
			return fmt.Errorf("read the local tables: %w", err)
		}
		tables[t.key()] = t
		strays = slices.DeleteFunc(strays, func(storage string) bool { return storage == t.Storage })
	}
	for _, storage := range strays {
		err = errors.Join(err, conn.Exec(ctx, nil, "DROP TABLE "+storage))
	}
	return err
}

func open(ctx context.Context, conn *local.Conn, text string) (*table, error) {
	var d definition
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		return nil, err
	}
	c := &counters{}
	c.numbered.Store(d.Numbered)
	number := types.Column{Type: types.Of(types.BigInt)}
	err := conn.Query(ctx, nil, "SELECT count(*), max(id) FROM "+d.Storage, []types.Column{number, number}, func(batch *types.Batch) error {
		c.rows.Store(batch.Vectors[0].Ints[0])
		c.lastRow.Store(batch.Vectors[1].Ints[0])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return newTable(d, c)
}

func texts(ctx context.Context, conn *local.Conn, sql string) (all []string, err error) {
	err = conn.Query(ctx, nil, sql, []types.Column{{Type: textType}}, func(batch *types.Batch) error {
		for i := range batch.Rows {
			all = append(all, string(batch.Vectors[0].Bytes(i)))
		}
		return nil
	})
	return all, err
}

// record stores the definition of a lasting table, or with nil removes it.
func record(ctx context.Context, conn *local.Conn, key string, t *table) error {
	callbacks := &local.Statement{}
	defer callbacks.Close()
	name := callbacks.Literal(types.NewText(key), textType)
	if err := conn.Exec(ctx, callbacks, "DELETE FROM "+catalog+" WHERE name = "+name); err != nil || t == nil {
		return err
	}
	d := t.definition
	d.Numbered = t.counters.numbered.Load()
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return conn.Exec(ctx, callbacks, "INSERT INTO "+catalog+" SELECT "+name+", "+callbacks.Literal(types.NewText(string(text)), textType))
}

// publish puts a transaction's tables on the shelf, all or none. The session takes over the storage of those that they replace.
func (s *Session) publish(ctx context.Context, changes map[string]*table) error {
	if len(changes) == 0 {
		return nil
	}
	sh := s.engine.shelf
	before, err := sh.all(ctx)
	if err != nil {
		return err
	}
	err = sh.transact(ctx, func(conn *local.Conn) (err error) {
		for key, t := range changes {
			if old := before[key]; err == nil && (t != nil && t.lasting() || old != nil && old.lasting()) {
				err = errors.Join(makeCatalog(ctx, conn), record(ctx, conn, key, t))
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	sh.mu.Lock()
	defer sh.mu.Unlock()
	after := maps.Clone(before)
	for key, t := range changes {
		if old := before[key]; old != nil && sh.readers[old.Storage] > 0 {
			sh.retired[old.Storage] = true
		} else if old != nil {
			s.own(old.Storage)
		}
		if delete(after, key); t != nil {
			after[key] = t
			delete(s.made, t.Storage)
		}
	}
	sh.tables = after
	return nil
}
