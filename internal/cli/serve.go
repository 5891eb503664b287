package cli

import (
	"context"
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/tasks"
)

func (c *cli) serve() *cobra.Command {
	config := app.Config{Version: version()}
	command := c.local("serve", "Run the daemon", cobra.NoArgs, func([]string) (err error) {
		if err := checkConfig(config); err != nil {
			return err
		}
		if config.Dir, err = datadir.Find(c.data); err != nil {
			return err
		}
		daemon, err := app.Open(c.ctx, config)
		if err != nil {
			return err
		}
		err = c.runDaemon(daemon, func() {
			c.say("Executive is serving at %s, with its data in %s", daemon.URL, daemon.Dir)
			if link := daemon.SignInLink(); link != "" {
				c.say("The administrator's token is in %s\nSign in to the dashboard with this link, which works once:\n\n  %s\n", daemon.Dir.AdminToken(), link)
			}
		})
		return errors.Join(err, daemon.Close())
	})
	flags := command.Flags()
	flags.StringVar(&config.Listen, "listen", app.DefaultListen, "the `address` of the API and the dashboard")
	flags.StringVar(&config.URL, "url", "", "the `URL` that links in messages begin with (default: from --listen)")
	flags.IntVar(&config.MaxRuns, "max-runs", tasks.DefaultMaxRuns, "how many runs may run at once")
	flags.DurationVar(&config.Drain, "drain", tasks.DefaultDrain, "how long a shutdown waits for runs before it interrupts them")
	return command
}

func checkConfig(config app.Config) error {
	link, err := url.Parse(config.URL)
	switch {
	case config.Listen == "":
		return fault.Invalid.Errorf("--listen needs an address, such as %s", app.DefaultListen)
	case config.URL != "" && (err != nil || link.Host == "" || (link.Scheme != "http" && link.Scheme != "https")):
		return fault.Invalid.Errorf("--url needs a whole address, such as https://executive.example.com")
	case config.MaxRuns < 1:
		return fault.Invalid.Errorf("--max-runs must be at least 1")
	case config.Drain < 0:
		return fault.Invalid.Errorf("--drain cannot be negative")
	}
	return nil
}

// runDaemon runs until the first signal, and then drains until the second.
func (c *cli) runDaemon(daemon *app.App, ready func()) error {
	defer context.AfterFunc(c.ctx, func() {
		c.say("Shutting down. Runs in progress have %s to end; signal again to interrupt them now.", daemon.Drain)
	})()
	defer context.AfterFunc(c.hurry, daemon.Tasks.Interrupt)()
	return daemon.Run(c.ctx, ready)
}
