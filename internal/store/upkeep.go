package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// SaveAs writes a consistent copy of the store to a file. atOnce, if not nil, runs
// while nothing can commit, so that what it begins to read is of the same instant.
func (db *DB) SaveAs(path string, atOnce func(*Tx) error) error {
	view, err := db.beginView(atOnce)
	if err != nil {
		return err
	}
	defer func() { _ = view.Rollback() }()
	return replaceFile(path, func(draft *os.File) error {
		_, err := view.WriteTo(draft)
		return err
	})
}

func (db *DB) beginView(atOnce func(*Tx) error) (*bolt.Tx, error) {
	still, err := db.bolt.Begin(true)
	if err != nil {
		return nil, err
	}
	defer func() { _ = still.Rollback() }()
	view, err := db.bolt.Begin(false)
	if err != nil || atOnce == nil {
		return view, err
	}
	if err := (&Tx{db: db, bolt: view}).run(atOnce); err != nil {
		return nil, errors.Join(err, view.Rollback())
	}
	return view, nil
}

// ReplaceFile replaces a file with one that only its owner can read. A crash or
// a failure leaves the old content or the new, whole.
func ReplaceFile(path string, write func(io.Writer) error) error {
	return replaceFile(path, func(draft *os.File) error { return write(draft) })
}

func replaceFile(path string, write func(*os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err = KeepPrivate(draft.Name()); err == nil {
		err = write(draft)
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// A Usage says how many bytes the store's file has, and how many of them hold records.
type Usage struct{ File, Records int64 }

// Inspect has look read the store at path, which no daemon may have open, without creating or upgrading it.
func Inspect(path string, migrations []Migration, look func(*DB) error) error {
	db, err := open(path)
	if err != nil {
		return err
	}
	if err = db.View(func(tx *Tx) error { return checkFormat(formatVersion.Get(tx), len(migrations)+1) }); err == nil {
		err = look(db)
	}
	return errors.Join(err, db.Close())
}

// Check is DB.Check for the store at path.
func Check(path string) (Usage, error) {
	db, err := open(path)
	if err != nil {
		return Usage{}, err
	}
	usage, err := db.Check()
	return usage, errors.Join(err, db.Close())
}

// Check reads every record, and reports the first that is damaged.
func (db *DB) Check() (Usage, error) {
	var usage Usage
	err := db.View(func(tx *Tx) error {
		usage.File = tx.bolt.Size()
		return tx.bolt.ForEach(func(name []byte, table *bolt.Bucket) error {
			return table.ForEach(func(key, value []byte) error {
				const perRecord = 16
				if usage.Records += int64(perRecord + len(key) + len(value)); len(value) > 0 && !isIntact(value) {
					return fmt.Errorf("a record in the table %q fails its checksum", name)
				}
				return nil
			})
		})
	})
	if err != nil {
		return usage, damaged(db.bolt.Path(), err)
	}
	return usage, nil
}

// InUse reports whether a process has the store at path open.
func InUse(path string) bool {
	b, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true, Timeout: time.Millisecond})
	if err == nil {
		_ = b.Close()
	}
	return errors.Is(err, bolterrors.ErrTimeout)
}

// Shrink rewrites the store at path without its free pages. No daemon may have it open.
func Shrink(path string) error {
	db, err := open(path)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Check(); err != nil {
		return err
	}
	return replaceFile(path, func(draft *os.File) error {
		packed, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{NoSync: true})
		if err != nil {
			return err
		}
		err = errors.Join(bolt.Compact(packed, db.bolt, 32<<20), packed.Close(), OwnLike(draft.Name(), path))
		if runtime.GOOS == "windows" {
			// An open file cannot be replaced there. Elsewhere the lock must last until it has been.
			err = errors.Join(err, db.Close())
		}
		return err
	})
}
