package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

const (
	listTables = `SELECT NULL, owner, object_name, DECODE(object_type, 'VIEW', 1, 0) FROM all_objects
		WHERE object_type IN ('TABLE', 'VIEW') AND oracle_maintained = 'N' AND secondary = 'N' AND object_name NOT LIKE 'BIN$%' ORDER BY 2, 3`

	findTable = `SELECT NULL, o.owner, o.object_name, DECODE(o.object_type, 'VIEW', 1, 0), o.object_id, t.num_rows,
		DECODE(o.owner, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), 1)
		FROM all_objects o LEFT JOIN all_tables t ON t.owner = o.owner AND t.table_name = o.object_name
		WHERE o.object_type IN ('TABLE', 'VIEW') AND UPPER(o.object_name) = UPPER(:1)`

	listColumns = `SELECT column_name, data_type, char_length, data_precision, data_scale, nullable, default_length, identity_column, virtual_column
		FROM all_tab_cols WHERE owner = :1 AND table_name = :2 AND hidden_column = 'NO' ORDER BY column_id`

	enforced = ` WHERE c.owner = :1 AND c.table_name = :2 AND c.status = 'ENABLED' AND c.validated = 'VALIDATED' AND c.deferrable = 'NOT DEFERRABLE'`

	listKeys = `SELECT c.constraint_name, DECODE(c.constraint_type, 'P', 1, 0), k.column_name
		FROM all_constraints c JOIN all_cons_columns k ON k.owner = c.owner AND k.constraint_name = c.constraint_name` +
		enforced + ` AND c.constraint_type IN ('P', 'U') ORDER BY 2 DESC, 1, k.position`

	// A condition that fills this column has been cut short.
	listChecks = `SELECT c.search_condition_vc FROM all_constraints c` + enforced + ` AND c.constraint_type = 'C' AND LENGTHB(c.search_condition_vc) < 3990`
)

// checkDatabase refuses any database but the one that the URL leads to.
func (s *Source) checkDatabase(name string) error {
	if name != "" && !strings.EqualFold(name, s.address.Path+s.address.Options["sid"]) {
		return fmt.Errorf("database %q %w: an Oracle server has one, so write server..schema.table", name, connector.ErrNotFound)
	}
	return nil
}

// Tables implements connector.Source. It leaves out Oracle's own.
func (s *Source) Tables(ctx context.Context, database string) ([]connector.Entry, error) {
	if err := s.checkDatabase(database); err != nil {
		return nil, err
	}
	return session.Entries(s.Texts(ctx, "", listTables))
}

// Table implements connector.Source.
func (s *Source) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	if err := s.checkDatabase(name.Database); err != nil {
		return nil, err
	}
	found, err := s.Texts(ctx, "", findTable, name.Table)
	if err != nil {
		return nil, err
	}
	table, _, err := session.PickTable(name, found)
	if err != nil {
		return nil, err
	}
	var parts [3][][]string
	for i, query := range []string{listColumns, listKeys, listChecks} {
		if parts[i], err = s.Texts(ctx, "", query, table.Name.Schema, table.Name.Table); err != nil {
			return nil, err
		}
	}
	for _, row := range parts[0] {
		scale := session.Number(row[4])
		if row[4] == "" {
			scale = noScale
		}
		c := s.column(row[0], row[1], session.Number(row[2]), session.Number(row[3]), scale)
		c.Nullable, c.HasDefault, c.Identity, c.Computed = row[5] == "Y", row[6] != "", row[7] == "YES", row[8] == "YES"
		table.Columns = append(table.Columns, c)
	}
	table.Keys = session.Keys(parts[1])
	table.Checks = slices.DeleteFunc(session.Field(parts[2], 0), func(check string) bool { return misleads(check, table.Columns) })
	return table, nil
}

// misleads spots a condition that would mean something else as T-SQL: Oracle's empty text is NULL, and its dates follow a setting.
func misleads(check string, columns []connector.Column) bool {
	return strings.Contains(check, "''") || slices.ContainsFunc(columns, func(c connector.Column) bool {
		return c.Type.Kind.IsTemporal() && strings.Contains(strings.ToUpper(check), strings.ToUpper(c.Name))
	})
}
