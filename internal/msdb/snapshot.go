package msdb

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/schedule"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// A snapshot is the stored definitions, and the catalogue that they read as.
type snapshot struct {
	*catalog
	// These have the catalogue's keys. A draft's record has no id.
	records       map[string]*timedTask
	alertSpecs    map[string]alerts.Alert
	operatorSpecs map[string]notify.Operator
	accountSpecs  map[string]notify.Account
	versions      map[ref]version
}

type timedTask struct {
	tasks.Record
	compiled schedule.Union
	created  time.Time
	memo     memo
}

func (s *Service) read(tx *store.Tx) (*snapshot, error) {
	n := &snapshot{
		newCatalog(), map[string]*timedTask{}, map[string]alerts.Alert{}, map[string]notify.Operator{}, map[string]notify.Account{}, map[ref]version{},
	}
	for noun, rows := range n.plainRows() {
		for k, m := range memos.Scan(tx, store.Range{Prefix: store.Text(noun)}) {
			r := ref{noun, k[len(noun)+1:].FirstText()}
			rows[r.key], n.versions[r] = m.Row, version{memo: m.stamp()}
		}
	}
	if err := s.readTasks(tx, n); err != nil {
		return nil, err
	}
	n.readJobs()
	for record := range notify.Operators.All(tx) {
		k, o := key(record.Name), record.Spec
		r := n.recall(tx, ref{operatorNoun, k}, record.Version(), operatorDigest(o), operatorRow(o))
		r["name"], r["enabled"] = record.Name, flag(o.Enabled == nil || *o.Enabled)
		n.operators[k], n.operatorSpecs[k] = r, o
	}
	for record := range alerts.Definitions.All(tx) {
		k, a := key(record.Name), record.Spec
		r := n.recall(tx, ref{alertNoun, k}, record.Version(), alertDigest(a), n.alertRow(a))
		r["name"], r["enabled"] = record.Name, flag(a.IsEnabled())
		n.alerts[k], n.alertSpecs[k] = r, a
	}
	for record := range notify.Channels.All(tx) {
		if k := key(record.Name); record.Spec.Type == notify.TypeSMTP {
			r := n.recall(tx, ref{channelNoun, k}, record.Version(), "", accountRow(record.Spec))
			r["name"], n.accounts[k], n.accountSpecs[k] = record.Name, r, record.Spec
		}
	}
	return n, nil
}

// plainRows returns the parts of the catalogue that are kept as memos alone, by noun.
func (c *catalog) plainRows() map[string]map[string]row {
	return map[string]map[string]row{scheduleNoun: c.schedules, categoryNoun: c.categories, profileNoun: c.profiles}
}

// recall returns a definition's row as the procedures left it, or else as it was derived.
func (n *snapshot) recall(tx *store.Tx, r ref, stored, digest string, derived row) row {
	m := r.memo(tx)
	if n.versions[r] = (version{stored, m.stamp()}); m.Row != nil && m.Digest == digest {
		derived = m.Row
	}
	return derived.with(row{originColumn: r.key})
}

func (s *Service) readTasks(tx *store.Tx, n *snapshot) (err error) {
	for record := range tasks.Definitions.All(tx) {
		t := &timedTask{Record: record}
		if t.compiled, t.created, err = s.Tasks.TimetableIn(tx, &t.Record); err != nil {
			return err
		}
		k := key(record.Name)
		n.records[k], n.versions[ref{taskNoun, k}] = t, version{definition: record.Version()}
	}
	for _, m := range memos.Scan(tx, store.Range{Prefix: store.Text(taskNoun)}) {
		r := ref{taskNoun, key(m.Row["name"])}
		n.versions[r] = version{n.versions[r].definition, m.stamp()}
		switch t := n.records[r.key]; {
		case t == nil && m.Draft != nil:
			t = &timedTask{memo: m, created: m.Saved}
			t.Name, t.Spec, t.UpdatedAt = m.Row["name"], *m.Draft, m.Saved
			t.compiled, _, _ = s.Tasks.TimetableIn(tx, &t.Record) // its calendar may have gone
			n.records[r.key] = t
		case t != nil && m.Draft == nil:
			t.memo = m
		}
	}
	return nil
}

func (n *snapshot) readJobs() {
	// An id that a memo holds is not computed for anything else.
	taken := map[string]bool{}
	for _, t := range n.records {
		taken[t.memo.Row["job_id"]] = true
		for _, id := range slices.Concat(slices.Collect(maps.Values(t.memo.Schedules))...) {
			taken[id] = true
		}
	}
	unused := func(id string, another func(string) string) string {
		for taken[id] {
			id = another(id)
		}
		taken[id] = true
		return id
	}
	for _, t := range inOrder(n.records) {
		j := t.job()
		if j.Row["job_id"] = t.memo.Row["job_id"]; j.Row["job_id"] == "" {
			j.Row["job_id"] = unused(jobID(t.Name), jobID)
		}
		j.Row["category_name"] = n.category(jobClass, t.Spec.Category)["name"]
		known := maps.Clone(t.memo.Schedules)
		for i, spec := range t.Spec.Schedules {
			var id string
			if digest := digestOf(spec); len(known[digest]) > 0 {
				id, known[digest] = known[digest][0], known[digest][1:]
			} else {
				id = unused(idOf(t.Name+digest), idOf)
			}
			if j.Schedules = append(j.Schedules, id); n.schedules[id] == nil {
				n.schedules[id] = t.scheduleRow(i).with(row{"schedule_id": id, "schedule_uid": jobID("schedule " + id), nativeColumn: "1"})
			}
		}
		n.jobs[key(t.Name)] = j
	}
}

func (t *timedTask) job() *job {
	j := &job{Row: t.memo.Row.with(), Steps: slices.Clone(t.memo.Steps)}
	if t.memo.Row == nil || t.ID != 0 && t.memo.Digest != taskDigest(t.Spec) {
		j = jobOf(&t.Spec)
	}
	// A job that has no server yet is a disabled task, whatever its own column says.
	if t.ID != 0 && (t.Spec.IsEnabled() || j.Row.has(serverColumn)) {
		j.Row["enabled"], j.Row[serverColumn] = flag(t.Spec.IsEnabled()), "(local)"
	}
	maps.Copy(j.Row, row{
		"name": t.Name, "description": t.Spec.Description, "owner_login_name": cmp.Or(t.Spec.Owner, t.Author.Name), originColumn: key(t.Name),
		"date_created": dateTime(t.created), "date_modified": dateTime(t.UpdatedAt), "version_number": itoa(max(1, t.Revision)),
	})
	for i, s := range j.Steps {
		j.Steps[i] = s.with(row{originColumn: itoa(i + 1)})
	}
	return j
}
