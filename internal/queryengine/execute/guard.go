package execute

import (
	"context"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A Guard refuses what the session's user may not do. A session's own temporary tables are not its concern.
type Guard interface {
	// MayChange is asked before a server is written to or locked, or is sent text that the engine
	// has not written. No server means the local tables.
	MayChange(ctx context.Context, server string) error
	MayReadLocal() error
	// MayUseFile is asked about a path on the host, by those who open one.
	MayUseFile(path string) error
}

// Unguarded allows everything.
type Unguarded struct{}

func (Unguarded) MayChange(context.Context, string) error { return nil }
func (Unguarded) MayReadLocal() error                     { return nil }
func (Unguarded) MayUseFile(string) error                 { return nil }

const permissionDenied = 229

func denied(err error) error {
	if err == nil {
		return nil
	}
	return types.Errorf(permissionDenied, "%w", err)
}

func (st *statement) mayChange(server string) error {
	if st.settings.Guard == nil {
		return nil
	}
	return denied(st.settings.Guard.MayChange(st.ctx, server))
}

func (st *statement) mayRead(t *table) error {
	if st.settings.Guard == nil || !t.shared() {
		return nil
	}
	return denied(st.settings.Guard.MayReadLocal())
}

// writerAt is the one way to a server's writer.
func (st *statement) writerAt(site *plan.Site) (connector.Writer, error) {
	if err := st.mayChange(site.Server); err != nil {
		return nil, err
	}
	return writerOf(site)
}
