package pump

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// An upsert is the SQL that puts staged rows into a table by key. It joins on the key rather than
// catching conflicts, since MySQL's clause for those overwrites a row that shares any unique key.
type upsert struct {
	dialect
	table, stage string
	// columns are all that are copied, and changed are those that a row with a known key takes.
	columns, key, changed []string
	hasIdentity           bool
	// byConflict says that MySQL's clause does the same here. It is several times faster than an UPDATE with a join.
	byConflict bool
}

func (l *load) upsert(ctx context.Context, rows *stream) error {
	tx := l.db.tx
	targets, err := l.table.Targets(rows.Columns())
	if err != nil {
		return err
	}
	stage := &connector.Table{Name: tx.temporary(l.target, "executive_stage"), Columns: targets}
	u := upsert{dialect: tx.dialect, table: tx.table(l.target), stage: tx.table(stage.Name), columns: namesOf(targets)}
	if u.key, err = chooseKey(l.spec.Key, l.table.Keys, u.columns); err != nil {
		return err
	}
	for i := range stage.Columns {
		c := &stage.Columns[i]
		if slices.Contains(u.key, c.Name) {
			c.Nullable = false // such a row would match nothing, and be added again each time
		} else if !c.Identity {
			u.changed = append(u.changed, c.Name)
		}
		u.hasIdentity, c.Identity = u.hasIdentity || c.Identity, false
	}
	if u.byConflict, err = l.conflictsOnlyOnKey(ctx, u); err != nil {
		return err
	}
	if err := tx.run(ctx, u.createStage()); err != nil {
		return err
	}
	if err := l.insert(ctx, tx, stage, rows); err != nil {
		return err
	}
	key := tx.list("", u.key)
	twice, err := tx.rows(ctx, tx.first(key+" FROM "+u.stage+" GROUP BY "+key+" HAVING COUNT(*) > 1"))
	if err != nil {
		return err
	} else if len(twice) > 0 {
		return fmt.Errorf("the source has more than one row whose key (%s) is %v", strings.Join(u.key, ", "), twice[0])
	}
	return tx.run(ctx, u.merge()...)
}

// mySQLObstacles counts a table's unique indexes, those on prefixes and expressions too, and its triggers.
const mySQLObstacles = `SELECT (SELECT COUNT(DISTINCT index_name) FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND non_unique = 0)
	+ (SELECT COUNT(*) FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?)`

// conflictsOnlyOnKey reports whether inserting a row into a MySQL table can meet nothing but the row with its key.
func (l *load) conflictsOnlyOnKey(ctx context.Context, u upsert) (bool, error) {
	leftOut := func(c connector.Column) bool { return !c.Computed && !slices.Contains(u.columns, c.Name) }
	if u.dialect != mySQL || len(u.changed) == 0 || len(l.table.Keys) != 1 || !slices.Equal(l.table.Keys[0].Columns, u.key) ||
		slices.ContainsFunc(l.table.Columns, leftOut) {
		return false, nil
	}
	rows, err := l.db.tx.rows(ctx, mySQLObstacles, l.target.Database, l.target.Table, l.target.Database, l.target.Table)
	return err == nil && rows[0][0].String() == "1", err
}

// chooseKey returns the given key, or else the first of the table's that the copy has all columns of.
func chooseKey(given []string, keys []connector.Key, columns []string) (key []string, err error) {
	for _, name := range given {
		i, err := findColumn(name, columns)
		if err != nil {
			return nil, fmt.Errorf("key: %w", err)
		}
		key = append(key, columns[i])
	}
	for _, k := range keys {
		if key == nil && !slices.ContainsFunc(k.Columns, func(name string) bool { return !slices.Contains(columns, name) }) {
			key = k.Columns
		}
	}
	if key == nil {
		return nil, errors.New("upsert needs a key, and the copied columns hold none of the table's: name its columns with key")
	}
	return key, nil
}

// temporary names a table that only this connection sees, for rows on their way to another.
func (d dialect) temporary(beside connector.Name, name string) connector.Name {
	switch d {
	case postgres:
		return connector.Name{Schema: "pg_temp", Table: name}
	case sqlServer:
		return connector.Name{Table: "#" + name}
	}
	return connector.Name{Database: beside.Database, Table: name}
}

func (u upsert) createStage() string {
	columns, none := "SELECT "+u.list("", u.columns), " FROM "+u.table+" WHERE 1 = 0"
	if u.dialect == sqlServer { // where the UNION leaves the identity property behind
		return columns + " INTO " + u.stage + none + " UNION ALL " + columns + none
	}
	return "CREATE TEMPORARY TABLE " + u.stage + " AS " + columns + none
}

func (u upsert) merge() (statements []string) {
	same := u.each(u.key, " AND ", "t.% = s.%")
	update := "UPDATE " + u.table + " AS t SET " + u.each(u.changed, ", ", "% = s.%") + " FROM " + u.stage + " AS s WHERE " + same
	insert, drop := "INSERT INTO "+u.table+" ("+u.list("", u.columns)+")", "DROP TABLE "+u.stage
	unknown := " SELECT " + u.list("s.", u.columns) + " FROM " + u.stage + " AS s LEFT JOIN " + u.table + " AS t ON " + same +
		" WHERE t." + u.quote(u.key[0]) + " IS NULL"
	switch u.dialect {
	case postgres:
		statements, insert = []string{"ANALYZE " + u.stage + " (" + u.list("", u.key) + ")"}, insert+" OVERRIDING SYSTEM VALUE"
	case sqlite: // where a constraint's own ON CONFLICT clause could drop rows
		update, insert = strings.Replace(update, " ", " OR ABORT ", 1), strings.Replace(insert, " ", " OR ABORT ", 1)
	case mySQL:
		update = "UPDATE " + u.table + " AS t JOIN " + u.stage + " AS s ON " + same + " SET " + u.each(u.changed, ", ", "t.% = s.%")
		if drop = "DROP TEMPORARY TABLE " + u.stage; u.byConflict {
			var takes []string
			for _, name := range u.changed {
				takes = append(takes, u.table+"."+u.quote(name)+" = s."+u.quote(name))
			}
			return []string{insert + " SELECT " + u.list("s.", u.columns) + " FROM " + u.stage + " AS s ON DUPLICATE KEY UPDATE " + strings.Join(takes, ", "), drop}
		}
	case sqlServer:
		update = "UPDATE t SET " + u.each(u.changed, ", ", "% = s.%") + " FROM " + u.table + " AS t JOIN " + u.stage + " AS s ON " + same
	}
	if len(u.changed) > 0 {
		statements = append(statements, update)
	}
	if allow := "SET IDENTITY_INSERT " + u.table; u.dialect == sqlServer && u.hasIdentity {
		return append(statements, allow+" ON", insert+unknown, allow+" OFF", drop)
	}
	return append(statements, insert+unknown, drop)
}
