package tasks

import (
	"context"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// recover closes the runs that were running when the daemon died. Their
// processes and database sessions are ended first: a statement can still
// commit after its client has gone.
func (s *Service) recover(ctx context.Context) error {
	var cutOff []Run
	var tags []string
	err := s.DB.View(func(tx *store.Tx) error {
		for _, run := range runsIn(tx, runsByStatus, store.Range{Prefix: statusKey(Running)}) {
			cutOff, tags = append(cutOff, run), append(tags, s.tag(run.ID))
		}
		return nil
	})
	if err != nil || len(cutOff) == 0 {
		return err
	}
	if err := s.World.EndStrays(ctx, tags); err != nil {
		return err
	}

	lastLines := make([]string, len(cutOff))
	for i := range cutOff {
		run := &cutOff[i]
		for _, step := range run.Steps {
			if step.Status == Running {
				run.FailedStep = step.Name
			}
		}
		run.Error = "the daemon stopped during this run, so it is not known how far the step got"
		run.close(Interrupted, time.Now())
		lastLines[i] = s.lastLines(run)
	}
	return s.DB.Persist(ctx, func(tx *store.Tx) error {
		for i := range cutOff {
			if err := s.finishRunning(tx, taskOf(tx, &cutOff[i]), &cutOff[i], lastLines[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// finishRunning finishes a run that was running, and queues a rerun if it was interrupted and its task asks for one.
func (s *Service) finishRunning(tx *store.Tx, ran *Record, run *Run, lastLines string) error {
	if err := s.finish(tx, ran, run, Running, lastLines); err != nil {
		return err
	}
	if run.Status != Interrupted || !ran.Spec.RerunInterrupted {
		return nil
	}
	if _, err := s.rerun(tx, run, ByRecovery, ""); fault.KindOf(err) == "" {
		return err
	}
	return nil // the task is gone or cannot take it, and the interruption has been reported
}
