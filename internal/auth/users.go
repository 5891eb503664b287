package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// A User is a person who signs in, with a password or through a provider.
type User struct {
	Name string `json:"name"`
	// Role is empty for one whose provider no longer gives them any.
	Role Role `json:"role"`
	// Groups are for grants to name.
	Groups   []string `json:"groups,omitempty"`
	Disabled bool     `json:"disabled"`
	// Provider is where they sign in. Those with a password have none.
	Provider string `json:"provider,omitempty"`

	CreatedAt  time.Time `json:"created_at"`
	CreatedBy  string    `json:"created_by"`
	SignedInAt time.Time `json:"signed_in_at,omitzero"`
}

type storedUser struct {
	User
	Password passwordHash `json:"password,omitzero"`
	// Subject is who they are to their provider, for good.
	Subject Subject `json:"subject,omitzero"`
	// Epoch changes to end their sessions.
	Epoch string `json:"epoch"`
	// Addresses are the latest that they have signed in from.
	Addresses []string `json:"addresses,omitempty"`
}

var users = store.NewTable[storedUser]("users")

const maxGroups = 1000

func (u *User) isActive() bool { return !u.Disabled && u.Role != "" }

func (u *User) describe() string {
	text := "role " + cmp.Or(string(u.Role), "none")
	if len(u.Groups) > 0 {
		text += fmt.Sprintf(", groups %q", u.Groups)
	}
	if u.Disabled {
		text += ", disabled"
	}
	return text
}

func (u *storedUser) principal(from Origin) Principal {
	return Principal{Name: u.Name, Role: u.Role, Via: from, isUser: true, proof: credential{User: u.Name, Epoch: u.Epoch}}
}

func (u *storedUser) save(tx *store.Tx) { users.Put(tx, store.Name(u.Name), *u) }

func findUser(tx *store.Tx, name string) (storedUser, error) {
	user, ok := users.Get(tx, store.Name(name))
	if !ok {
		return user, fault.NotFound.Errorf("no user %q", name)
	}
	return user, nil
}

// is reports whether p is that user, and free to act for themselves.
func (p Principal) is(user string) bool { return p.isUser && p.Has(Viewer) && SameName(p.Name, user) }

// GroupsOf returns the groups that the named user is in now.
func GroupsOf(tx *store.Tx, name string) []string {
	user, _ := users.Get(tx, store.Name(name))
	return user.Groups
}

// Users lists the users by name.
func (s *Service) Users(p Principal) ([]User, error) {
	if err := p.Require(Admin, "list users"); err != nil {
		return nil, err
	}
	return store.Read(s.db, func(tx *store.Tx) (all []User, _ error) {
		for _, user := range users.Scan(tx, store.Range{}) {
			all = append(all, user.User)
		}
		return all, nil
	})
}

// User returns one user, to an administrator or to themselves.
func (s *Service) User(p Principal, name string) (User, error) {
	if err := p.Require(Admin, "read a user"); err != nil && !p.is(name) {
		return User{}, err
	}
	return store.Read(s.db, func(tx *store.Tx) (User, error) {
		user, err := findUser(tx, name)
		return user.User, err
	})
}

// A NewUser is one who will sign in with a password.
type NewUser struct {
	Name     string   `json:"name"`
	Role     Role     `json:"role"`
	Groups   []string `json:"groups,omitempty"`
	Password string   `json:"password"`
}

// CreateUser adds a user.
func (s *Service) CreateUser(ctx context.Context, p Principal, n NewUser) (_ User, err error) {
	if err := p.Require(Admin, "create a user"); err != nil {
		return User{}, err
	}
	user := storedUser{User: User{Name: strings.TrimSpace(n.Name), CreatedAt: time.Now(), CreatedBy: p.Name}, Epoch: rand.Text()}
	if err := cmp.Or(checkName(UserKind, user.Name), user.take(UserChange{Role: &n.Role, Groups: &n.Groups})); err != nil {
		return User{}, err
	}
	if user.Password, err = s.checker.hash(ctx, user.Name, n.Password); err != nil {
		return User{}, err
	}
	return store.Write(ctx, s.db, func(tx *store.Tx) (User, error) {
		if err := checkFree(tx, user.Name, true); err != nil {
			return User{}, err
		}
		user.save(tx)
		s.record(tx, p, "create", UserKind, user.Name, user.describe())
		return user.User, nil
	})
}

// A UserChange leaves what is nil as it is.
type UserChange struct {
	Role     *Role     `json:"role,omitempty"`
	Groups   *[]string `json:"groups,omitempty"`
	Disabled *bool     `json:"disabled,omitempty"`
}

func (u *storedUser) take(change UserChange) (err error) {
	if u.Provider != "" && (change.Role != nil || change.Groups != nil) {
		return fault.Conflict.Errorf("the role and groups of %q come from provider %q", u.Name, u.Provider)
	}
	if change.Role != nil {
		if u.Role, err = ParseRole(string(*change.Role)); err != nil {
			return err
		}
	}
	if change.Groups != nil {
		if u.Groups = slices.Compact(slices.Sorted(slices.Values(*change.Groups))); len(u.Groups) > maxGroups {
			return fault.Invalid.Errorf("a user is in at most %d groups", maxGroups)
		}
		for _, group := range u.Groups {
			err = cmp.Or(err, checkName("group", group))
		}
	}
	if change.Disabled != nil && *change.Disabled != u.Disabled {
		u.Disabled, u.Epoch = *change.Disabled, rand.Text()
	}
	return err
}

// ChangeUser changes a user. It holds from their next request on, at every door.
func (s *Service) ChangeUser(ctx context.Context, p Principal, name string, change UserChange) (User, error) {
	if err := p.Require(Admin, "change a user"); err != nil {
		return User{}, err
	}
	return store.Write(ctx, s.db, func(tx *store.Tx) (User, error) {
		user, err := findUser(tx, name)
		if err != nil {
			return User{}, err
		}
		before := user.describe()
		if err := user.take(change); err != nil {
			return User{}, err
		}
		s.saveChanged(tx, p, &user, before)
		return user.User, nil
	})
}

// saveChanged stores a user, and records how they differ from the description before.
func (s *Service) saveChanged(tx *store.Tx, by Principal, user *storedUser, before string) {
	if user.save(tx); user.describe() != before {
		s.record(tx, by, "update", UserKind, user.Name, before+" → "+user.describe())
	}
}

// DeleteUser removes a user, with their tokens and sessions. The tasks that they wrote go on.
func (s *Service) DeleteUser(ctx context.Context, p Principal, name string) error {
	if err := p.Require(Admin, "delete a user"); err != nil {
		return err
	}
	return s.db.Update(ctx, func(tx *store.Tx) error {
		user, err := findUser(tx, name)
		if err != nil {
			return err
		}
		for _, token := range tokensOf(tx, store.Name(name)) {
			s.revoke(tx, p, name, token.Name)
		}
		users.Delete(tx, store.Name(name))
		s.record(tx, p, "delete", UserKind, user.Name, user.describe())
		return nil
	})
}

// SetPassword gives a user a password, and ends their other sessions. An administrator need not know the current one.
func (s *Service) SetPassword(ctx context.Context, p Principal, name, current, password string) error {
	notAdmin := p.Require(Admin, "set another's password")
	if notAdmin != nil && !p.is(name) {
		return notAdmin
	}
	if notAdmin != nil || current != "" {
		if _, _, err := s.checkPassword(ctx, p.Via, name, current); fault.KindOf(err) == fault.Unauthenticated {
			return fault.Invalid.Errorf("the current password is not right")
		} else if err != nil {
			return err
		}
	}
	hash, err := s.checker.hash(ctx, name, password)
	if err != nil {
		return err
	}
	return s.db.Update(ctx, func(tx *store.Tx) error {
		user, err := findUser(tx, name)
		switch {
		case err != nil:
			return err
		case user.Provider != "":
			return fault.Conflict.Errorf("%q signs in through provider %q, and has no password here", user.Name, user.Provider)
		}
		own, signedIn := sessions.Get(tx, store.Text(p.session))
		kept := signedIn && own.Credential.Epoch == user.Epoch
		if user.Password, user.Epoch = hash, rand.Text(); kept {
			own.Credential.Epoch = user.Epoch
			sessions.Put(tx, store.Text(p.session), own)
		}
		user.save(tx)
		s.record(tx, p, "set-password", UserKind, user.Name, "")
		return nil
	})
}
