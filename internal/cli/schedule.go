package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/api"
	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/schedule"
)

const maxPreview = 100_000

func (c *cli) schedule() *cobra.Command {
	var r client.PreviewRequest
	var from string
	preview := c.local("preview (SPEC | --task NAME)", "Print when a schedule is next due", cobra.ArbitraryArgs, func(words []string) error {
		r.Spec = strings.Join(words, " ")
		found, err := c.preview(r, from)
		if err != nil {
			return err
		}
		if c.json {
			return c.printJSON(found)
		}
		if len(found.Times) == 0 {
			c.say("No time is due. %s", found.Description)
		}
		out := bufio.NewWriter(c.out)
		for _, t := range found.Times {
			fmt.Fprintln(out, t.Format(time.RFC3339))
		}
		return out.Flush()
	})
	preview.Example = `  executive schedule preview "30 2 * * *" --timezone Europe/Berlin
  executive schedule preview '{every: 1 month, days: last weekday, at: "18:00"}'
  executive schedule preview --task nightly-rollup --count 3`
	flags := preview.Flags()
	flags.StringVar(&r.Task, "task", "", "a `task` on the daemon, enabled or not")
	flags.StringVar(&r.Timezone, "timezone", "", "the `zone` of a SPEC that names none (default: this machine's)")
	flags.StringVar(&from, "from", "", "print the times strictly after this RFC 3339 `time` (default: now)")
	flags.IntVarP(&r.Count, "count", "n", 10, "how many times to print")
	return group("schedule", "Try schedules out", c.withJSON(preview))
}

func (c *cli) preview(r client.PreviewRequest, from string) (none client.Preview, err error) {
	if (r.Spec == "") == (r.Task == "") {
		return none, fault.Invalid.Errorf("give either a SPEC, in quotes, or --task")
	}
	if r.Count < 1 || r.Count > maxPreview {
		return none, fault.Invalid.Errorf("--count must be between 1 and %d", maxPreview)
	}
	r.Timezone = cmp.Or(r.Timezone, schedule.LocalZone())
	zone, err := schedule.LoadZone(r.Timezone)
	if err != nil {
		return none, fault.Invalid.Errorf("--timezone: %w", err)
	}
	if r.From, err = parseMoment(cmp.Or(from, "0"), time.Now().In(zone), false); err != nil {
		return none, fmt.Errorf("--from: %w", err)
	}
	if r.Spec != "" {
		spec, err := api.ParseSchedule(r.Spec)
		if err != nil {
			return none, err
		}
		if spec.Calendar == "" { // calendars are on the daemon
			compiled, err := schedule.Compile(spec, schedule.Context{Zone: r.Timezone, Anchor: r.From})
			if err != nil {
				return none, fault.Invalid.Errorf("%w", err)
			}
			return api.Preview(schedule.Union{compiled}, r.From, r.Count), nil
		}
	}
	daemon, err := c.daemon()
	if err != nil {
		return none, err
	}
	return daemon.Preview(c.ctx, r)
}
