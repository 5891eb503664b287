package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/store"
)

var papers = store.NewTable[string]("papers")

func withPapers(t *testing.T, kept int) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "store.db")
	db, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(db.Update(t.Context(), func(tx *store.Tx) error {
		for range 2000 {
			papers.Put(tx, store.ID(papers.NextID(tx)), strings.Repeat("paper ", 200))
		}
		return nil
	}), db.Update(t.Context(), func(tx *store.Tx) error {
		for key := range papers.Keys(tx, store.Range{After: store.ID(uint64(kept))}) {
			papers.Delete(tx, key)
		}
		return nil
	}), db.Close())
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func wantPapers(t *testing.T, path string, want int, migrations ...store.Migration) {
	t.Helper()
	db, err := store.Open(path, migrations...)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if !store.InUse(path) {
		t.Error("an open store is not in use")
	}
	_ = db.View(func(tx *store.Tx) error {
		if n, last := papers.Count(tx, nil), papers.LastID(tx); n != want || last != 2000 {
			t.Errorf("%s has %d papers, and its counter is at %d", path, n, last)
		}
		return nil
	})
}

func TestShrinkingKeepsRecordsAndCounters(t *testing.T) {
	path := withPapers(t, 10)
	if err := store.Shrink(path); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Size() > 256<<10 {
		t.Errorf("it has %d bytes: %v", info.Size(), err)
	}
	wantPapers(t, path, 10)
}

func TestMigrationLeavesACopyForTheEarlierRelease(t *testing.T) {
	path := withPapers(t, 10)
	wantPapers(t, path, 9, func(tx *store.Tx) error {
		papers.Delete(tx, store.ID(1))
		return nil
	})
	wantPapers(t, path+".format-1", 10)
}

func TestDamageAnywhereIsFoundAndNotCompactedAway(t *testing.T) {
	path := withPapers(t, 2000)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	content[bytes.LastIndex(content, []byte("paper paper"))] ^= 1
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	_, checked := store.Check(path)
	for _, err := range []error{checked, store.Shrink(path)} {
		if err == nil || !strings.Contains(err.Error(), `the table "papers"`) {
			t.Errorf("got %v", err)
		}
	}
}
