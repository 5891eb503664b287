package cli

import (
	"iter"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/api/client"
)

func (c *cli) notification() *cobra.Command {
	var state, operator string
	list := listing[client.Notification]{
		use: "list", short: "List messages and what became of them, newest first", limit: latest, none: "No notifications.",
		fetch: func(daemon *client.Client, _ []string) iter.Seq2[client.Notification, error] {
			return daemon.Notifications(c.ctx, state, operator)
		},
		heading: []string{"ID", "TIME", "TO", "STATE", "ATTEMPTS", "TITLE", "ERROR"},
		row: func(n client.Notification) []string {
			return []string{n.ID, when(&n.CreatedAt), addressOf(n.Address), n.State, strconv.Itoa(n.Attempts), gist(n.Title), gist(n.Error)}
		},
	}.command(c)
	list.Flags().StringVar(&state, "state", "", "only this `state`: pending, sent or failed")
	list.Flags().StringVar(&operator, "operator", "", "only this `operator`")
	retry := c.forEach("retry ID…", "Send a failed message again, or a waiting one now", func(daemon *client.Client, id string) (string, error) {
		n, err := daemon.Retry(c.ctx, id)
		return "Trying notification " + id + " again, to " + addressOf(n.Address), err
	})
	return group("notification", "List and retry messages", list, retry)
}

func addressOf(a client.Address) string { return phrase(a.Operator, "by "+a.Medium, a.To) }
