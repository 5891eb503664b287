package sqlhost

import (
	"context"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/store"
)

func (h *host) RestoreVersion(ctx context.Context, kind, name string, revision int) error {
	_, err := h.Catalog.Restore(ctx, h.call.Author, kind+"s", name, revision)
	return err
}

func (h *host) auditTable() *queryengine.Table {
	type T = audit.Entry
	return listing(func(page store.Page) (store.List[T], error) {
		return h.Catalog.Audit().List(h.call.Author, audit.Filter{}, page)
	},
		id("id", func(e *T) uint64 { return e.ID }),
		instant("time", func(e *T) *time.Time { return &e.Time }),
		text("who", func(e *T) string { return e.By }),
		text("role", func(e *T) string { return string(e.Role) }),
		text("door", func(e *T) string { return string(e.Door) }),
		text("token", func(e *T) string { return e.Token }),
		text("address", func(e *T) string { return e.Address }),
		text("action", func(e *T) string { return e.Action }),
		text("kind", func(e *T) string { return e.Kind }),
		text("name", func(e *T) string { return e.Name }),
		text("detail", func(e *T) string { return e.Detail }),
		id("run", func(e *T) uint64 { return e.Run }),
		id("revision", func(e *T) uint64 { return uint64(e.Revision) }),
		text("diff", func(e *T) string { return e.Diff }),
	)
}

func (h *host) versionsTable() *queryengine.Table {
	type T = audit.Version
	return listing(func(page store.Page) (store.List[T], error) {
		return h.Catalog.Audit().AllVersions(h.call.Author, page)
	},
		text("kind", func(v *T) string { return v.Kind }),
		text("name", func(v *T) string { return v.Name }),
		number("revision", func(v *T) int { return v.Revision }),
		instant("time", func(v *T) *time.Time { return &v.Time }),
		text("who", func(v *T) string { return v.By }),
		text("door", func(v *T) string { return string(v.Door) }),
		text("action", func(v *T) string { return v.Action }),
		text("yaml", func(v *T) string { return v.YAML }),
		text("diff", func(v *T) string { return v.Diff }),
	)
}

// onePage adapts a list that needs no second page.
func onePage[T any](p auth.Principal, list func(auth.Principal) ([]T, error)) func(store.Page) (store.List[T], error) {
	return func(store.Page) (store.List[T], error) {
		items, err := list(p)
		return store.List[T]{Items: items}, err
	}
}

func (h *host) usersTable() *queryengine.Table {
	type T = auth.User
	return listing(onePage(h.call.Author, h.Auth.Users),
		text("name", func(u *T) string { return u.Name }),
		text("role", func(u *T) string { return string(u.Role) }),
		text("groups", func(u *T) string { return strings.Join(u.Groups, ", ") }),
		flag("disabled", func(u *T) bool { return u.Disabled }),
		text("provider", func(u *T) string { return u.Provider }),
		instant("created_at", func(u *T) *time.Time { return &u.CreatedAt }),
		text("created_by", func(u *T) string { return u.CreatedBy }),
		instant("signed_in_at", func(u *T) *time.Time { return &u.SignedInAt }),
	)
}

func (h *host) tokensTable() *queryengine.Table {
	type T = auth.Token
	return listing(onePage(h.call.Author, h.Auth.Tokens),
		text("name", func(t *T) string { return t.Name }),
		text("role", func(t *T) string { return string(t.Role) }),
		text("user_name", func(t *T) string { return t.User }),
		text("tasks", func(t *T) string { return strings.Join(t.Tasks, ", ") }),
		instant("expires_at", func(t *T) *time.Time { return &t.ExpiresAt }),
		instant("created_at", func(t *T) *time.Time { return &t.CreatedAt }),
		text("created_by", func(t *T) string { return t.CreatedBy }),
	)
}
