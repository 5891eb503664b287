package msdb

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// A memo keeps what the procedures were told and a definition cannot say, such as a step's tokens or a jump to a step
// that is yet to come. The definition is the truth: a memo's rows count only while its digest still fits.
type memo struct {
	Row    row    `json:"row"`
	Steps  []row  `json:"steps,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Schedules holds the ids of a job's schedules, by the digest of each.
	Schedules map[string][]string `json:"schedules,omitempty"`
	// Draft is a job that is no task, because it has no step.
	Draft *tasks.Task `json:"draft,omitempty"`
	Saved time.Time   `json:"saved"`
}

// memos are keyed by noun, and then by the catalogue's key.
var memos = store.NewTable[memo]("msdb-memos")

// The nouns. The first four are those of definitions, and the others are kept as memos alone.
const (
	taskNoun     = "task"
	alertNoun    = "alert"
	operatorNoun = "operator"
	channelNoun  = "channel"
	scheduleNoun = "schedule"
	categoryNoun = "category"
	profileNoun  = "profile"
)

// A ref is one entry of the catalogue.
type ref struct{ noun, key string }

func (r ref) storeKey() store.Key { return store.Text(r.noun).Text(r.key) }

func (r ref) memo(tx *store.Tx) memo {
	m, _ := memos.Get(tx, r.storeKey())
	return m
}

// stored returns the definition's version, which is empty if there is none, and the digest that a memo must have.
func (r ref) stored(tx *store.Tx) (version, digest string) {
	switch r.noun {
	case taskNoun:
		return lookup(tx, tasks.Definitions, r.key, taskDigest)
	case alertNoun:
		return lookup(tx, alerts.Definitions, r.key, alertDigest)
	case operatorNoun:
		return lookup(tx, notify.Operators, r.key, operatorDigest)
	case channelNoun:
		return lookup(tx, notify.Channels, r.key, func(notify.Account) string { return "" })
	}
	return "", ""
}

func lookup[T any](tx *store.Tx, table definition.Table[T], name string, digest func(T) string) (string, string) {
	if record, ok := table.Lookup(tx, name); ok {
		return record.Version(), digest(record.Spec)
	}
	return "", ""
}

// A version tells one state of an entry from any other.
type version struct {
	definition string
	memo       int64
}

func (m memo) stamp() int64 {
	if m.Saved.IsZero() {
		return 0
	}
	return m.Saved.UnixNano()
}

func digestOf(parts ...any) string {
	text, _ := json.Marshal(parts) // they were stored as JSON
	digest := sha256.Sum256(text)
	return fmt.Sprintf("%x", digest[:12])
}

func taskDigest(t tasks.Task) string { return digestOf(t.Steps, t.StartAt, t.Notify) }

func alertDigest(a alerts.Alert) string {
	a.Enabled = nil
	return digestOf(a)
}

func operatorDigest(o notify.Operator) string {
	o.Enabled = nil
	return digestOf(o)
}

// ChannelOf returns the channel that mail for a profile leaves through. A name that is no profile's is a channel's own.
func ChannelOf(tx *store.Tx, profile string) string {
	for _, m := range memos.Scan(tx, store.Range{Prefix: store.Text(profileNoun)}) {
		if key(m.Row["name"]) == key(profile) || profile == "" && m.Row.int("is_default") == 1 {
			if account := m.Row["account_name"]; account != "" {
				return account
			}
		}
	}
	return profile
}
