package cli

import (
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/api/client"
)

func (c *cli) token() *cobra.Command {
	var role string
	create := c.remote("create NAME --role ROLE", "Issue a token, and print it this once", cobra.ExactArgs(1), func(daemon *client.Client, args []string) error {
		issued, err := daemon.CreateToken(c.ctx, client.TokenRequest{Name: args[0], Role: role})
		if err == nil {
			_, err = fmt.Fprintln(c.out, issued.Token)
		}
		return err
	})
	create.Flags().StringVar(&role, "role", "", "the `role`: viewer, operator, editor or admin")
	cobra.CheckErr(create.MarkFlagRequired("role"))
	list := listing[client.Token]{
		use: "list", short: "List the tokens", none: "No tokens.",
		fetch:   func(daemon *client.Client, _ []string) iter.Seq2[client.Token, error] { return daemon.Tokens(c.ctx) },
		heading: []string{"NAME", "ROLE", "CREATED", "BY"},
		row:     func(t client.Token) []string { return []string{t.Name, t.Role, when(&t.CreatedAt), t.CreatedBy} },
	}
	revoke := c.forEach("revoke NAME…", "End a token, and its dashboard sessions", func(daemon *client.Client, name string) (string, error) {
		return fmt.Sprintf("Revoked token %q", name), daemon.RevokeToken(c.ctx, name)
	})
	return group("token", "Issue and revoke tokens", create, list.command(c), revoke)
}

func (c *cli) signIn() *cobra.Command {
	return c.remote("sign-in", "Print a link that opens the dashboard, once", cobra.NoArgs, func(daemon *client.Client, _ []string) error {
		link, err := daemon.SignInLink(c.ctx)
		if err == nil {
			_, err = fmt.Fprintln(c.out, link.URL)
		}
		return err
	})
}
