package sqlhost

import (
	"context"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/grants"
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
	if err != nil || h.call.Run != 0 || who.Via.Door == "" {
		return err
	}
	return h.Catalog.Audit().NoteSometimes(ctx, who, "run-sql", kind, server)
}

func (h *host) may(ask func(grants.Rights) error) error {
	rights, err := grants.Read(h.DB, h.call.Author)
	if err != nil {
		return err
	}
	return ask(rights)
}
