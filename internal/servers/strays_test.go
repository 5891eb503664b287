package servers_test

import (
	"context"
	"errors"
	"testing"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store/storetest"
)

type guarded struct {
	connector.Source
	password string
}

func (guarded) Close() error { return nil }

func (g guarded) EndSessions(context.Context, []string) error {
	if g.password != "right" {
		return errors.New("wrong password")
	}
	return nil
}

func TestLoginThatCannotEndItsStraysHoldsBackOnlyItself(t *testing.T) {
	db := storetest.Open(t)
	keeper, _ := secret.NewKeeper(secret.NewKey(), nil)
	registry := servers.New(db, keeper, connector.Drivers{{
		Schemes: []string{"guarded"},
		Open:    func(c connector.Config) (connector.Source, error) { return guarded{password: c.Password}, nil },
	}})
	const server = `{url: "guarded://app:right@db", logins: {ann: {user: ann, password: right}, bob: {user: bob, password: expired}}}`
	if _, err := definition.NewCatalog(db, keeper, registry.Kind()).Put(t.Context(), auth.System, "servers", "s", []byte(server)); err != nil {
		t.Fatal(err)
	}
	if err := registry.EndStrays(t.Context(), []string{"run-1"}); err != nil {
		t.Fatal(err)
	}
	for user, usable := range map[string]bool{"": true, "eve": true, "Ann": true, "Bob": false} {
		if _, err := registry.Open(t.Context(), "s", user); (err == nil) != usable {
			t.Errorf("%q: %v", user, err)
		}
	}
}
