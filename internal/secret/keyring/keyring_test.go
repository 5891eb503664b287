package keyring

import (
	"os"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T) (*Service, []byte) {
	dir := datadir.Dir(t.TempDir())
	db := must(store.Open(dir.Store()))
	t.Cleanup(func() { _ = db.Close() })
	return must(Open(t.Context(), db, dir)), must(os.ReadFile(dir.Key()))
}

func (s *Service) restartWith(t *testing.T, fileKey []byte) (*Service, error) {
	if err := os.WriteFile(s.dir.Key(), fileKey, 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(t.Context(), s.db, s.dir)
}

func TestRotationCutOffAtAnyPointLosesNoSecret(t *testing.T) {
	for name, progress := range map[string]func(*Service, opened) error{
		"ring stored":       func(s *Service, o opened) error { return s.put(t.Context(), secret.NewKey(), o.keys, o.name) },
		"key file replaced": func(s *Service, o opened) error { return s.replace(t.Context(), o.keys, o.name) },
		"finished":          func(s *Service, _ opened) error { return s.Rotate(t.Context(), auth.System) },
	} {
		t.Run(name, func(t *testing.T) {
			s, firstKey := start(t)
			before := s.Keeper.Seal("before")
			must(0, progress(s, must(s.load())))
			during := s.Keeper.Seal("during")

			s = must(Open(t.Context(), s.db, s.dir))
			must(0, s.Rotate(t.Context(), auth.System))
			s = must(Open(t.Context(), s.db, s.dir))
			if !s.Keeper.Holds(before, "before") || !s.Keeper.Holds(during, "during") {
				t.Error("a secret was lost")
			}
			if n := must(store.Read(s.db, func(tx *store.Tx) (int, error) { return rings.Count(tx, nil), nil })); n != 1 {
				t.Errorf("%d rings are left", n)
			}
			if _, err := s.restartWith(t, firstKey); err == nil || !strings.Contains(err.Error(), "not the key of this store") {
				t.Errorf("with the old key: %v", err)
			}
		})
	}
}

func TestKeysFromBeforeARotationOpenNoLaterSecret(t *testing.T) {
	s, _ := start(t)
	leaked := must(Open(t.Context(), s.db, s.dir))
	must(0, s.Rotate(t.Context(), auth.System))
	if leaked.Keeper.Holds(s.Keeper.Seal("later"), "later") {
		t.Error("the old keys opened it")
	}
}

func TestLostKeyIsRefusedAndWorksAgainWhenFound(t *testing.T) {
	s, key := start(t)
	sealed := s.Keeper.Seal("text")
	must(0, os.Remove(s.dir.Key()))
	if _, err := Open(t.Context(), s.db, s.dir); err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("with no key: %v", err)
	}
	if must(s.restartWith(t, nil)).Keeper.Holds(sealed, "text") {
		t.Error("it opened without the key")
	}
	if !must(s.restartWith(t, key)).Keeper.Holds(sealed, "text") {
		t.Error("the key that was found does not open it")
	}
}
