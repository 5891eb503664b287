package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/tasks"
)

func (c *cli) run() *cobra.Command {
	var config string
	var r client.StartRequest
	command := c.local("run FILE [TASK]", "Run a task from a file, with no daemon", cobra.RangeArgs(1, 2), func(args []string) error {
		return c.withScratch(config, func(s scratch) error {
			applied, err := s.apply(args[0])
			if err != nil {
				return err
			}
			name := optional(args, 1)
			if name == "" {
				if name, err = onlyTask(args[0], applied); err != nil {
					return err
				}
			}
			return s.runTask(tasks.Request{Task: name, Params: r.Params, FromStep: r.FromStep})
		})
	})
	startFlags(command, &r)
	command.Flags().StringVar(&config, "config", "", "a definitions `file` with the servers, channels and operators that it needs")
	return command
}

func onlyTask(file string, applied definition.Result) (string, error) {
	var names []string
	for _, change := range applied.Changes {
		if change.Kind == tasks.Definitions.Noun() {
			names = append(names, change.Name)
		}
	}
	switch len(names) {
	case 0:
		return "", fault.Invalid.Errorf("%s defines no task", file)
	case 1:
		return names[0], nil
	}
	return "", fault.Invalid.Errorf("name one of the tasks in %s: %s", file, strings.Join(names, ", "))
}

func (s scratch) runTask(r tasks.Request) error {
	c := s.cli
	run, err := s.Tasks.Start(c.ctx, owner, r)
	if fault.KindOf(err) == fault.NotFound {
		return fault.Invalid.Errorf("%w", err)
	} else if err != nil {
		return err
	}
	defer s.stopOnSignal(run.ID)()
	if err := s.Tasks.Log(c.hurry, owner, run.ID, c.out, true); err != nil {
		return err
	}
	if run, err = s.Tasks.Wait(c.hurry, owner, run.ID); err != nil {
		return err
	}
	if c.say("%s", run.Summary()); run.Status != tasks.Succeeded {
		return errReported
	}
	return nil
}
