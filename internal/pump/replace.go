package pump

import (
	"context"
	"errors"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// referrerQueries list the other tables with foreign keys to a table, or to one of its partitions or children.
var referrerQueries = map[dialect]string{
	postgres: `WITH RECURSIVE family (id) AS (
			SELECT $1::text::regclass::oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id)
		SELECT DISTINCT c.relname::text FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = k.conrelid
		WHERE k.contype = 'f' AND k.confrelid IN (SELECT id FROM family) AND k.conrelid NOT IN (SELECT id FROM family)`,
	mySQL: `SELECT DISTINCT table_name FROM information_schema.referential_constraints
		WHERE unique_constraint_schema = ? AND referenced_table_name = ?
			AND NOT (constraint_schema = unique_constraint_schema AND table_name = referenced_table_name)`,
	sqlite: `SELECT DISTINCT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = ? COLLATE NOCASE AND t.name <> k."table" COLLATE NOCASE`,
	sqlServer: `SELECT DISTINCT OBJECT_NAME(parent_object_id) AS name FROM sys.foreign_keys
		WHERE referenced_object_id = OBJECT_ID(@p1) AND parent_object_id <> referenced_object_id`,
}

func (db *database) referrers(ctx context.Context, name connector.Name) (names []string, err error) {
	d := db.destination
	args := map[dialect][]string{mySQL: {name.Database, name.Table}, sqlite: {name.Table}}[d]
	if args == nil {
		args = []string{d.table(name)}
	}
	query := statement(referrerQueries[d], args...)
	query.Database = name.Database
	rows, err := connector.Collect(db.server.Query(ctx, query))
	for _, row := range rows {
		names = append(names, row[0].Str())
	}
	return names, err
}

// checkReplace refuses to empty a table where that might reach into others.
func (l *load) checkReplace() error {
	switch {
	case l.mode() != copyspec.Replace:
		return nil
	case l.table.View:
		return errors.New("a view's rows cannot be replaced: use append or upsert")
	case len(l.referrers) > 0:
		return fault.Conflict.Errorf("foreign keys of %s refer to the table, so its rows cannot be replaced: use upsert", strings.Join(l.referrers, ", "))
	}
	return nil
}

// replace changes the rows and keeps the table, with its indexes, grants and dependants.
func (l *load) replace(ctx context.Context, rows *stream) error {
	if err := l.empty(ctx); err != nil {
		return err
	}
	return l.insert(ctx, l.db.tx, l.table, rows)
}

func (l *load) empty(ctx context.Context) error {
	tx := l.db.tx
	table := tx.table(l.target)
	if tx.dialect != postgres {
		// MySQL's TRUNCATE commits, and SQL Server's restarts the identity column.
		return tx.run(ctx, "DELETE FROM "+table)
	}
	// TRUNCATE is faster, but must not wait for a reader: that may be this very copy, or a lookup still to come.
	if !l.spec.UsesEngine() {
		refusal, err := tx.attempt(ctx, func() error { return tx.run(ctx, "LOCK "+table+" NOWAIT", "TRUNCATE "+table) })
		if refusal == nil || err != nil {
			return err
		}
	}
	// The lock keeps two copies from each deleting the old rows and then both adding theirs.
	return tx.run(ctx, "LOCK "+table+" IN SHARE ROW EXCLUSIVE MODE", "DELETE FROM "+table)
}
