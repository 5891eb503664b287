package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrLocked means that another process has the store open.
var ErrLocked = errors.New("the store is in use")

// ErrNewer means that the store's format is of a later release.
var ErrNewer = errors.New("run a newer release")

// A Migration takes the store from one format version to the next.
type Migration func(*Tx) error

var formatVersion = NewValue[int]("format")

// Open opens the store at path, creating it if there is none. Its format
// version is one more than the number of migrations: an older store is copied, and then
// brought up to it in one transaction, and a newer or damaged one is refused.
func Open(path string, migrations ...Migration) (*DB, error) {
	if err := createIfMissing(path, len(migrations)+1); err != nil {
		return nil, fmt.Errorf("create the store %s: %w", path, err)
	}
	db, err := open(path)
	if err != nil {
		return nil, err
	}
	if err := db.Migrate(migrations...); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), db.Close())
	}
	return db, nil
}

// Migrate brings the store up to the format that the migrations end in.
func (db *DB) Migrate(migrations ...Migration) error {
	current := len(migrations) + 1
	if err := db.copyIfOlder(db.bolt.Path(), current); err != nil {
		return fmt.Errorf("copy it before upgrading it: %w", err)
	}
	return db.Update(context.Background(), func(tx *Tx) error {
		found := formatVersion.Get(tx)
		if err := checkFormat(found, current); err != nil || found == current {
			return err
		}
		for _, migrate := range migrations[found-1:] {
			if err := migrate(tx); err != nil {
				return fmt.Errorf("upgrade from format %d: %w", found, err)
			}
		}
		formatVersion.Put(tx, current)
		return nil
	})
}

func checkFormat(found, current int) error {
	switch {
	case found < 1:
		return errors.New("it is not an Executive store")
	case found > current:
		return fmt.Errorf("it has format %d and this release reads up to %d; %w", found, current, ErrNewer)
	}
	return nil
}

// copyIfOlder leaves a copy that the earlier release can still open.
func (db *DB) copyIfOlder(path string, current int) error {
	found, err := Read(db, func(tx *Tx) (int, error) { return formatVersion.Get(tx), nil })
	if err != nil || found < 1 || found >= current {
		return nil // Open says what is wrong
	}
	return db.SaveAs(fmt.Sprintf("%s.format-%d", path, found), nil)
}

// createIfMissing builds the store under another name first, so that a file at
// path is never one that a crash left half made.
func createIfMissing(path string, version int) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := fmt.Sprintf("%s.%d.new", path, os.Getpid())
	defer os.Remove(draft)
	b, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	err = b.Update(func(b *bolt.Tx) error {
		return (&Tx{db: new(DB), bolt: b}).run(func(tx *Tx) error {
			formatVersion.Put(tx, version)
			return nil
		})
	})
	if err := errors.Join(err, b.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace what a second daemon has just made.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func damaged(path string, why any) error {
	return fmt.Errorf(`the store %s is damaged (%v); restore the data folder from a backup, with "executive restore"`, path, why)
}

func open(path string) (db *DB, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return nil, damaged(path, "the file is empty")
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if why := recover(); why != nil {
			db, err = nil, damaged(path, why)
		}
	}()

	options := &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType, NoStatistics: true}
	if runtime.GOOS != "windows" {
		// Growing the map waits for every reader. On Windows this would size the file.
		options.InitialMmapSize = 1 << 30
	}
	b, err := bolt.Open(path, 0o600, options)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil:
		return nil, damaged(path, err)
	}
	err = b.View(func(tx *bolt.Tx) error {
		now, err := os.Stat(path)
		if err == nil && !os.SameFile(info, now) {
			return ErrLocked // it was replaced by whoever had the lock
		}
		if err != nil || now.Size() < tx.Size() {
			return damaged(path, "the file is cut short")
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return start(b, nil), nil
}

func start(b *bolt.DB, log Log) *DB {
	db := &DB{
		bolt:     b,
		log:      log,
		updates:  make(chan *update),
		closing:  make(chan struct{}),
		stopped:  make(chan struct{}),
		derived:  map[string]map[any]any{},
		watchers: map[*watcher]struct{}{},
	}
	go db.write()
	return db
}
