package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

const maxTokenName = 128

// A Token is a named credential. Only its hash is stored.
type Token struct {
	Principal
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
}

var tokens = store.NewTable[Token]("tokens")

// Service issues and checks credentials.
type Service struct{ db *store.DB }

// New returns the service for db.
func New(db *store.DB) *Service { return &Service{db: db} }

// NewTokenText returns the text of a token that is not valid yet.
func NewTokenText() string { return "exec_" + rand.Text() }

// A credential holds 128 random bits, so a plain hash is enough.
func hashed(text string) store.Key {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

// CreateToken issues a token and returns its text, which cannot be read again.
func (s *Service) CreateToken(ctx context.Context, p Principal, name string, role Role) (string, error) {
	if err := p.Require(Admin, "create a token"); err != nil {
		return "", err
	}
	role, err := ParseRole(string(role))
	if err != nil {
		return "", err
	}
	if name = strings.TrimSpace(name); name == "" || len(name) > maxTokenName {
		return "", fault.Invalid.Errorf("a token needs a name of at most %d characters", maxTokenName)
	}
	text := NewTokenText()
	return store.Write(ctx, s.db, func(tx *store.Tx) (string, error) {
		if findToken(tx, name) != nil {
			return "", fault.Conflict.Errorf("a token named %q exists; revoke it first, or choose another name", name)
		}
		tokens.Put(tx, hashed(text), Token{Principal{name, role}, time.Now(), p.Name})
		return text, nil
	})
}

// InstallAdminToken makes text the token named "admin", in place of any other.
func (s *Service) InstallAdminToken(ctx context.Context, text string) error {
	return s.db.Update(ctx, func(tx *store.Tx) error {
		admin := Principal{Name: "admin", Role: Admin}
		if old := findToken(tx, admin.Name); old != nil {
			tokens.Delete(tx, old)
		}
		tokens.Put(tx, hashed(text), Token{admin, time.Now(), System.Name})
		return nil
	})
}

// RevokeToken ends a token, and the dashboard sessions that it began.
func (s *Service) RevokeToken(ctx context.Context, p Principal, name string) error {
	if err := p.Require(Admin, "revoke a token"); err != nil {
		return err
	}
	return s.db.Update(ctx, func(tx *store.Tx) error {
		key := findToken(tx, name)
		if key == nil {
			return fault.NotFound.Errorf("no token %q", name)
		}
		tokens.Delete(tx, key)
		return nil
	})
}

// Tokens lists the tokens by name.
func (s *Service) Tokens(p Principal) ([]Token, error) {
	if err := p.Require(Admin, "list tokens"); err != nil {
		return nil, err
	}
	return store.Read(s.db, func(tx *store.Tx) (all []Token, _ error) {
		for _, token := range tokens.Scan(tx, store.Range{}) {
			all = append(all, token)
		}
		slices.SortFunc(all, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
		return all, nil
	})
}

// Authenticate returns the holder of a token.
func (s *Service) Authenticate(text string) (Principal, error) {
	return store.Read(s.db, func(tx *store.Tx) (Principal, error) { return holder(tx, hashed(text)) })
}

func holder(tx *store.Tx, key store.Key) (Principal, error) {
	token, ok := tokens.Get(tx, key)
	if !ok {
		return Principal{}, fault.Unauthenticated.Errorf("the token is not valid")
	}
	return token.Principal, nil
}

func findToken(tx *store.Tx, name string) store.Key {
	for key, token := range tokens.Scan(tx, store.Range{}) {
		if store.Fold(token.Name) == store.Fold(name) {
			return key
		}
	}
	return nil
}
