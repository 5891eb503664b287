package auth

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// How long a sign-in code and a dashboard session last.
const (
	CodeLife    = 24 * time.Hour
	SessionLife = 14 * 24 * time.Hour
)

// A pass stands in for a token for a while, and ends with it.
type pass struct {
	Token   store.Key `json:"token"`
	Expires time.Time `json:"expires"`
}

var (
	signInCodes = store.NewTable[pass]("sign-in-codes")
	sessions    = store.NewTable[pass]("sessions")
)

// SignInCode returns a code that signs the token's holder in to the dashboard, once.
func (s *Service) SignInCode(ctx context.Context, token string) (string, error) {
	return store.Write(ctx, s.db, func(tx *store.Tx) (string, error) {
		return issue(tx, signInCodes, hashed(token), CodeLife)
	})
}

// SignIn trades a token or a one-time code for a session.
func (s *Service) SignIn(ctx context.Context, tokenOrCode string) (session string, err error) {
	return store.Write(ctx, s.db, func(tx *store.Tx) (string, error) {
		key := hashed(tokenOrCode)
		if code, ok := signInCodes.Get(tx, key); ok && time.Now().Before(code.Expires) {
			signInCodes.Delete(tx, key)
			key = code.Token
		}
		return issue(tx, sessions, key, SessionLife)
	})
}

// Session returns who is signed in.
func (s *Service) Session(session string) (Principal, error) {
	return store.Read(s.db, func(tx *store.Tx) (Principal, error) {
		found, ok := sessions.Get(tx, hashed(session))
		if !ok || time.Now().After(found.Expires) {
			return Principal{}, fault.Unauthenticated.Errorf("the session has ended; sign in again")
		}
		return holder(tx, found.Token)
	})
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, session string) error {
	return s.db.Update(ctx, func(tx *store.Tx) error {
		sessions.Delete(tx, hashed(session))
		return nil
	})
}

func issue(tx *store.Tx, passes store.Table[pass], token store.Key, life time.Duration) (string, error) {
	if _, err := holder(tx, token); err != nil {
		return "", err
	}
	now := time.Now()
	for key, old := range passes.Scan(tx, store.Range{}) {
		if now.After(old.Expires) {
			passes.Delete(tx, key)
		}
	}
	text := rand.Text()
	passes.Put(tx, hashed(text), pass{Token: token, Expires: now.Add(life)})
	return text, nil
}
