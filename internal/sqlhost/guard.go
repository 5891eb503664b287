package sqlhost

import (
	"context"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/grants"
	"github.com/executive-sql/executive/internal/store"
)

// The guard asks afresh each time, so that a grant which is taken away ends with the statement, and not the session.

func (h *host) MayReadLocal() error {
	if h.call.Author.Has(auth.Editor) {
		return nil
	}
	return h.may(grants.Rights.ReadLocal)
}

func (h *host) MayUseFile(path string) error {
	return h.may(func(r grants.Rights) error { return r.Path(path) })
}

func (h *host) MayChange(ctx context.Context, server string) error {
	who, kind := h.call.Author, "server"
	var err error
	if server == "" {
		kind, err = "local-tables", who.Require(auth.Editor, "change local tables")
	} else {
		err = h.may(func(r grants.Rights) error { return r.UseServer(server) })
	}
	// What a task or a check does is in its definition.
	if err != nil || h.isUnattended() {
		return err
	}
	return h.Catalog.Audit().NoteSometimes(ctx, who, "run-sql", kind, server)
}

// MayRun keeps an editor from gaining an administrator's rights by changing what that one's task or check uses.
func (h *host) MayRun(key string) error {
	if !h.isUnattended() || !h.call.Author.Has(auth.Admin) {
		return nil
	}
	return h.DB.View(func(tx *store.Tx) error {
		if o, ok := objects.Get(tx, store.Text(key)); ok && !o.Role.Includes(auth.Admin) {
			return fault.Forbidden.Errorf("the %s %q is an editor's, and would run here with an administrator's rights; "+
				"read it and save it again as an administrator, or have an editor write the task or check", o.Kind, o.Name)
		}
		return nil
	})
}

// isUnattended reports whether the session is a step's or a check's.
func (h *host) isUnattended() bool { return h.call.Run != 0 || h.call.Author.Via.Door == "" }

func (h *host) may(ask func(grants.Rights) error) error {
	rights, err := grants.Read(h.DB, h.call.Author)
	if err != nil {
		return err
	}
	return ask(rights)
}
