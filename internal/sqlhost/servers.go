package sqlhost

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
)

func (h *host) Server(ctx context.Context, name string) (queryengine.Server, error) {
	if h.call.Run != 0 {
		if err := h.Tasks.AwaitServer(ctx, name, h.output); err != nil {
			return queryengine.Server{}, err
		}
	}
	open, err := h.Servers.Read(ctx, h.call.Author, name)
	server := open.Spec.Linked(open.Name)
	if err == nil {
		server.Source, err = open.Hosts.For(ctx, open.Name, &h.call.Spec)
	}
	return server, err
}

func (h *host) TestServer(ctx context.Context, name string) error {
	_, err := h.Servers.Test(ctx, h.call.Author, name)
	return err
}

func (h *host) ListServers(context.Context) ([]queryengine.Server, error) {
	if err := h.call.Author.Require(auth.Viewer, "read definitions"); err != nil {
		return nil, err
	}
	return store.Read(h.DB, func(tx *store.Tx) (all []queryengine.Server, _ error) {
		for record := range servers.Definitions.All(tx) {
			all = append(all, record.Spec.Linked(record.Name))
		}
		return all, nil
	})
}

func (h *host) OpenAdHoc(_ context.Context, url, password string) (connector.Source, error) {
	return h.Servers.OpenURL(h.call.Author, url, password)
}

// object is a definition as users write it. The procedures change servers in
// that form, so that they meet the same checks as a file does.
type object = map[string]any

func (h *host) AddServer(ctx context.Context, name, url, password string) error {
	return h.putServer(ctx, name, "", object{"url": url, "password": password})
}

func (h *host) DropServer(ctx context.Context, name string) error {
	return h.Catalog.Delete(ctx, h.call.Author, servers.Definitions.Name(), name)
}

func (h *host) SetServerOptions(ctx context.Context, name string, o queryengine.ServerOptions) error {
	offIf := func(off bool) any {
		if off {
			return false
		}
		return nil
	}
	return h.changeServer(ctx, name, func(server, _ object) {
		maps.Copy(server, object{
			"data_access": offIf(o.NoDataAccess), "rpc_out": offIf(o.NoRPCOut),
			"collation_compatible": o.CollationCompatible, "lazy_schema_validation": o.LazySchemaValidation,
			"connect_timeout": o.ConnectTimeout.String(), "query_timeout": o.QueryTimeout.String(),
		})
	})
}

func (h *host) SetLogin(ctx context.Context, name string, login queryengine.Login) error {
	return h.changeServer(ctx, name, func(_, logins object) {
		logins[loginKey(logins, login.LocalUser)] = object{"user": login.User, "password": login.Password}
	})
}

func (h *host) DropLogin(ctx context.Context, name, localUser string) error {
	return h.changeServer(ctx, name, func(_, logins object) { delete(logins, loginKey(logins, localUser)) })
}

// loginKey returns the user's name as logins spells it.
func loginKey(logins object, user string) string {
	if user == "" {
		return servers.Everyone
	}
	for key := range logins {
		if store.Fold(key) == store.Fold(user) {
			return key
		}
	}
	return user
}

func (h *host) changeServer(ctx context.Context, name string, change func(server, logins object)) error {
	if err := h.call.Author.Require(auth.Admin, "change servers"); err != nil {
		return err
	}
	record, err := h.Catalog.Get(h.call.Author, servers.Definitions.Name(), name)
	if err != nil {
		return err
	}
	server := object{"logins": object{}}
	if err := json.Unmarshal(definition.JSON(record.Spec), &server); err != nil {
		return err
	}
	change(server, server["logins"].(object))
	return h.putServer(ctx, record.Name, record.Version(), server)
}

// putServer stores a server in place of the given version, which is empty for a new one.
func (h *host) putServer(ctx context.Context, name, version string, server object) error {
	body, err := json.Marshal(server)
	if err != nil {
		return err
	}
	_, err = h.Catalog.PutWith(ctx, h.call.Author, servers.Definitions.Name(), name, body, definition.PutOptions{Expect: &version})
	return err
}
