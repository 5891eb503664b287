package queryengine

import (
	"context"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Versions puts back an earlier version of a definition, at once.
type Versions interface {
	// RestoreVersion takes a kind in the singular, such as "task".
	RestoreVersion(ctx context.Context, kind, name string, revision int) error
}

func spRestoreVersion(ctx context.Context, s *Session, args arguments) error {
	switch {
	case s.host.Versions == nil:
		return unavailable("restore definitions")
	case s.InTransaction():
		return types.Errorf(15002, "A definition cannot be restored within a transaction.")
	}
	return s.host.Versions.RestoreVersion(ctx, args.text("@kind"), args.text("@name"), args.number("@revision"))
}
