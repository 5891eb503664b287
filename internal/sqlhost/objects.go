package sqlhost

import (
	"context"
	"fmt"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/store"
)

// objects holds the engine's views, procedures and messages.
var objects = store.NewTable[storedObject]("sql-objects")

type storedObject struct {
	queryengine.Object
	// Role is what it takes to change the object. A view or procedure runs with its caller's
	// rights, so whoever could change an administrator's would have those of the tasks that use it.
	Role auth.Role `json:"role,omitempty"`
}

func (h *host) Object(_ context.Context, key string) (*queryengine.Object, error) {
	return store.Read(h.DB, func(tx *store.Tx) (*queryengine.Object, error) {
		if object, ok := objects.Get(tx, store.Text(key)); ok {
			return &object.Object, nil
		}
		return nil, nil
	})
}

func (h *host) Objects(context.Context) ([]queryengine.Object, error) {
	return store.Read(h.DB, func(tx *store.Tx) (all []queryengine.Object, _ error) {
		for _, object := range objects.Scan(tx, store.Range{}) {
			all = append(all, object.Object)
		}
		return all, nil
	})
}

func (h *host) ChangeObjects(ctx context.Context, put []queryengine.Object, drop []string) error {
	return h.DB.Update(ctx, func(tx *store.Tx) error {
		for _, key := range drop {
			if err := h.mayChange(tx, key); err != nil {
				return err
			}
			objects.Delete(tx, store.Text(key))
		}
		for _, object := range put {
			if err := h.mayChange(tx, object.Key); err != nil {
				return err
			}
			stored := storedObject{Object: object}
			if object.Kind == queryengine.ViewObject || object.Kind == queryengine.ProcedureObject {
				stored.Role = h.call.Author.Role
			}
			objects.Put(tx, store.Text(object.Key), stored)
		}
		return nil
	})
}

func (h *host) mayChange(tx *store.Tx, key string) error {
	old, _ := objects.Get(tx, store.Text(key))
	if old.Role == "" {
		return nil
	}
	return h.call.Author.Require(old.Role, fmt.Sprintf("change the %s %q", old.Kind, old.Name))
}
