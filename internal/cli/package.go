package cli

import (
	"context"
	"errors"
	"io"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/tasks"
)

// firstRun is the id of the first run in a new store.
const firstRun = 1

// RunPackage is the run command for a program that holds the definitions itself. Ending ctx stops the run.
func RunPackage(ctx context.Context, file definition.File, task string, params map[string]string, log io.Writer) (run tasks.Run, err error) {
	c := &cli{ctx: ctx, hurry: context.WithoutCancel(ctx), out: log, log: log}
	err = c.withScratch("", func(s scratch) error {
		applied, err := s.Catalog.Apply(ctx, owner, []definition.File{file}, definition.Options{})
		if err == nil && task == "" {
			task, err = onlyTask(file.Name, applied)
		}
		if err != nil {
			return err
		}
		if err := s.runTask(tasks.Request{Task: task, Params: params}); err != nil && !errors.Is(err, errReported) {
			return err
		}
		run, err = s.Tasks.Wait(c.hurry, owner, firstRun)
		return err
	})
	return run, err
}
