// Package storetest opens real stores for tests.
package storetest

import (
	"bytes"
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

// Save returns what db has committed, as a restart after a power failure would find it.
func Save(t testing.TB, db *store.DB) []byte {
	t.Helper()
	var saved bytes.Buffer
	if err := db.Snapshot(&saved); err != nil {
		t.Fatal(err)
	}
	return saved.Bytes()
}

// Load returns a store that holds what Save returned.
func Load(t testing.TB, saved []byte) *store.DB {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.db")
	if err := os.WriteFile(path, saved, 0o600); err != nil {
		t.Fatal(err)
	}
	return open(t, path)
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
