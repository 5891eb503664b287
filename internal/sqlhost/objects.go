package sqlhost

import (
	"context"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/store"
)

// objects holds the engine's views, procedures and messages.
var objects = store.NewTable[queryengine.Object]("sql-objects")

func (h *host) Object(_ context.Context, key string) (*queryengine.Object, error) {
	return store.Read(h.DB, func(tx *store.Tx) (*queryengine.Object, error) {
		if object, ok := objects.Get(tx, store.Text(key)); ok {
			return &object, nil
		}
		return nil, nil
	})
}

func (h *host) Objects(context.Context) ([]queryengine.Object, error) {
	return store.Read(h.DB, func(tx *store.Tx) (all []queryengine.Object, _ error) {
		for _, object := range objects.Scan(tx, store.Range{}) {
			all = append(all, object)
		}
		return all, nil
	})
}

func (h *host) ChangeObjects(ctx context.Context, put []queryengine.Object, drop []string) error {
	return h.DB.Update(ctx, func(tx *store.Tx) error {
		for _, key := range drop {
			objects.Delete(tx, store.Text(key))
		}
		for _, object := range put {
			objects.Put(tx, store.Text(object.Key), object)
		}
		return nil
	})
}
