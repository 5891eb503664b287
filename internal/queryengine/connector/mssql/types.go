package mssql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-sql/civil"
	mssqldb "github.com/microsoft/go-mssqldb"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// native is a type as the server describes it. Its length counts characters for the n types, and is negative for max.
type native struct {
	name                     string
	length, precision, scale int
	collation                string
}

func (n native) column(name string) connector.Column {
	c := connector.Column{Column: types.Column{Name: name, Nullable: true}, NativeType: n.name, NativeCollation: n.collation}
	var args []int
	switch n.name {
	case "char", "varchar", "nchar", "nvarchar", "binary", "varbinary":
		if args = []int{n.length}; n.length <= 0 || n.length > 8000 {
			args[0] = types.Max
		}
	case "decimal", "numeric":
		args = []int{n.precision, n.scale}
	case "time", "datetime2", "datetimeoffset":
		args = []int{n.scale}
	case "text", "ntext", "xml", "sql_variant", "json", "vector": // the server refuses to compare most of these
		c.Type, c.AsText = session.Text(types.NVarChar, 0, collation(n.collation)), true
		return c
	case "timestamp":
		c.Type, c.Computed = types.Sized(types.Binary, 8), true
		return c
	}
	var err error
	if c.Type, err = types.Named(n.name, args, types.Max); err != nil {
		c.Type, c.AsText = types.Of(types.VarBinary), true // a CLR type, such as geography
	}
	c.Type = c.Type.Collate(collation(n.collation))
	return c
}

// collation gives a collation's flags. All but the binary ones have further rules, such as ß = ss.
func collation(name string) types.Collation {
	c, err := types.ParseCollation(name)
	if err != nil {
		c = types.DefaultCollation
	}
	c.Origin, c.IgnoreTrailingSpaces = types.FromColumn, true
	if !strings.Contains(name, "_BIN") {
		c.Opaque = name
	}
	return c
}

func resultColumns(rows driver.Rows) []connector.Column {
	names := rows.Columns()
	columns := make([]connector.Column, len(names))
	for i, name := range names {
		n := native{name: strings.ToLower(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))}
		precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		n.precision, n.scale = int(precision), int(scale)
		// The driver panics when asked more about a CLR type.
		if strings.HasSuffix(n.name, "char") || strings.HasSuffix(n.name, "binary") {
			length, _ := rows.(driver.RowsColumnTypeLength).ColumnTypeLength(i)
			n.length = int(length)
		}
		columns[i] = n.column(name)
	}
	return columns
}

// appendValue adds a value of the given column. Decimals and money come from the driver as text, and are exact.
func appendValue(have connector.Column, v *types.Vector, value driver.Value) error {
	switch x := value.(type) {
	case []byte:
		if have.Type.Kind == types.UniqueIdentifier {
			v.AppendBytes(swapGUID(x))
			return nil
		}
		if _, err := types.ParseDecimal(x, 4); have.NativeType == "sql_variant" && errors.Is(err, types.ErrSyntax) {
			return fmt.Errorf("a sql_variant holds bytes, so cast it to its type: %w", types.ErrSyntax)
		}
	case time.Time:
		if have.NativeType == "sql_variant" {
			value = x.Format("2006-01-02 15:04:05.9999999 -07:00")
		}
	case float64:
		if have.Type.Kind == types.Real {
			value = float32(x)
		}
	}
	return session.AppendValue(v, value)
}

// swapGUID converts between the order in which a GUID is written and that in which it is sent.
func swapGUID(id []byte) []byte {
	swapped := make([]byte, 16)
	copy(swapped, id)
	slices.Reverse(swapped[:4])
	slices.Reverse(swapped[4:6])
	slices.Reverse(swapped[6:8])
	return swapped
}

// argument gives each time its own type, since a time.Time would be sent as a datetimeoffset.
func argument(v types.Value) driver.Value {
	switch v.Kind() {
	case types.Bit:
		return v.Bool()
	case types.Date:
		return civil.DateOf(v.Time())
	case types.Time:
		return civil.TimeOf(v.Time())
	case types.SmallDateTime, types.DateTime:
		return mssqldb.DateTime1(v.Time())
	case types.DateTime2:
		return civil.DateTimeOf(v.Time())
	case types.DateTimeOffset:
		return v.Time()
	}
	return session.PlainArg(v)
}
