package pump

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// postgresNameLimit is the number of bytes after which PostgreSQL cuts a name, with only a notice.
const postgresNameLimit = 63

// create makes the table and fills it.
func (l *load) create(ctx context.Context, rows *stream, fields []field) error {
	tx, name, columns := l.db.tx, l.target, columnsOf(fields)
	for _, name := range append(namesOf(columns), name.Table) {
		if tx.dialect == postgres && len(name) > postgresNameLimit {
			return fmt.Errorf("the name %q is longer than the %d bytes that PostgreSQL keeps: rename it", name, postgresNameLimit)
		}
	}
	keys, err := l.keys(fields)
	if err != nil {
		return err
	}
	declared := make([]string, len(fields))
	for i, f := range fields {
		if f.expression == "" && l.spec.Pipe == "" {
			declared[i] = l.declared[f.origin]
		}
		if f.AnyScale && tx.dialect == postgres {
			declared[i] = "numeric"
		}
	}
	parts, constraints := tx.declareTable(columns, declared, keys)

	// An index is built fastest after its rows, but only one that is there can name a duplicate's row.
	var after []string
	if tx.dialect == postgres && len(l.spec.Key) == 0 && l.rejects == nil && len(constraints) > 0 {
		after = []string{"ALTER TABLE " + tx.table(name) + " ADD " + strings.Join(constraints, ", ADD ")}
	} else {
		parts = append(parts, constraints...)
	}
	body, create := " ("+strings.Join(parts, ", ")+")", "CREATE TABLE "
	if tx.dialect == mySQL {
		tx, body, create = l.db.aside, body+" ENGINE = InnoDB", "CREATE TEMPORARY TABLE "
		name = tx.temporary(name, fmt.Sprintf("executive_new_%d", len(l.db.pending)))
		l.db.pending = append(l.db.pending, pendingTable{
			create: "CREATE TABLE " + tx.table(l.target) + body + " SELECT * FROM " + tx.table(name),
			drop:   "DROP TABLE " + tx.table(l.target),
		})
	}
	if err := tx.run(ctx, create+tx.table(name)+body); err != nil {
		return err
	}
	if l.table, err = tx.describe(ctx, name, columns); err != nil {
		return err
	}
	if err := l.insert(ctx, tx, l.table, rows); err != nil {
		return err
	}
	return tx.run(ctx, after...)
}

// keys returns the source's keys whose columns all arrive unchanged, and the one that the copy names.
func (l *load) keys(fields []field) (keys []connector.Key, err error) {
	if table := l.source.table; table != nil {
		for _, key := range table.Keys {
			kept := connector.Key{Primary: key.Primary}
			for _, name := range key.Columns {
				if i := slices.Index(origins(fields), name); i >= 0 && fields[i].expression == "" {
					kept.Columns = append(kept.Columns, fields[i].Name)
				}
			}
			if len(kept.Columns) == len(key.Columns) {
				keys = append(keys, kept)
			}
		}
	}
	if len(l.spec.Key) > 0 {
		named, err := chooseKey(l.spec.Key, nil, namesOf(columnsOf(fields)))
		if err != nil {
			return nil, err
		}
		keys = append(keys, connector.Key{Columns: named, Primary: len(keys) == 0 || !keys[0].Primary})
	}
	var distinct []connector.Key
	for _, key := range keys {
		i := slices.IndexFunc(distinct, func(k connector.Key) bool { return slices.Equal(k.Columns, key.Columns) })
		if i < 0 {
			distinct = append(distinct, key)
		}
	}
	return distinct, nil
}

// describe returns a table that has just been made from these columns. Other connections cannot see it yet.
func (t transaction) describe(ctx context.Context, name connector.Name, columns []connector.Column) (*connector.Table, error) {
	rows, err := t.Query(ctx, statement("SELECT "+t.list("", namesOf(columns))+" FROM "+t.table(name)+" WHERE 1 = 0"))
	if err != nil {
		return nil, err
	}
	table := &connector.Table{Name: name}
	for i, made := range rows.Columns() {
		c := connector.Column{Column: columns[i].Column, Identity: columns[i].Identity, AnyScale: columns[i].AnyScale && t.dialect == postgres}
		if c.Type = made.Type; t.dialect == mySQL && (columns[i].NativeType == "bit" || columns[i].NativeType == "year") {
			c.NativeType = columns[i].NativeType
		}
		table.Columns = append(table.Columns, c)
	}
	_, err = connector.Collect(rows, nil)
	return table, err
}

// declarationQueries give each column's type as its server would declare it, where any such server knows the type.
var declarationQueries = map[dialect]string{
	postgres: `SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
		WHERE attrelid = $1::text::regclass AND attnum > 0 AND typnamespace = 'pg_catalog'::regnamespace`,
	// An old server would have a timestamp column update itself.
	mySQL: `SELECT column_name, CAST(column_type AS CHAR) FROM information_schema.columns
		WHERE table_schema = ? AND table_name = ? AND data_type NOT IN ('timestamp', 'varchar', 'tinytext', 'text', 'mediumtext')`,
}

// declarations keeps types such as jsonb, arrays and enums between two servers of one kind.
func (s *source) declarations(ctx context.Context, destination dialect) (map[string]string, error) {
	sql, ok := declarationQueries[destination]
	if !ok || s.table == nil || dialect(s.dialect()) != destination {
		return nil, nil
	}
	query := statement(sql, destination.table(s.table.Name))
	if destination == mySQL {
		query = statement(sql, s.table.Name.Database, s.table.Name.Table)
	}
	query.Database = s.table.Name.Database
	rows, err := connector.Collect(s.server.Query(ctx, query))
	declared := map[string]string{}
	for _, row := range rows {
		declared[row[0].Str()] = row[1].Str()
	}
	return declared, err
}
