package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
)

// local returns a command that needs no daemon.
func (c *cli) local(use, short string, args cobra.PositionalArgs, run func(args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(_ *cobra.Command, args []string) error {
		c.began = true
		return run(args)
	}}
}

// remote returns a command that calls the daemon.
func (c *cli) remote(use, short string, args cobra.PositionalArgs, run func(daemon *client.Client, args []string) error) *cobra.Command {
	command := c.local(use, short, args, func(args []string) error {
		daemon, err := c.daemon()
		if err != nil {
			return err
		}
		return run(daemon, args)
	})
	command.ValidArgsFunction = cobra.NoFileCompletions
	return command
}

// forEach returns a command that acts on each of its arguments, and says what it did.
func (c *cli) forEach(use, short string, act func(daemon *client.Client, arg string) (done string, err error)) *cobra.Command {
	return c.remote(use, short, cobra.MinimumNArgs(1), func(daemon *client.Client, args []string) error {
		for _, arg := range args {
			done, err := act(daemon, arg)
			if err != nil {
				return err
			}
			c.say("%s", done)
		}
		return nil
	})
}

func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short}
	command.AddCommand(commands...)
	return command
}

func needSubcommand(command *cobra.Command, args []string) error {
	var names []string
	for _, sub := range command.Commands() {
		names = append(names, sub.Name())
	}
	if len(args) > 0 {
		return fmt.Errorf("unknown command %q%s", args[0], fault.Suggest(args[0], slices.Values(names)))
	}
	return fmt.Errorf("name a command: %s", strings.Join(names, ", "))
}

func (c *cli) withJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return command
}

// naming lets the shell complete a command's arguments with the names of a kind of definition.
func (c *cli) naming(kind string, command *cobra.Command) *cobra.Command {
	command.ValidArgsFunction = func(_ *cobra.Command, _ []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		if daemon, err := c.daemon(); err == nil {
			for found, err := range daemon.Definitions(c.ctx, kind) {
				if err == nil && strings.HasPrefix(found.Name, prefix) {
					names = append(names, found.Name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return command
}

// daemon finds the daemon through the environment, and what that leaves out in the data folder.
func (c *cli) daemon() (*client.Client, error) {
	address, token := os.Getenv("EXECUTIVE_URL"), strings.TrimSpace(os.Getenv("EXECUTIVE_TOKEN"))
	if address != "" && !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if address != "" && token != "" {
		return connect(address, token), nil
	}
	dir, err := datadir.Find(c.data)
	if err != nil {
		return nil, err
	}
	own, err := readLine(dir.URL())
	switch {
	case address == "" && errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf(`no daemon is running on the data folder %s; start one with "executive serve", name its folder with --data, or set EXECUTIVE_URL and EXECUTIVE_TOKEN`, dir)
	case address == "" && err != nil:
		return nil, fmt.Errorf("%w; set EXECUTIVE_URL and EXECUTIVE_TOKEN", err)
	case address != "" && strings.TrimRight(address, "/") != own && !isThisMachine(address):
		// The folder's token is for its own daemon, and must not leave for another.
		return nil, errors.New("EXECUTIVE_URL names another machine, so set EXECUTIVE_TOKEN too")
	}
	if token == "" {
		if token, err = readLine(dir.AdminToken()); err != nil {
			return nil, fmt.Errorf("%w; set EXECUTIVE_TOKEN", err)
		}
	}
	return connect(cmp.Or(address, own), token), nil
}

func connect(address, token string) *client.Client {
	daemon := client.New(address, token)
	daemon.UserAgent = client.CommandLine
	return daemon
}

func isThisMachine(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func readLine(path string) (string, error) {
	line, err := os.ReadFile(path)
	return strings.TrimSpace(string(line)), err
}

// readFile reads a file that the user named, where "-" is standard input. Failing to is wrong usage.
func (c *cli) readFile(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, fault.Invalid.Errorf("%w", err)
		}
		defer file.Close()
	}
	data, err := unlessInterrupted(c, func() ([]byte, error) { return io.ReadAll(io.LimitReader(file, definition.MaxFileSize+1)) })
	switch {
	case err != nil && c.ctx.Err() == nil:
		return nil, fault.Invalid.Errorf("%w", err)
	case len(data) > definition.MaxFileSize:
		return nil, fault.Invalid.Errorf("%s is larger than the limit of %d MB", path, definition.MaxFileSize>>20)
	}
	return data, err
}

// unlessInterrupted leaves a read behind at a signal, since one of standard input cannot be cancelled.
func unlessInterrupted[T any](c *cli, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-c.ctx.Done():
		return *new(T), c.ctx.Err()
	}
}

// first collects up to limit items, or all if that is 0.
func first[T any](items iter.Seq2[T, error], limit int) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if all = append(all, item); len(all) == limit {
			break
		}
	}
	return all, nil
}

func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
