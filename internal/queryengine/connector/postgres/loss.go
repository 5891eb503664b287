package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// lossConditions finds the columns whose types round or cut in ways that T-SQL's types do not show, such as money,
// interval(0), numeric(5,-2) and varchar(3)[]. Each comes with a condition that holds for a text v that it would change.
const lossConditions = `SELECT attname, format_type(atttypid, atttypmod), CASE t.typname
		WHEN 'money' THEN $$CASE WHEN v ~ '^[-(]?[$]?[0-9,]*[.][0-9]+[)]?$' THEN abs(v::money::numeric) <> translate(v, '-($,)', '')::numeric END$$
		WHEN 'char' THEN 'v::"char"::text <> v'
		WHEN 'oid' THEN 'v::oid::text <> v'
		ELSE format('v::%s <> v::%s', format_type(t.oid, -1), format_type(t.oid, modifier)) END
	FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type d ON d.oid = atttypid
	JOIN pg_catalog.pg_type t ON t.oid = CASE d.typtype WHEN 'd' THEN d.typbasetype ELSE d.oid END, greatest(atttypmod, d.typtypmod) modifier
	WHERE attrelid = $1::regclass AND attnum > 0 AND t.typnamespace = 'pg_catalog'::regnamespace AND (t.typname IN ('money', 'char', 'oid')
		OR modifier >= 0 AND (t.typname = 'numeric' AND (modifier - 4) & 1024 <> 0
			OR t.typname IN ('interval', 'timetz', '_interval', '_timetz', '_time', '_timestamp', '_timestamptz', '_numeric', '_varchar')))`

// A lossTest asks the server whether one column would change a value.
type lossTest struct {
	column                 int
	declaration, condition string
}

func (c *conn) lossTests(ctx context.Context, table string, columns []connector.Column) (tests []lossTest, err error) {
	if !slices.ContainsFunc(columns, func(c connector.Column) bool {
		return c.AsText || c.NativeType == "oid" || c.Type.Kind.IsDecimal() && c.Type.Scale == 0
	}) {
		return nil, nil
	}
	rows, err := session.Texts(ctx, c, lossConditions, table)
	for _, row := range rows {
		if i := slices.IndexFunc(columns, func(c connector.Column) bool { return c.Name == row[0] }); i >= 0 {
			tests = append(tests, lossTest{i, row[1], row[2]})
		}
	}
	return tests, err
}

// loadTested loads a batch at a time, since the connection can ask nothing during a COPY.
func (c *conn) loadTested(ctx context.Context, tests []lossTest, rows connector.Rows, load func(connector.Rows) (int64, error)) (count int64, err error) {
	var before int64
	err = connector.EachBatch(rows, func(b *types.Batch) error {
		for _, test := range tests {
			values := &b.Vectors[test.column]
			if row, err := c.firstChanged(ctx, test, values); err != nil {
				return err
			} else if row > 0 {
				return &connector.ValueError{Row: before + int64(row), Column: rows.Columns()[test.column].Name,
					Err: fmt.Errorf("cannot write %q as %s: %w", types.Excerpt(values.Value(row-1).String()), test.declaration, types.ErrInexact)}
			}
		}
		values := make([][]types.Value, b.Rows)
		for row := range values {
			values[row] = b.Row(row)
		}
		taken, err := load(connector.RowsOf(rows.Columns(), values...))
		if failure, ok := errors.AsType[*connector.Error](err); ok && failure.Row > 0 {
			failure.Row += before
		}
		count, before = count+taken, before+int64(b.Rows)
		return err
	})
	return count, err
}

// firstChanged returns the place, from 1, of the first value that fails a test, or 0.
func (c *conn) firstChanged(ctx context.Context, test lossTest, values *types.Vector) (int, error) {
	texts := make([]*string, values.Len())
	for row, isNull := range values.Nulls {
		if !isNull {
			texts[row] = new(values.Value(row).String())
		}
	}
	array, err := pgtype.NewMap().Encode(pgtype.TextArrayOID, pgtype.TextFormatCode, texts, nil)
	if err != nil {
		return 0, err
	}
	found, err := session.Texts(ctx, c, "SELECT n FROM unnest($1::text[]) WITH ORDINALITY u (v, n) WHERE "+test.condition+" LIMIT 1", string(array))
	if err != nil || len(found) == 0 {
		return 0, err
	}
	return session.Number(found[0][0]), nil
}
