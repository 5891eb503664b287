package sqlite

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

var declaration = regexp.MustCompile(`^([^(]*?)\s*(?:\(\s*(\d{1,4})\s*(?:,\s*(\d{1,4})\s*)?\).*|\(.*)?$`)

var namedKinds = map[string]types.Kind{
	"bool": types.Bit, "boolean": types.Bit, "bit": types.Bit,
	"date": types.Date, "time": types.Time, "datetimeoffset": types.DateTimeOffset, "timestamptz": types.DateTimeOffset,
	"datetime": types.DateTime2, "datetime2": types.DateTime2, "smalldatetime": types.DateTime2, "timestamp": types.DateTime2,
	"money": types.Money, "smallmoney": types.Money, "binary": types.VarBinary, "varbinary": types.VarBinary,
	"uniqueidentifier": types.UniqueIdentifier, "uuid": types.UniqueIdentifier, "json": types.NVarChar,
}

// column maps a declared type, by SQLite's rules of affinity where its name says no more.
// The kind is Null if only the values can tell. SQLite ignores lengths, and so do we.
func column(name, declared string) connector.Column {
	parts := declaration.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(declared)), " "))
	base := parts[1]
	has := func(part string) bool { return strings.Contains(base, part) }
	c := connector.Column{Column: types.Column{Name: name, Nullable: true}, NativeType: base}
	switch isDecimal := base == "decimal" || base == "numeric" || base == "number"; {
	case namedKinds[base].IsTemporal() && namedKinds[base] != types.Date && parts[2] != "":
		c.Type = types.TimeOf(namedKinds[base], min(session.Number(parts[2]), types.MaxTimeScale))
	case namedKinds[base] != types.Null:
		c.Type = plain(namedKinds[base])
	case isDecimal && parts[2] != "":
		c.Type = session.Decimal(session.Number(parts[2]), session.Number(parts[3]))
	case has("int"):
		c.Type = plain(types.BigInt)
	case has("char"), has("clob"), has("text"):
		c.Type = plain(types.NVarChar)
	case has("blob"):
		c.Type = plain(types.VarBinary)
	case isDecimal, has("real"), has("floa"), has("double"):
		c.Type = plain(types.Float)
	}
	return c
}

func plain(kind types.Kind) types.Type { return types.Of(kind).Collate(types.Collation{}) }

// widen returns the kind that holds a value as well as those seen before it.
func widen(seen types.Kind, value driver.Value) types.Kind {
	var kind types.Kind
	switch value.(type) {
	case nil:
		return seen
	case int64:
		kind = types.BigInt
	case float64:
		kind = types.Float
	case []byte:
		kind = types.VarBinary
	default:
		kind = types.NVarChar
	}
	if seen == types.Null || seen == kind || seen.IsNumeric() && kind.IsNumeric() {
		return max(seen, kind)
	}
	return types.NVarChar
}

// appendValue reads whatever a column holds, since SQLite lets any value into any column.
func appendValue(_ int, v *types.Vector, value driver.Value) error {
	kind := v.Type.Kind
	switch x := value.(type) {
	case float64:
		if kind.IsDecimal() {
			return v.AppendText(decimalText(x, v.Type.Scale))
		}
	case string:
		if kind.IsTemporal() && kind != types.DateTimeOffset {
			value = strings.TrimSuffix(strings.TrimSuffix(x, "Z"), "+00:00")
		}
	case []byte:
		if kind == types.UniqueIdentifier && len(x) == 16 {
			v.AppendBytes(x)
			return nil
		}
	}
	return session.AppendValue(v, value)
}

// noise is the share of a decimal's last digit that is put down to floating-point arithmetic.
const noise = 1e-4

// decimalText recovers a decimal from the float that SQLite keeps for it. Arithmetic leaves noise:
// 100.10 - 100 is 0.09999999999999432. A value with real digits past the scale, such as 1.005, keeps them.
func decimalText(f float64, scale int) []byte {
	shortest := strconv.AppendFloat(nil, f, 'f', -1, 64)
	if _, fraction, _ := strings.Cut(string(shortest), "."); len(fraction) <= scale {
		return shortest
	}
	rounded := strconv.AppendFloat(nil, f, 'f', scale, 64)
	near, _ := strconv.ParseFloat(string(rounded), 64)
	const twoLastBits = 1.0 / (1 << 51)
	if math.Abs(f-near) <= max(noise*math.Pow10(-scale), math.Abs(f)*twoLastBits) {
		return rounded
	}
	return shortest
}

// argument writes dates and times as SQLite's own functions do, so that the texts compare.
func argument(v types.Value) driver.Value {
	switch k := v.Kind(); {
	case k == types.UniqueIdentifier:
		return strings.ToLower(v.String())
	case k.IsDecimal():
		if whole, ok := wholeNumber(v); ok {
			return whole
		}
	case k == types.DateTimeOffset:
		return v.Time().Format("2006-01-02 15:04:05.9999999-07:00")
	case k.IsTemporal():
		text := v.Append(make([]byte, 0, 32))
		if v.Scale() > 0 {
			text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
		}
		return string(text)
	}
	return session.PlainArg(v)
}

func wholeNumber(v types.Value) (int64, bool) {
	whole, fraction := v.Unscaled().QuoRem(types.Pow10(v.Scale()))
	n, fits := whole.Int64()
	return n, fits && fraction.Sign() == 0
}

// floatDigits is how many digits of a decimal always survive being kept as a float.
const floatDigits = 15

// checkStorable refuses a decimal that SQLite would round.
func checkStorable(v types.Value) error {
	if _, ok := wholeNumber(v); ok {
		return nil
	}
	if digits := strings.TrimRight(string(v.Unscaled().Abs().Append(nil, 0)), "0"); len(digits) > floatDigits {
		return fmt.Errorf("SQLite keeps %d digits of a decimal, and %s has more; a TEXT column would hold it: %w", floatDigits, v, types.ErrInexact)
	}
	return nil
}
