// Package logs turns the entries of database servers' logs into events.
package logs

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
)

// A Log is a file to follow or, with no Path, the error log of a SQL Server.
type Log struct {
	Description string `json:"description,omitempty"`
	// Path may have wildcards in its last part, for a server that begins each file under a new name.
	Path string `json:"path,omitempty"`
	// Format is postgres, mysql or plain, and Pattern an expression with named groups in its place.
	Format  string `json:"format,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	// Server is the name that the events carry.
	Server string `json:"server,omitempty"`
	// Severity is the least that an entry needs to become an event.
	Severity int                 `json:"severity,omitempty"`
	Every    definition.Duration `json:"every,omitempty"`
	// Notify hears when the log cannot be read.
	Notify []string `json:"notify,omitempty"`
}

// Definitions holds the logs' definitions.
var Definitions = definition.NewTable[Log]("log")

type record = definition.Record[Log]

func (l *Log) every() time.Duration {
	if l.Path == "" {
		return cmp.Or(time.Duration(l.Every), 15*time.Second)
	}
	return cmp.Or(time.Duration(l.Every), time.Second)
}

// Follows reports whether some log gives events for the server, or any at all if that is empty.
func Follows(tx *store.Tx, server string) bool {
	for log := range Definitions.All(tx) {
		if server == "" || store.Fold(log.Spec.Server) == store.Fold(server) {
			return true
		}
	}
	return false
}

// Kind returns the rules for logs.
func (f *Follower) Kind() definition.Kind[Log] {
	return definition.Kind[Log]{Table: Definitions, Role: auth.Admin, Check: f.check, Changed: f.changed}
}

func (f *Follower) check(c *definition.Check, l, _ *Log) {
	const leastEvery = definition.Duration(100 * time.Millisecond)
	definition.OneOf(c.At("format"), &l.Format, "postgres", "mysql", "plain")
	_, badWildcard := filepath.Match(filepath.Base(l.Path), "")
	switch {
	case l.Path == "" && (l.Server == "" || l.Format+l.Pattern != ""):
		c.Errorf("a log needs a path, or else just the server of a SQL Server whose error log is to be read")
	case l.Path == "":
		c.At("server").Refer(servers.Definitions.Noun(), l.Server)
	case !filepath.IsAbs(l.Path) || badWildcard != nil:
		c.At("path").Errorf("this must be a file's full path, with any wildcards in its last part")
	case l.Format != "" && l.Pattern != "":
		c.Errorf("write only one of format and pattern")
	default:
		if c.At("path").AllowFile(l.Path); f.Node != "" {
			c.At("path").Warnf("only the node that leads reads logs, so this one must be on storage that all nodes share")
		}
		_, err := l.parser()
		c.At("pattern").Err(err)
	}
	if l.Severity < 0 || l.Severity > eventlog.MaxSeverity {
		c.At("severity").Errorf("%d is not between 0 and %d", l.Severity, eventlog.MaxSeverity)
	}
	if l.Every != 0 && l.Every < leastEvery {
		c.At("every").Errorf("this must be at least %s", leastEvery)
	}
	for i, name := range l.Notify {
		c.At("notify", i).Refer(notify.Operators.Noun(), name)
	}
}

func (f *Follower) changed(tx *store.Tx, old, now *record) error {
	if old != nil && (now == nil || old.Spec.Path != now.Spec.Path || (now.Spec.Path == "" && old.Spec.Server != now.Spec.Server)) {
		positions.Delete(tx, store.ID(old.ID))
	}
	if now == nil {
		return f.Health(tx, Health{Name: old.Name, Log: old.Spec, Gone: true})
	}
	return nil
}
