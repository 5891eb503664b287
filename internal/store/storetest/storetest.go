// Package storetest opens real stores for tests.
package storetest

import (
	"path/filepath"
	"testing"

	"github.com/executive-sql/executive/internal/store"
)

// Open returns an empty store that is closed and removed when the test ends.
func Open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(filepath.Join(t.TempDir(), "test.db"))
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
