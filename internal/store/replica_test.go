package store_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/store/storetest"
)

var (
	copiedLog   = store.NewLog[string]("copied-log")
	copiedIndex = store.NewTable[struct{}]("copied-index")
)

// leading returns a leader's handle on db that appends its entries to log.
func leading(db *store.DB, log *[][]byte) *store.DB {
	return db.Lead(func(entry []byte, commit func() error) error {
		*log = append(*log, entry)
		return commit()
	})
}

func TestCopyThatFollowsEndsEqualHoweverEntriesAreRepeated(t *testing.T) {
	var log [][]byte
	original, follower := storetest.Open(t), storetest.Open(t)
	leader := leading(original, &log)
	defer leader.Close()
	rapid.Check(t, func(r *rapid.T) {
		steps, known := rapid.SliceOf(rapid.IntRange(0, 29)).Draw(r, "steps"), len(log)
		_ = leader.Update(t.Context(), func(tx *store.Tx) error {
			for _, step := range steps {
				switch key := store.ID(uint64(step % 5)); step / 5 {
				case 0:
					copiedLog.Put(tx, store.ID(copiedLog.NextID(tx)), strings.Repeat("x", step*50))
				case 1, 2:
					copiedIndex.Add(tx, key)
				case 3, 4:
					copiedIndex.Delete(tx, key)
				default:
					if step == 29 {
						return errors.New("refused")
					}
				}
			}
			return nil
		})
		if err := follower.Follow(log[rapid.IntRange(0, known).Draw(r, "from"):]...); err != nil {
			r.Fatal(err)
		}
	})
	if storetest.Digest(t, original) != storetest.Digest(t, follower) {
		t.Error("the copies differ")
	}
}

func TestCopyTakesNoEntryThatWasMadeFromAnotherState(t *testing.T) {
	var log, stale [][]byte
	put := func(db *store.DB, text string) error {
		return db.Update(t.Context(), func(tx *store.Tx) error { copiedLog.Put(tx, store.ID(1), text); return nil })
	}
	original, follower := storetest.Open(t), storetest.Open(t)
	leader, deposed := leading(original, &log), leading(storetest.Open(t), &stale)
	if err := errors.Join(put(leader, "one"), put(leader, "two"), put(deposed, "stale"), leader.Close(), deposed.Close()); err != nil {
		t.Fatal(err)
	}
	if err := put(leader, "late"); !errors.Is(err, store.ErrNotLeading) {
		t.Errorf("a closed handle answered %v", err)
	}
	damaged := append([]byte{}, log[0]...)
	damaged[3] ^= 1
	for name, entry := range map[string][]byte{"beyond a gap": log[1], "damaged": damaged, "empty": nil} {
		if follower.Follow(entry) == nil {
			t.Errorf("an entry that is %s was taken", name)
		}
	}
	if err := follower.Follow(log[0], log[1], stale[0]); err != nil || storetest.Digest(t, original) != storetest.Digest(t, follower) {
		t.Errorf("the copies differ (%v)", err)
	}
}

func TestUpdateThatTheLogRefusesLeavesNothing(t *testing.T) {
	db, refusal := storetest.Open(t), errors.New("no majority")
	before := storetest.Digest(t, db)
	leader := db.Lead(func([]byte, func() error) error { return refusal })
	defer leader.Close()
	err := leader.Update(t.Context(), func(tx *store.Tx) error {
		copiedIndex.Add(tx, store.ID(1))
		tx.AfterCommit(func() { t.Error("its effect took place") })
		return nil
	})
	if !errors.Is(err, refusal) || storetest.Digest(t, db) != before {
		t.Errorf("got %v, or the store changed", err)
	}
}
