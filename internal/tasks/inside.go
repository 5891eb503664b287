package tasks

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/schedule"
	"github.com/executive-sql/executive/internal/store"
)

// TimetableIn returns a task's schedules in their order, and when it was defined, inside a transaction.
func (s *Service) TimetableIn(tx *store.Tx, task *Record) (schedule.Union, time.Time, error) {
	st := loadState(tx, task.ID)
	schedules, err := s.compile(tx, task, st)
	return schedules, st.Anchor, err
}

// RunsOf yields a task's runs, newest first.
func RunsOf(tx *store.Tx, taskID uint64) iter.Seq2[store.Key, Run] {
	return runsIn(tx, runsByTask, store.Range{Prefix: store.ID(taskID), Reverse: true})
}

// Purge removes the oldest runs of the tasks, as far as they ended before the given time.
func (s *Service) Purge(ctx context.Context, p auth.Principal, before time.Time, taskIDs ...uint64) error {
	if err := p.Require(auth.Editor, "remove history"); err != nil {
		return err
	}
	for len(taskIDs) > 0 {
		done, err := store.Write(ctx, s.DB, func(tx *store.Tx) (done int, _ error) {
			for work := 0; work < trimBatch && done < len(taskIDs); work++ {
				st := loadState(tx, taskIDs[done])
				removed := removeOldest(tx, st, func(run *Run) bool { return run.FinishedAt.Before(before) })
				if work += removed; removed > 0 {
					st.save(tx)
					audit.Record(tx, p, "purge", Definitions.Noun(), st.Name, fmt.Sprintf("runs removed: %d", removed))
				}
				if removed < trimBatch {
					done++
				}
			}
			return done, nil
		})
		if err != nil {
			return err
		}
		taskIDs = taskIDs[done:]
	}
	return nil
}
