package alerts

import (
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/alerts/logs"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// firstUserNumber is where the numbers of a server's own errors end.
const firstUserNumber = 50000

// warnIfUnreachable says so when no source of events, as things are defined, would fire the alert.
func warnIfUnreachable(c *definition.Check, m *Match) {
	const never = "this alert can never fire: "
	numbers, source := m.AllNumbers(), store.Fold(m.Source)
	all := func(test func(int) bool) bool {
		return len(numbers) > 0 && !slices.ContainsFunc(numbers, func(n int) bool { return !test(n) })
	}
	least, _ := m.Severities()
	fromOutside := source != "" && !slices.Contains(eventlog.OwnSources, source)
	followed := logs.Follows(c.Tx, m.Server)
	serversOwn := all(func(n int) bool { return n < firstUserNumber && !eventlog.IsOwnNumber(n) }) ||
		(len(numbers) == 0 && least > eventlog.Error)
	_, taskErr := tasks.Definitions.Find(c.Tx, m.Task)
	_, serverErr := servers.Definitions.Find(c.Tx, m.Server)

	switch {
	case all(func(n int) bool { return slices.Contains(m.Except, n) }):
		c.At("except").Warnf(never + "it excepts every number that it matches")
	case m.Task != "" && taskErr != nil:
		c.At("task").Warnf(never+"there is %v", taskErr)
	case fromOutside && (m.Task != "" || all(eventlog.IsOwnNumber)):
		c.At("source").Warnf(never+"only Executive's own events have a task or its own numbers, and their source is one of %s",
			strings.Join(eventlog.OwnSources, ", "))
	case (source == eventlog.SourceRun || all(eventlog.IsOwnNumber)) && least > eventlog.Error:
		c.At("severity").Warnf(never+"Executive's own events have severity %d at most", eventlog.Error)
	case source == eventlog.SourceRun && all(func(n int) bool { return n < eventlog.RunSucceeded || n > eventlog.RunLate }):
		c.At("number").Warnf(never+"the events of runs have the numbers %d to %d", eventlog.RunSucceeded, eventlog.RunLate)
	case source == eventlog.SourceLog && !followed:
		c.At("source").Warnf(never + "no log that it could match is followed; add one under logs")
	case m.Server != "" && serverErr != nil && !followed && !fromOutside:
		c.At("server").Warnf("only events sent to the API can fire this alert, as there is %v", serverErr)
	case source == "" && m.Task == "" && serversOwn && !followed:
		c.Warnf("no server's log is followed, so this alert sees the errors of Executive's own steps but not of other sessions; add one under logs")
	}
}
