package msdb

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/importer"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/store"
)

// An edit is what a transaction's calls have made of a snapshot.
type edit struct {
	*catalog
	from    *snapshot
	session *session
	// with commits together with the definitions, and then follows them.
	with []func(*store.Tx) error
	then []func(context.Context) error
}

// review refuses a call whose changes cannot run, and warns of those that need attention.
func (e edit) review(previous *catalog, call *queryengine.Call) error {
	for _, note := range fewest(e.revise(previous).notes) {
		switch note.Verdict {
		case importer.CannotRun:
			return types.Errorf(14234, "The change was refused: %s.", note.Text)
		case importer.NeedsAttention:
			call.Warn("Warning: " + note.Text + ".")
		}
	}
	return nil
}

func (e edit) Check(ctx context.Context) error { return e.store(ctx, true) }

func (e edit) Commit(ctx context.Context) error {
	if err := e.store(ctx, false); err != nil {
		return err
	}
	for _, effect := range e.then {
		if err := effect(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e edit) store(ctx context.Context, dryRun bool) error {
	r := e.revise(e.from.catalog)
	document, err := definition.YAML(r.put)
	if err != nil {
		return err
	}
	err = e.session.Catalog.Revise(ctx, e.session.caller.Author, definition.Revision{
		Put: definition.File{Data: document}, Delete: r.remove, DryRun: dryRun, Before: r.checkVersions, After: r.finish,
	})
	if _, refused := errors.AsType[definition.Problems](err); refused {
		return types.Errorf(14234, "The change was refused: %s.", importer.Reasons(err))
	}
	return err
}

// A revision is what must be stored for an edit.
type revision struct {
	edit
	notes []importer.Note
	// put holds definitions by section and name, and remove their names by noun.
	put    map[string]map[string]any
	remove map[string][]string
	// enable holds the tasks of which only that has changed. They keep their authors, whose rights their steps have.
	enable map[string]bool
	// memos has every entry that has changed, with nil for one that is gone.
	memos map[ref]*memo
}

// revise translates the entries that differ from those of an earlier catalogue.
func (e edit) revise(earlier *catalog) *revision {
	r := &revision{edit: e, put: map[string]map[string]any{}, remove: map[string][]string{}, enable: map[string]bool{}, memos: map[ref]*memo{}}
	t, from := &translation{catalog: e.catalog, before: e.from.catalog}, e.from
	for _, k := range keysOf(e.jobs, earlier.jobs) {
		j := e.jobs[k]
		if j != earlier.jobs[k] || slices.ContainsFunc(j.Schedules, func(id string) bool { return !sameRows(e.schedules, earlier.schedules, id) }) {
			r.reviseJob(t, k, j)
		}
	}
	for _, k := range keysOf(e.operators, earlier.operators) {
		if o := e.operators[k]; !sameRows(e.operators, earlier.operators, k) && r.keeps(ref{operatorNoun, k}, o) {
			r.define(operatorNoun, o, t.operator(o, from.operators[o[originColumn]], from.operatorSpecs[o[originColumn]]))
		}
	}
	for _, k := range keysOf(e.alerts, earlier.alerts) {
		a := e.alerts[k]
		if changed := !sameRows(e.alerts, earlier.alerts, k) || e.responder(a) != earlier.responder(a); changed && r.keeps(ref{alertNoun, k}, a) {
			r.define(alertNoun, a, t.alert(a, from.alerts[a[originColumn]], from.alertSpecs[a[originColumn]]))
		}
	}
	for _, k := range keysOf(e.accounts, earlier.accounts) {
		if a := e.accounts[k]; !sameRows(e.accounts, earlier.accounts, k) && r.keeps(ref{channelNoun, k}, a) {
			r.memos[ref{channelNoun, k}] = nil // it would hold the password
			r.define(channelNoun, a, a.channel(from.accounts[a[originColumn]], from.accountSpecs[a[originColumn]]))
		}
	}
	for noun, rows := range e.plainRows() {
		old := earlier.plainRows()[noun]
		for _, k := range keysOf(rows, old) {
			if !sameRows(rows, old, k) && !rows[k].has(nativeColumn) {
				r.keeps(ref{noun, k}, rows[k])
			}
		}
	}
	r.notes = t.notes
	return r
}

func keysOf[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// keeps makes a row the entry's memo, or removes the entry if there is no row.
func (r *revision) keeps(entry ref, now row) bool {
	if r.memos[entry] = nil; now != nil {
		r.memos[entry] = &memo{Row: now}
	} else if r.from.versions[entry].definition != "" {
		r.remove[entry.noun] = append(r.remove[entry.noun], entry.key)
	}
	return now != nil
}

func (r *revision) define(noun string, from row, spec any) {
	if r.put[noun+"s"] == nil {
		r.put[noun+"s"] = map[string]any{}
	}
	r.put[noun+"s"][from["name"]] = spec
}

func (r *revision) reviseJob(t *translation, k string, j *job) {
	entry := ref{taskNoun, k}
	if j == nil || len(j.Steps) == 0 {
		if r.keeps(entry, nil); j == nil {
			return
		}
	}
	origin := j.Row[originColumn]
	base := cmp.Or(r.from.records[origin], &timedTask{})
	if base.Name == "" {
		base.Spec = t.NewTask(true)
	}
	task := t.task(j, r.from.jobs[origin], base.Spec)
	task.Enabled, task.StartDisabled = base.Spec.Enabled, false
	same := base.ID != 0 && base.Name == j.Row["name"] && digestOf(task) == digestOf(base.Spec)
	task.Enabled = new(j.Row.int("enabled") == 1 && j.Row.has(serverColumn))

	m := &memo{Row: j.Row, Steps: j.Steps, Schedules: map[string][]string{}}
	for i, spec := range task.Schedules {
		digest := digestOf(spec)
		m.Schedules[digest] = append(m.Schedules[digest], j.Schedules[i])
	}
	switch r.memos[entry] = m; {
	case len(j.Steps) == 0:
		m.Draft = &task
	case same:
		r.enable[base.Name] = *task.Enabled
	default:
		r.define(taskNoun, j.Row, task)
	}
}

func (r *revision) checkVersions(tx *store.Tx) error {
	for entry := range r.memos {
		stored, _ := entry.stored(tx)
		// Two scripts may well add the same category.
		if entry.noun != categoryNoun && r.from.versions[entry] != (version{stored, entry.memo(tx).stamp()}) {
			return fault.Conflict.Errorf("the %s %q has been changed by someone else since this transaction read it; run the script again", entry.noun, entry.key)
		}
	}
	return nil
}

func (r *revision) finish(tx *store.Tx) error {
	for name, enabled := range r.enable {
		if err := r.session.Tasks.Enabling(r.session.caller.Author, name, enabled)(tx); err != nil {
			return err
		}
	}
	for entry, m := range r.memos {
		if m == nil {
			memos.Delete(tx, entry.storeKey())
			continue
		}
		_, m.Digest = entry.stored(tx)
		m.Saved = time.Now()
		memos.Put(tx, entry.storeKey(), *m)
	}
	for _, effect := range r.with {
		if err := effect(tx); err != nil {
			return err
		}
	}
	return nil
}
