package store

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/executive-sql/executive/internal/fault"
)

// Persist is Update for a fact that has already happened, such as the outcome
// of a step or a delivery. While the disk is full it keeps trying, until ctx
// ends; the first try is made even if ctx has ended.
func (db *DB) Persist(ctx context.Context, fn func(*Tx) error) error {
	for warned := false; ; warned = true {
		err := db.Update(context.WithoutCancel(ctx), fn)
		if !errors.Is(err, fault.DiskFull) {
			return err
		}
		if !warned {
			slog.Error("waiting for room on the data folder's disk", "error", err)
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}
