package storetest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/executive-sql/executive/internal/store"
)

// Digest returns a text that is the same for stores with the same tables, counters and records.
func Digest(t testing.TB, db *store.DB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "digested.db")
	if err := os.WriteFile(path, Save(t, db), 0o600); err != nil {
		t.Fatal(err)
	}
	b, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	sum := sha256.New()
	err = b.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, table *bolt.Bucket) error {
			fmt.Fprintf(sum, "%s %d\n", name, table.Sequence())
			return table.ForEach(func(key, value []byte) error {
				_, err := fmt.Fprintf(sum, "%x %x\n", key, value)
				return err
			})
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
