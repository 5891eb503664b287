package auth_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store/storetest"
)

func TestEachRoleIncludesThoseBelow(t *testing.T) {
	roles := []auth.Role{auth.Viewer, auth.Operator, auth.Editor, auth.Admin}
	for i, has := range roles {
		for j, needs := range roles {
			if err := (auth.Principal{Role: has}).Require(needs, "act"); errors.Is(err, fault.Forbidden) != (i < j) {
				t.Errorf("%s acting as %s: %v", has, needs, err)
			}
		}
	}
	if err := (auth.Principal{}).Require(auth.Viewer, "read"); !errors.Is(err, fault.Unauthenticated) {
		t.Errorf("no one may read: %v", err)
	}
}

func TestCodesWorkOnceAndSessionsEndWithTheirToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := auth.New(storetest.Open(t)), t.Context()
		token, err := s.CreateToken(ctx, auth.System, "ci", auth.Operator)
		if err != nil {
			t.Fatal(err)
		}
		holder, err := s.Authenticate(token)
		if err != nil || holder != (auth.Principal{Name: "ci", Role: auth.Operator}) {
			t.Fatalf("%v, %v", holder, err)
		}
		if _, err := s.CreateToken(ctx, holder, "mine", auth.Admin); !errors.Is(err, fault.Forbidden) {
			t.Errorf("an operator made a token: %v", err)
		}
		if _, err := s.CreateToken(ctx, auth.System, "CI", auth.Admin); !errors.Is(err, fault.Conflict) {
			t.Errorf("a name was used twice: %v", err)
		}

		code, _ := s.SignInCode(ctx, token)
		stale, _ := s.SignInCode(ctx, token)
		session, err := s.SignIn(ctx, code)
		if who, _ := s.Session(session); err != nil || who != holder {
			t.Fatalf("signed in as %v, %v", who, err)
		}
		if _, err := s.SignIn(ctx, code); err == nil {
			t.Error("a code worked twice")
		}
		if _, err := s.Authenticate(session); err == nil {
			t.Error("a session passed for a token")
		}
		time.Sleep(auth.CodeLife + time.Second)
		if _, err := s.SignIn(ctx, stale); err == nil {
			t.Error("an old code worked")
		}
		if err := s.RevokeToken(ctx, auth.System, "ci"); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Session(session); !errors.Is(err, fault.Unauthenticated) {
			t.Errorf("the session outlived its token: %v", err)
		}
	})
}
