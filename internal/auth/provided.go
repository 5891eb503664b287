package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// A Subject is one person at one issuer. Unlike a name, it is never given to another.
type Subject struct {
	Issuer string `json:"issuer"`
	ID     string `json:"id"`
}

// An Identity is what a provider has vouched for.
type Identity struct {
	Provider string
	Subject  Subject
	Name     string
	Groups   []string
}

// A RoleRule gives the role that a subject's groups earn, which may be none.
type RoleRule func(subject Subject, groups []string) Role

// SignInAs begins a dashboard session for one whom a provider has vouched for, and keeps their user up to date.
// rule is asked in the transaction, so that a change of the provider cannot be missed.
func (s *Service) SignInAs(ctx context.Context, from Origin, id Identity, rule func(*store.Tx) RoleRule) (string, error) {
	var refusal error
	session, err := store.Write(ctx, s.db, func(tx *store.Tx) (string, error) {
		var user storedUser
		if user, refusal = s.admit(tx, from, id, rule(tx)(id.Subject, id.Groups)); refusal != nil {
			// What the provider said still counts: a user who has lost their role loses their sessions and tokens by it.
			s.record(tx, Principal{Via: from}, SignInFailed, UserKind, id.Name, refusal.Error())
			return "", nil
		}
		p := user.principal(from)
		return issue(tx, sessions, p, ProvidedSessionLife), s.signedIn(tx, p)
	})
	if err == nil && refusal != nil {
		err = fault.Forbidden.Errorf("%v", refusal)
	}
	return session, err
}

func (s *Service) admit(tx *store.Tx, from Origin, id Identity, role Role) (user storedUser, err error) {
	if len(id.Groups) > maxGroups {
		return user, fmt.Errorf("the provider named more than %d groups; have it send only those that Executive uses", maxGroups)
	}
	by, groups := Principal{Name: "provider " + id.Provider, Via: from}, slices.Compact(slices.Sorted(slices.Values(id.Groups)))
	for _, other := range users.Scan(tx, store.Range{}) {
		if other.Subject == id.Subject {
			user = other
		}
	}
	switch before := user.describe(); {
	case user.Name != "":
		user.Provider, user.Role, user.Groups = id.Provider, role, groups
		s.saveChanged(tx, by, &user, before)
	case role != "":
		if err := errors.Join(checkName(UserKind, id.Name), checkFree(tx, id.Name, false)); err != nil {
			return user, fmt.Errorf("%q cannot be signed in: the name is not valid, or is another user's or a token's, which an administrator can delete", id.Name)
		}
		user.User = User{Name: id.Name, Role: role, Groups: groups, Provider: id.Provider, CreatedAt: time.Now(), CreatedBy: by.Name}
		user.Subject, user.Epoch = id.Subject, rand.Text()
		user.save(tx)
		s.record(tx, by, "create", UserKind, user.Name, user.describe())
	}
	switch {
	case role == "":
		return user, fmt.Errorf("%q is in no group that has a role here; ask an administrator", id.Name)
	case user.Disabled:
		return user, fmt.Errorf("user %q is disabled", user.Name)
	}
	return user, nil
}

// Reassess gives a provider's users the roles that their groups earn under a new rule.
func (s *Service) Reassess(tx *store.Tx, provider string, rule RoleRule) {
	for _, user := range users.Scan(tx, store.Range{}) {
		if before := user.describe(); user.Provider != "" && SameName(user.Provider, provider) {
			user.Role = rule(user.Subject, user.Groups)
			s.saveChanged(tx, System, &user, before)
		}
	}
}
