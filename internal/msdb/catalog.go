// Package msdb is SQL Server Agent's procedures and tables, over tasks, alerts and operators.
//
// The procedures work on a catalogue of rows in Agent's own shape. A session on the daemon reads that
// from the definitions and writes its changes back. An import begins with an empty one, and prints it.
package msdb

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/importer"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/store"
)

// A catalog is all of msdb's definitions. Its values never change: a procedure works
// on a clone, and replaces what it edits, so that a rollback has an earlier one to return to.
type catalog struct {
	// These are keyed by folded name.
	jobs               map[string]*job
	alerts, operators  map[string]row
	categories         map[string]row // the key begins with the class
	accounts, profiles map[string]row
	// schedules are keyed by id.
	schedules map[string]row
	// latest is the key of the job last edited, which the next call nearly always wants.
	latest string
}

// A job is a row of sysjobs, with its steps in order and the ids of its schedules.
type job struct {
	Row       row
	Steps     []row
	Schedules []string
}

// A row holds columns by name, as text. One that is absent is NULL.
type row map[string]string

// Columns of our own, which no table shows.
const (
	// atColumn and lineColumn say where an imported script made the row.
	atColumn, lineColumn = "_file", "_line"
	// originColumn ties a row to the definition, or the step of it, that it was read from.
	originColumn = "_origin"
	// serverColumn is set once sp_add_jobserver has made a job one that Agent would run.
	serverColumn = "_server"
	// nativeColumn marks what was not made by Agent's procedures.
	nativeColumn = "_native"
	// groupColumn is 1 for a step that runs on several servers.
	groupColumn = "_group"
	// wordsColumn describes a native schedule.
	wordsColumn = "_words"
	// gapColumn marks what stands for a step whose number an imported script has skipped.
	gapColumn = "_gap"
	// replacesColumn says where an imported script made an earlier job of the same name.
	replacesColumn = "_replaces"
)

func newCatalog() *catalog {
	c := &catalog{map[string]*job{}, map[string]row{}, map[string]row{}, map[string]row{}, map[string]row{}, map[string]row{}, map[string]row{}, ""}
	for _, builtIn := range []struct {
		id, class int
		name      string
	}{
		{0, jobClass, uncategorized}, {2, jobClass, "[Uncategorized (Multi-Server)]"}, {3, jobClass, "Database Maintenance"},
		{98, alertClass, "[Uncategorized]"}, {99, operatorClass, "[Uncategorized]"},
	} {
		c.categories[categoryKey(builtIn.class, builtIn.name)] = row{
			"category_id": itoa(builtIn.id), "category_class": itoa(builtIn.class), "category_type": "1", "name": builtIn.name,
		}
	}
	return c
}

func (c *catalog) clone() *catalog {
	return &catalog{
		maps.Clone(c.jobs), maps.Clone(c.alerts), maps.Clone(c.operators), maps.Clone(c.categories),
		maps.Clone(c.accounts), maps.Clone(c.profiles), maps.Clone(c.schedules), c.latest,
	}
}

// key is a name as the catalogue holds it. SQL Server's procedures trim names too.
func key(name string) string { return store.Fold(strings.TrimSpace(name)) }

// edit puts a copy in a job's place, and returns it to be changed. Its steps' rows are still shared.
func (c *catalog) edit(j *job) *job {
	j = &job{maps.Clone(j.Row), slices.Clone(j.Steps), slices.Clone(j.Schedules)}
	c.latest = key(j.Row["name"])
	c.jobs[c.latest] = j
	return j
}

func (c *catalog) jobWithID(id string) *job {
	if j := c.jobs[c.latest]; j != nil && j.Row["job_id"] == id {
		return j
	}
	for _, j := range c.jobs {
		if j.Row["job_id"] == id {
			return j
		}
	}
	return nil
}

// jobID is computed from the name, so that a task has the same one wherever it is defined.
func jobID(name string) string {
	digest := sha256.Sum256([]byte(key(name)))
	return types.NewString(types.UniqueIdentifier, string(digest[:16])).String()
}

// noJob is the job_id of an alert that starts none.
const noJob = "00000000-0000-0000-0000-000000000000"

// inOrder returns a map's values in the order of their keys.
func inOrder[T any](m map[string]T) []T {
	values := make([]T, 0, len(m))
	for _, k := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[k])
	}
	return values
}

// computedIDs is where the ids begin that come from names rather than from counting.
const computedIDs = 1_000_000

var itoa = strconv.Itoa

func (r row) int(column string) int {
	n, _ := strconv.Atoi(r[column])
	return n
}

func (r row) has(column string) bool {
	_, ok := r[column]
	return ok
}

// with returns a copy in which the others' columns replace r's.
func (r row) with(others ...row) row {
	merged := row{}
	maps.Copy(merged, r)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

func (r row) without(columns ...string) row {
	r = r.with()
	for _, column := range columns {
		delete(r, column)
	}
	return r
}

// differs reports whether r is new, or differs from was in any of the columns.
func (r row) differs(was row, columns ...string) bool {
	return was == nil || slices.ContainsFunc(columns, func(column string) bool { return r[column] != was[column] })
}

func (r row) place() importer.Place {
	return importer.Place{File: r[atColumn], Line: r.int(lineColumn)}
}

// rowOf reads "column=value" pairs.
func rowOf(pairs string) row {
	r := row{}
	for pair := range strings.FieldsSeq(pairs) {
		column, value, _ := strings.Cut(pair, "=")
		r[column] = value
	}
	return r
}

// The classes of category.
const (
	jobClass = 1 + iota
	alertClass
	operatorClass
)

const uncategorized = "[Uncategorized (Local)]"

func categoryKey(class int, name string) string { return itoa(class) + key(name) }

// category returns the named category, which it adds if there is none.
func (c *catalog) category(class int, name string) row {
	name = cmp.Or(strings.TrimSpace(name), uncategorized)
	k := categoryKey(class, name)
	if c.categories[k] == nil {
		c.categories[k] = row{"category_id": idOf(k), "category_class": itoa(class), "category_type": "1", "name": name}
	}
	return c.categories[k]
}

func missing(parameter, value string) error {
	return types.Errorf(14262, "The specified @%s ('%s') does not exist.", parameter, value)
}

func taken(parameter, value string) error {
	return types.Errorf(14261, "The specified @%s ('%s') already exists.", parameter, value)
}

func invalid(parameter, valid string) error {
	return types.Errorf(14266, "The specified '@%s' is invalid (valid values are: %s).", parameter, valid)
}
