package session

import (
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// WideScale is the scale given to a decimal whose own does not fit T-SQL's 38 digits, or is not fixed.
// It holds what PostgreSQL's division and AVG give, and leaves 18 digits before the point.
const WideScale = types.WideScale

// Decimal returns the T-SQL type for a source's decimal(precision, scale). Values that it cannot hold are refused.
func Decimal(precision, scale int) types.Type {
	if scale < 0 {
		precision, scale = precision-scale, 0
	}
	if precision = max(precision, scale, 1); precision > types.MaxPrecision {
		return types.DecimalOf(types.MaxPrecision, min(scale, WideScale))
	}
	return types.DecimalOf(precision, scale)
}

// Text returns the type of a text column. A length of 0 is no limit.
func Text(kind types.Kind, length int, collation types.Collation) types.Type {
	if length <= 0 {
		length = types.Max
	}
	return types.Sized(kind, length).Collate(collation)
}

// Readable reports whether values of one kind keep their meaning when they are read as another.
func Readable(have, want types.Kind) bool {
	wall := func(k types.Kind) bool { return k.IsTemporal() && k != types.Time && k != types.DateTimeOffset }
	return have == want || have == types.Null || have.IsNumeric() && want.IsNumeric() ||
		have.IsText() && want.IsText() || have.IsBinary() && want.IsBinary() || wall(have) && wall(want)
}

// AppendInt adds n to a vector of any type that holds it exactly.
func AppendInt(v *types.Vector, n int64) error {
	if k := v.Type.Kind; k.IsInteger() {
		if lo, hi := k.IntRange(); lo <= n && n <= hi {
			v.AppendInt(n)
			return nil
		}
	}
	return AppendExact(v, strconv.AppendInt(nil, n, 10))
}

// AppendFloat adds f, which was sent with so many bits, to a vector of any type that holds it exactly.
func AppendFloat(v *types.Vector, f float64, bits int) error {
	switch k := v.Type.Kind; {
	case math.IsNaN(f), math.IsInf(f, 0):
		return fmt.Errorf("cannot read %v as %s: %w", f, v.Type, types.ErrRange)
	case k == types.Float, k == types.Real && float64(float32(f)) == f:
		v.AppendFloat(f)
		return nil
	}
	return AppendExact(v, strconv.AppendFloat(nil, f, 'f', -1, bits))
}

// AppendValue adds what a database/sql driver returned.
func AppendValue(v *types.Vector, value driver.Value) error {
	switch x := value.(type) {
	case nil:
		v.AppendNull()
		return nil
	case int64:
		return AppendInt(v, x)
	case []byte:
		return v.AppendText(x)
	case string:
		return v.AppendText([]byte(x))
	case float64:
		return AppendFloat(v, x, 64)
	case float32:
		return AppendFloat(v, float64(x), 32)
	case bool:
		return AppendInt(v, types.NewBit(x).Int())
	case time.Time:
		return v.AppendTime(x)
	}
	return fmt.Errorf("cannot read a %T as %s: %w", value, v.Type, types.ErrSyntax)
}

// Display writes what a database/sql driver returned as a script's sink wants it.
func Display(value driver.Value, binary bool) []byte {
	switch x := value.(type) {
	case nil:
		return nil
	case []byte:
		if binary {
			return fmt.Appendf(nil, "0x%X", x)
		}
		return x
	case float64:
		return types.NewFloat(types.Float, x).Append(nil)
	case float32:
		return types.NewFloat(types.Real, float64(x)).Append(nil)
	case bool:
		return types.NewBit(x).Append(nil)
	}
	return fmt.Append([]byte{}, value)
}
