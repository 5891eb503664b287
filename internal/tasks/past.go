package tasks

import (
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
)

// AddPast puts runs that have ended into their tasks' histories, with their events, and tells no one.
// It lets a benchmark have a long history without waiting for one.
func (s *Service) AddPast(tx *store.Tx, past []Run) error {
	type known struct {
		task Record
		*state
	}
	seen, events := map[string]known{}, make([]eventlog.Event, len(past))
	for i, run := range past {
		k, ok := seen[run.Task]
		if !ok {
			task, err := Definitions.Find(tx, run.Task)
			if err != nil {
				return err
			}
			k = known{task, loadState(tx, task.ID)}
			seen[run.Task] = k
		}
		addRun(tx, k.state, &run)
		run.Revision, run.QueuedAt = k.task.Revision, *run.StartedAt
		saveRun(tx, &run, "")
		k.remember(tx, &run)
		events[i] = run.outcomeEvent(&k.task.Spec)
	}
	for _, k := range seen {
		k.save(tx)
	}
	return s.Events.Append(tx, events...)
}
