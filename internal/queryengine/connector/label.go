package connector

import (
	"context"
	"strings"
)

// Label says whose work a connection does. Servers show it as the application name.
type Label struct {
	// Run is a tag of up to 32 letters, digits, hyphens and underscores that no other run has, on any daemon.
	Run        string
	Task, Step string
}

// SessionEnder is a source whose server can outlive the daemon in the middle of a statement.
type SessionEnder interface {
	// EndSessions ends every session on the server that is labelled with one of the run tags,
	// and returns once they are gone, with their transactions rolled back.
	EndSessions(ctx context.Context, runs []string) error
}

// RunMark precedes the run's tag, which ends an application name.
const RunMark = " ex:"

// ApplicationName writes the label as "task/step ex:RUN" in at most limit characters, shortening
// task and step but never the tag. It holds only printable ASCII, and no quote or backslash.
func (l Label) ApplicationName(limit int) string {
	task, step, tag := printable(l.Task), printable(l.Step), ""
	if l.Run != "" {
		tag = RunMark + printable(l.Run)
	}
	if task == "" {
		task = "executive"
	}
	if step != "" {
		step = "/" + step
	}
	room := max(limit-len(tag), 0)
	step = step[:min(len(step), max(room/2, room-len(task)))]
	return task[:min(len(task), room-len(step))] + step + tag
}

// Tag returns a run tag as application names spell it.
func Tag(run string) string { return printable(run) }

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '\'' || r == '\\' {
			return '?'
		}
		return r
	}, s)
}
