package audit

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// A Version is a definition as one change left it. Its secrets are not kept.
type Version struct {
	Kind     string    `json:"kind"`
	Name     string    `json:"name"`
	Revision int       `json:"revision"`
	Time     time.Time `json:"time"`
	By       string    `json:"by"`
	Door     auth.Door `json:"door"`
	Action   string    `json:"action"`
	Detail   string    `json:"detail,omitempty"`
	// YAML is empty after a deletion. Diff is how it differs from the version before.
	YAML string `json:"yaml,omitempty"`
	Diff string `json:"diff,omitempty"`
}

type storedVersion struct {
	Version
	Spec json.RawMessage `json:"spec,omitempty"`
}

var versions = store.NewTable[storedVersion]("versions")

func versionsOf(kind, name string) store.Key { return store.Text(kind).Name(name) }

func versionKey(kind, name string, revision int) store.Key {
	return versionsOf(kind, name).ID(uint64(revision))
}

// A Change makes a new version.
type Change struct {
	Action, Kind, Name, Detail string
	Revision                   int
	// Spec is the definition as users write it, in JSON, or nil if it is deleted.
	Spec json.RawMessage
}

// RecordChange is Record for a change that makes a version.
func RecordChange(tx *store.Tx, by auth.Principal, c Change) {
	e := add(tx, by, Entry{Action: c.Action, Kind: c.Kind, Name: c.Name, Detail: c.Detail, Revision: c.Revision})
	version := Version{Kind: c.Kind, Name: c.Name, Revision: c.Revision, Time: e.Time, By: e.By, Door: e.Door, Action: e.Action, Detail: e.Detail}
	versions.Put(tx, versionKey(c.Kind, c.Name, c.Revision), storedVersion{version, c.Spec})
}

// LastRevision returns the number of the latest version, even if that is a deletion, or 0.
func LastRevision(tx *store.Tx, kind, name string) int {
	if key := versions.First(tx, store.Range{Prefix: versionsOf(kind, name), Reverse: true}); key != nil {
		return int(key.LastID())
	}
	return 0
}

// A pair is a version, and the definition before it.
type pair struct {
	storedVersion
	before json.RawMessage
	// orphan says that the version before is no longer kept.
	orphan bool
}

func pairAt(tx *store.Tx, kind, name string, revision int) pair {
	now, _ := versions.Get(tx, versionKey(kind, name, revision))
	before, kept := versions.Get(tx, versionKey(kind, name, revision-1))
	return pair{now, before.Spec, !kept && now.Action != Create}
}

func (l *Log) render(p pair) (yaml, diff string, err error) {
	var texts [2]string
	for i, spec := range []json.RawMessage{p.before, p.Spec} {
		if spec != nil && err == nil {
			texts[i], err = l.toYAML(spec)
		}
	}
	if err != nil || p.orphan {
		return texts[1], "", err
	}
	return texts[1], udiff.Unified(fmt.Sprint("revision ", p.Revision-1), fmt.Sprint("revision ", p.Revision), texts[0], texts[1]), nil
}

const readVersions = "read definitions"

// Versions returns a page of a definition's versions, newest first.
func (l *Log) Versions(p auth.Principal, kind, name string, page store.Page) (store.List[Version], error) {
	list, err := l.listVersions(p, versionsOf(kind, name), page)
	if err == nil && len(list.Items) == 0 && page.Cursor == "" {
		err = fault.NotFound.Errorf("no %s %q, now or in the audit", kind, name)
	}
	return list, err
}

// AllVersions returns a page of every definition's versions.
func (l *Log) AllVersions(p auth.Principal, page store.Page) (store.List[Version], error) {
	return l.listVersions(p, nil, page)
}

func (l *Log) listVersions(p auth.Principal, prefix store.Key, page store.Page) (list store.List[Version], err error) {
	if err := p.Require(auth.Viewer, readVersions); err != nil {
		return list, err
	}
	var pairs []pair
	err = l.db.View(func(tx *store.Tx) error {
		stored, err := versions.List(tx, store.Range{Prefix: prefix, Reverse: true}, page, nil)
		for _, v := range stored.Items {
			pairs = append(pairs, pairAt(tx, v.Kind, v.Name, v.Revision))
		}
		list.Next = stored.Next
		return err
	})
	list.Items = make([]Version, len(pairs))
	for i := 0; i < len(pairs) && err == nil; i++ {
		list.Items[i] = pairs[i].Version
		list.Items[i].YAML, list.Items[i].Diff, err = l.render(pairs[i])
	}
	return list, err
}

// Version returns one version, and its definition as JSON.
func (l *Log) Version(p auth.Principal, kind, name string, revision int) (v Version, spec json.RawMessage, err error) {
	if err := p.Require(auth.Viewer, readVersions); err != nil {
		return v, nil, err
	}
	found, err := store.Read(l.db, func(tx *store.Tx) (pair, error) { return pairAt(tx, kind, name, revision), nil })
	if err != nil {
		return v, nil, err
	}
	if v = found.Version; v.Revision == 0 {
		return v, nil, fault.NotFound.Errorf("no revision %d of %s %q is kept", revision, kind, name)
	}
	v.YAML, v.Diff, err = l.render(found)
	return v, found.Spec, err
}
