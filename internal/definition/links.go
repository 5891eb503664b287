package definition

import (
	"fmt"
	"iter"
	"slices"

	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
)

// What each definition holds on to: its secrets, by their place in it, and the others that it refers to.
var (
	secretsOf    = store.NewTable[map[string]heldSecret]("definition-secrets")
	referencesOf = store.NewTable[[]reference]("definition-references")
	// usedBy is keyed by the definition that is referred to, then the one that refers.
	usedBy = store.NewTable[reference]("definition-users")
)

func relink(tx *store.Tx, from reference, references []reference, secrets map[string]heldSecret) {
	key := from.key()
	if old, _ := secretsOf.Get(tx, key); len(secrets) == 0 {
		secretsOf.Delete(tx, key)
	} else if !sameJSON(old, secrets) {
		secretsOf.Put(tx, key, secrets)
	}

	old, _ := referencesOf.Get(tx, key)
	if slices.Equal(old, references) {
		return
	}
	for _, to := range old {
		usedBy.Delete(tx, append(to.key(), key...))
	}
	for _, to := range references {
		usedBy.Put(tx, append(to.key(), key...), from)
	}
	if len(references) == 0 {
		referencesOf.Delete(tx, key)
	} else {
		referencesOf.Put(tx, key, references)
	}
}

// UnreadableSecrets says why each secret that cannot be read now cannot, and whose it is.
func (c *Catalog) UnreadableSecrets() (unreadable []error, _ error) {
	type owned struct {
		reference
		secret.Value
	}
	all, err := store.Read(c.db, func(tx *store.Tx) (all []owned, _ error) {
		for key, held := range secretsOf.Scan(tx, store.Range{}) {
			noun := key.FirstText()
			for _, h := range held {
				all = append(all, owned{reference{noun, key[len(noun)+1:].FirstText()}, h.Value})
			}
		}
		return all, nil
	})
	for _, s := range all {
		if _, err := c.keeper.Reveal(s.Value); err != nil && len(unreadable) < maxProblems {
			unreadable = append(unreadable, fmt.Errorf("%s: %w", s.reference, err))
		}
	}
	return unreadable, err
}

// Users yields the noun and name of each definition that refers to the named one.
func Users(tx *store.Tx, noun, name string) iter.Seq2[string, string] {
	return func(yield func(noun, name string) bool) {
		for _, user := range usedBy.Scan(tx, store.Range{Prefix: reference{noun, name}.key()}) {
			if !yield(user.Noun, user.Name) {
				return
			}
		}
	}
}
