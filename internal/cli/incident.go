package cli

import (
	"iter"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/executive-sql/executive/api/client"
)

func (c *cli) incident() *cobra.Command {
	var f client.IncidentFilter
	var all bool
	list := listing[client.Incident]{
		use: "list", short: "List the incidents that are not resolved", limit: latest, none: "No incidents.",
		fetch: func(daemon *client.Client, _ []string) iter.Seq2[client.Incident, error] {
			f.Unresolved = !all
			return daemon.Incidents(c.ctx, f)
		},
		heading: []string{"ID", "STATE", "ABOUT", "OPENED", "COUNT", "LATEST"},
		row: func(i client.Incident) []string {
			about := phrase(labelled("alert", i.Alert), labelled("task", i.Task))
			return []string{i.ID, i.State, about, when(&i.OpenedAt), strconv.Itoa(i.Count), gist(i.Title)}
		},
	}.command(c)
	list.Flags().BoolVar(&all, "all", false, "list the resolved ones too")
	list.Flags().StringVar(&f.Alert, "alert", "", "only this `alert`")
	list.Flags().StringVar(&f.Task, "task", "", "only this `task`")

	acknowledge := c.forEach("acknowledge ID…", "Say that someone is dealing with an incident", func(daemon *client.Client, id string) (string, error) {
		incident, err := daemon.Acknowledge(c.ctx, id)
		return "Acknowledged incident " + id + ": " + gist(incident.Title), err
	})
	acknowledge.Aliases = []string{"ack"}
	resolve := c.forEach("resolve ID…", "Close an incident", func(daemon *client.Client, id string) (string, error) {
		incident, err := daemon.Resolve(c.ctx, id)
		return "Resolved incident " + id + ": " + gist(incident.Title), err
	})
	return group("incident", "List, acknowledge and resolve incidents", list, acknowledge, resolve)
}
