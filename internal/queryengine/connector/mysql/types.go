package mysql

import (
	"database/sql/driver"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// native is a type as the server describes it.
type native struct {
	name                     string
	unsigned                 bool
	length, precision, scale int
	collation                string
}

// integers gives the kind of each integer type, signed and unsigned.
var integers = map[string][2]types.Kind{
	"tinyint": {types.SmallInt, types.TinyInt}, "smallint": {types.SmallInt, types.Int}, "year": {types.SmallInt, types.SmallInt},
	"mediumint": {types.Int, types.Int}, "int": {types.Int, types.BigInt}, "bigint": {types.BigInt, types.Decimal},
}

func (n native) column(name string) connector.Column {
	c := connector.Column{Column: types.Column{Name: name, Nullable: true}, NativeType: n.name, NativeCollation: n.collation}
	if kinds, ok := integers[n.name]; ok {
		c.Type = types.Of(kinds[types.NewBit(n.unsigned).Int()])
		if c.Type.Kind == types.Decimal {
			c.Type = types.DecimalOf(20, 0)
		}
		return c
	}
	switch n.name {
	case "null":
		c.Type = types.Of(types.Int)
	case "bit":
		if c.Type = types.DecimalOf(20, 0); n.precision == 1 {
			c.Type = types.Of(types.Bit)
		}
	case "decimal":
		c.Type = session.Decimal(n.precision, n.scale)
	case "float":
		c.Type = types.Of(types.Real)
	case "double":
		c.Type = types.Of(types.Float)
	case "date":
		c.Type = types.Of(types.Date)
	case "time":
		c.Type = types.TimeOf(types.Time, min(n.scale, 6))
	case "datetime", "timestamp":
		c.Type = types.TimeOf(types.DateTime2, min(n.scale, 6))
	case "uuid":
		c.Type = types.Of(types.UniqueIdentifier)
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext":
		// A char comes back without its padding, so it is of varying length to a reader.
		c.Type, c.NativeLength = session.Text(types.NVarChar, n.length, collation(n.collation)), n.length
	case "enum", "set", "json", "inet4", "inet6":
		c.Type, c.AsText = session.Text(types.NVarChar, 0, collation(n.collation)), true
	default: // the binary and spatial types
		if c.Type, c.NativeLength = types.Of(types.VarBinary), n.length; n.length > 0 {
			c.Type = types.Sized(types.VarBinary, n.length)
		}
	}
	return c
}

// collation reads the flags from a name such as utf8mb4_0900_as_ci. All but the binary ones have further rules, such as ß = s.
func collation(name string) types.Collation {
	has := func(part string) bool { return strings.Contains(name+"_", "_"+part+"_") }
	c := types.Collation{IgnoreTrailingSpaces: name != "" && name != "binary" && !has("nopad") && !has("0900")}
	if has("ci") || has("cs") {
		c.IgnoreCase, c.IgnoreAccents, c.Opaque = has("ci"), has("ai") || has("ci") && !has("as"), name
	}
	return c
}

func typeName(rows driver.Rows, i int) string {
	return strings.ToLower(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
}

func resultColumn(rows driver.Rows, i int) connector.Column {
	var n native
	n.name, n.unsigned = strings.CutPrefix(typeName(rows, i), "unsigned ")
	precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
	n.precision, n.scale = int(precision), int(scale)
	return n.column(rows.Columns()[i])
}

// argument sends a datetimeoffset in UTC, since the server has no such type.
func argument(v types.Value) driver.Value {
	// A BIT column would take the bytes of a number's text.
	if v.Kind().IsDecimal() && v.Scale() == 0 && v.Unscaled().Hi == 0 {
		return v.Unscaled().Lo
	}
	if v.Kind() == types.DateTimeOffset {
		return v.Time().UTC().Format("2006-01-02 15:04:05.9999999")
	}
	return session.PlainArg(v)
}
