package auth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// Authenticate returns the holder of a token. A valid one costs one read, and is never throttled.
func (s *Service) Authenticate(ctx context.Context, from Origin, token string) (Principal, error) {
	hash := hashed(token)
	p, err := store.Read(s.db, func(tx *store.Tx) (Principal, error) { return tokenHolder(tx, from, hash) })
	if !errors.Is(err, fault.Unauthenticated) {
		return p, err
	}
	key := tally{badTokensFrom, "", networkOf(from.Address)}
	if s.throttle.repeats(key, hash) {
		return p, err
	}
	if wait := s.throttle.wait(key); wait > 0 {
		return p, fault.Throttled.Errorf("%v, and too many that were not have come from this address", err)
	}
	s.throttle.count(hash, key)
	s.recordFailure(ctx, from, TokenKind, "", err.Error())
	return p, err
}

// LogIn returns who has a token, whatever the name, or else the named user if secret is their password.
func (s *Service) LogIn(ctx context.Context, from Origin, name, secret string) (Principal, error) {
	if isToken(name, secret) {
		return s.Authenticate(ctx, from, secret)
	}
	p, fresh, err := s.checkPassword(ctx, from, name, secret)
	if err != nil || !fresh {
		return p, err
	}
	err = s.db.Update(ctx, func(tx *store.Tx) error { return s.signedIn(tx, p) })
	if errors.Is(err, fault.DiskFull) {
		// People must be able to look into a full disk.
		slog.Warn("a sign-in is not in the audit", "user", p.Name, "error", err)
		err = nil
	}
	return p, err
}

func isToken(name, secret string) bool { return name == "" || strings.HasPrefix(secret, tokenPrefix) }

var errBadPassword = fault.Unauthenticated.Errorf("the name or the password is not right")

// checkPassword returns the user whose password it is. fresh says that they have not lately shown it from there.
func (s *Service) checkPassword(ctx context.Context, from Origin, name, password string) (p Principal, fresh bool, err error) {
	user, err := store.Read(s.db, func(tx *store.Tx) (storedUser, error) {
		user, _ := users.Get(tx, store.Name(strings.TrimSpace(name)))
		return user, nil
	})
	if err != nil {
		return p, false, err
	}
	tallies := passwordTallies(strings.TrimSpace(name), from, slices.Contains(user.Addresses, networkOf(from.Address)))
	ok, fresh, err := s.guess(ctx, tallies, func() (bool, bool) { return s.checker.matches(user.Password, password, from) })
	switch {
	case err != nil:
		return p, false, err
	case ok && user.isActive():
		return user.principal(from), fresh, nil
	case ok:
		err = fault.Unauthenticated.Errorf("user %q is disabled", user.Name)
	default:
		err = errBadPassword
	}
	if fresh {
		// A name that is no user's is left out, as it may be a password typed in the wrong place.
		s.recordFailure(ctx, from, UserKind, user.Name, err.Error())
	}
	return p, false, err
}

// guess calls check if the tallies allow it. It asks again with the turn in hand, so that guesses made at once count one by one.
func (s *Service) guess(ctx context.Context, tallies []tally, check func() (ok, fresh bool)) (ok, fresh bool, err error) {
	wait := s.throttle.wait(tallies...)
	if wait <= 0 {
		leave, err := s.checker.await(ctx)
		if err != nil {
			return false, false, err
		}
		defer leave()
		wait = s.throttle.wait(tallies...)
	}
	if wait > 0 {
		return false, false, fault.Throttled.Errorf("too many sign-ins have failed; try again in %s, or use a token", wait.Truncate(time.Second)+time.Second)
	}
	if ok, fresh = check(); !ok {
		s.throttle.count("", tallies...)
	}
	return ok, fresh, nil
}

func (s *Service) recordFailure(ctx context.Context, from Origin, kind, name, why string) {
	err := s.db.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		s.record(tx, Principal{Via: from}, SignInFailed, kind, name, why)
		return nil
	})
	if err != nil {
		slog.Warn("a failed sign-in is not in the audit", "address", from.Address, "error", err)
	}
}

// familiarAddresses is how many are kept for each user.
const familiarAddresses = 16

// signedIn records that p has signed in, unless their credential has ended since it was checked.
func (s *Service) signedIn(tx *store.Tx, p Principal) error {
	if _, err := p.proof.holder(tx, p.Via); err != nil {
		return err
	}
	if !p.isUser {
		s.record(tx, p, SignedIn, TokenKind, p.Token, "")
		return nil
	}
	user, _ := users.Get(tx, store.Name(p.Name))
	network := networkOf(p.Via.Address)
	others := slices.DeleteFunc(user.Addresses, func(other string) bool { return other == network })
	user.SignedInAt, user.Addresses = time.Now(), append([]string{network}, others[:min(len(others), familiarAddresses-1)]...)
	user.save(tx)
	how := "with a password"
	if p.Token != "" || user.Provider != "" {
		how = "with " + cmp.Or(p.Token, user.Provider)
	}
	s.record(tx, p, SignedIn, UserKind, p.Name, how)
	return nil
}
