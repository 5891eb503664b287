package trino

import (
	"regexp"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

var (
	typeText = regexp.MustCompile(`^(\w+)(?:\((\d+)(?:, ?(\d+))?\))?( with time zone)?`)
	// Trino's tinyint has a sign, and T-SQL's has none.
	plainKinds = map[string]types.Kind{
		"boolean": types.Bit, "tinyint": types.SmallInt, "smallint": types.SmallInt, "integer": types.Int, "bigint": types.BigInt,
		"real": types.Real, "double": types.Float, "uuid": types.UniqueIdentifier, "date": types.Date, "unknown": types.Null,
	}
	timeKinds = map[string]types.Kind{"time": types.Time, "timestamp": types.DateTime2, "timestamp with time zone": types.DateTimeOffset}
)

// The most that T-SQL's types take.
const (
	longestText = 4000
	finestTime  = 7
)

// describe returns the column of a type as Trino writes it, such as timestamp(3) with time zone.
func describe(name, text string) connector.Column {
	c := connector.Column{Column: types.Column{Name: name, Nullable: true}}
	var size, scale int
	if m := typeText.FindStringSubmatch(strings.ToLower(text)); m != nil {
		c.NativeType, size, scale = m[1]+m[4], session.Number(m[2]), session.Number(m[3])
	}
	plain, isPlain := plainKinds[c.NativeType]
	moment, isMoment := timeKinds[c.NativeType]
	isText := c.NativeType == "varchar" || c.NativeType == "char"
	switch padded := (types.Collation{IgnoreTrailingSpaces: c.NativeType == "char"}); {
	case isPlain:
		c.Type = types.Of(plain)
	case isMoment:
		c.Type = types.TimeOf(moment, min(size, finestTime))
	case c.NativeType == "decimal":
		c.Type = session.Decimal(size, scale)
	case c.NativeType == "varbinary":
		c.Type = types.Sized(types.VarBinary, types.Max)
	case isText && size > longestText:
		c.Type, c.NativeLength = session.Text(types.NVarChar, 0, padded), size
	case c.NativeType == "char":
		c.Type = session.Text(types.NChar, size, padded)
	case isText:
		c.Type = session.Text(types.NVarChar, size, padded)
	default:
		c.Type, c.AsText = session.Text(types.NVarChar, 0, padded), true
	}
	return c
}
