package auth

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// How long a sign-in code and a dashboard session last.
const (
	CodeLife    = 24 * time.Hour
	SessionLife = 14 * 24 * time.Hour
	// ProvidedSessionLife is short, since the provider is asked about a user only when they sign in.
	ProvidedSessionLife = 12 * time.Hour
)

// A pass stands in for a credential for a while, and ends with it.
type pass struct {
	Credential credential `json:"credential"`
	Expires    time.Time  `json:"expires"`
}

var (
	signInCodes = store.NewTable[pass]("sign-in-codes")
	sessions    = store.NewTable[pass]("sessions")
	// passEnds holds the hash of each pass, by when it expires.
	passEnds = store.NewTable[string]("pass-ends")
)

var errSessionEnded = fault.Unauthenticated.Errorf("the session has ended; sign in again")

const useDashboard = "use the dashboard"

// SignInCode returns a code that signs p in to the dashboard, once.
func (s *Service) SignInCode(ctx context.Context, p Principal) (string, error) {
	if err := p.Require(Viewer, useDashboard); err != nil {
		return "", err
	}
	return store.Write(ctx, s.db, func(tx *store.Tx) (string, error) { return issue(tx, signInCodes, p, CodeLife), nil })
}

// SignIn begins a dashboard session. secret is the named user's password or, whatever the name, a token or a one-time code.
func (s *Service) SignIn(ctx context.Context, from Origin, name, secret string) (session string, err error) {
	trimmed := strings.TrimSpace(secret)
	code := store.Text(hashed(trimmed))
	p, err := store.Read(s.db, func(tx *store.Tx) (Principal, error) { return passHolder(tx, signInCodes, code, from) })
	isCode := err == nil
	switch {
	case isCode:
	case isToken(strings.TrimSpace(name), trimmed):
		p, err = s.Authenticate(ctx, from, trimmed)
	default:
		p, _, err = s.checkPassword(ctx, from, name, secret)
	}
	if err == nil {
		err = p.Require(Viewer, useDashboard)
	}
	if err != nil {
		return "", err
	}
	return store.Write(ctx, s.db, func(tx *store.Tx) (string, error) {
		if isCode && signInCodes.Delete(tx, code) == 0 {
			return "", errBadToken
		}
		return issue(tx, sessions, p, SessionLife), s.signedIn(tx, p)
	})
}

// Session returns who is signed in, with the rights that they have now.
func (s *Service) Session(from Origin, session string) (Principal, error) {
	hash := hashed(session)
	p, err := store.Read(s.db, func(tx *store.Tx) (Principal, error) { return passHolder(tx, sessions, store.Text(hash), from) })
	p.session = hash
	return p, err
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, session string) error {
	return s.db.Update(ctx, func(tx *store.Tx) error {
		sessions.Delete(tx, store.Text(hashed(session)))
		return nil
	})
}

func passHolder(tx *store.Tx, passes store.Table[pass], key store.Key, from Origin) (Principal, error) {
	found, ok := passes.Get(tx, key)
	if !ok || time.Now().After(found.Expires) {
		return Principal{}, errSessionEnded
	}
	return found.Credential.holder(tx, from)
}

// issue returns the text of a new pass, and drops those that have expired.
func issue(tx *store.Tx, passes store.Table[pass], p Principal, life time.Duration) string {
	now := time.Now()
	for key, hash := range passEnds.Scan(tx, store.Range{}) {
		if key.FirstTime().After(now) {
			break
		}
		passEnds.Delete(tx, key)
		signInCodes.Delete(tx, store.Text(hash))
		sessions.Delete(tx, store.Text(hash))
	}
	text := rand.Text()
	hash, expires := hashed(text), now.Add(life)
	passes.Put(tx, store.Text(hash), pass{p.proof, expires})
	passEnds.Put(tx, store.Time(expires).Text(hash), hash)
	return text
}
