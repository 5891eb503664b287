// Package storetest opens real stores for tests.
package storetest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/executive-sql/executive/internal/store"
)

// Open returns an empty store that is closed and removed when the test ends.
func Open(t testing.TB) *store.DB {
	t.Helper()
	return open(t, filepath.Join(t.TempDir(), "test.db"))
}

// Copy returns a store that holds what db has committed, as a restart after a power failure would find it.
func Copy(t testing.TB, db *store.DB) *store.DB {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "copy.db"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.Snapshot(file), file.Close()); err != nil {
		t.Fatal(err)
	}
	return open(t, file.Name())
}

func open(t testing.TB, path string) *store.DB {
	t.Helper()
	db, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}
