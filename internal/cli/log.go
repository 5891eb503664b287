package cli

import (
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/logging"
)

// logged gives a command that keeps running a structured log, and the flags for it.
func (c *cli) logged(command *cobra.Command) *cobra.Command {
	var format, file string
	var level slog.Level
	flags := command.Flags()
	flags.StringVar(&format, "log-format", "text", "the log's `format`: text or json")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "the least `level` that is logged: debug, info, warn or error")
	flags.StringVar(&file, "log-file", "", "a `file` to log to, in place of standard error")
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if format != "text" && format != "json" {
			return fault.Invalid.Errorf("--log-format is text or json")
		}
		out := io.Writer(os.Stderr)
		if file != "" {
			out = &logging.File{Path: filepath.Clean(file)}
			if _, err := out.Write(nil); err != nil {
				return fault.Invalid.Errorf("--log-file: %w", err)
			}
		}
		// A reader of the log that goes away must not take the daemon with it. Commands would inherit an ignored signal.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		var flush func()
		c.log, flush = logging.Start(out, format == "json", level)
		defer flush()
		return run(command, args)
	}
	return command
}
