package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/process"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/sqlhost"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// idleBelow is the share of the processors, in percent, under which the machine counts as idle.
const idleBelow = 10

// world is what tasks know of the engine, the servers and the machine.
type world struct {
	sql       *sqlhost.Service
	inCluster bool
}

// takeOverPatience is how long a new leader waits for a server that may have been lost with the old one.
// Sessions there are still ended before it is next used.
const takeOverPatience = 300 * time.Millisecond

func (w world) CheckCondition(c *definition.Check, condition string) {
	c.Err(queryengine.CheckCondition(condition))
}

func (w world) Holds(ctx context.Context, condition string, call step.Call) (bool, error) {
	session := w.sql.Session(call, io.Discard)
	holds, err := session.Condition(ctx, condition)
	return holds, cmp.Or(err, session.Close())
}

func (world) FindServer(tx *store.Tx, name string) error {
	_, err := servers.Definitions.Find(tx, name)
	return err
}

func (world) Group(tx *store.Tx, name string) []string { return servers.Group(tx, name) }

func (w world) EndStrays(ctx context.Context, tags []string) error {
	survivors := process.EndTagged(ctx, tags)
	if w.inCluster {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, takeOverPatience)
		defer cancel()
	}
	return errors.Join(survivors, w.sql.Servers.EndStrays(ctx, tags))
}

func (world) IsIdle(ctx context.Context) bool {
	busy, err := cpu.PercentWithContext(ctx, 0, false)
	return err == nil && len(busy) == 1 && busy[0] < idleBelow
}
