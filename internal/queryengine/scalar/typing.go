package scalar

import (
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// NumberLiteral types a number as it is written: 12 is an int, 3000000000 and 1.50 are decimals,
// 1e3 is a float, $1.50 is money and 0x1F is binary.
func NumberLiteral(text string) (Arg, error) {
	lower := strings.ToLower(text)
	if digits, ok := strings.CutPrefix(lower, "0x"); ok {
		b, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
		if err != nil {
			return Arg{}, types.Errorf(102, "Incorrect syntax near '%s'.", types.Excerpt(text))
		}
		return Arg{types.Sized(types.VarBinary, max(len(b), 1)), true, types.NewString(types.VarBinary, string(b))}, nil
	}
	if strings.ContainsAny(text, currencySigns) {
		t := types.Of(types.Money)
		v, err := Convert(types.NewText(text), t)
		return Arg{t, true, v}, err
	}
	if strings.Contains(lower, "e") {
		if strings.IndexAny(lower[len(lower)-1:], "e+-") == 0 {
			lower += "0" // T-SQL reads 1e as 1e0.
		}
		f, err := strconv.ParseFloat(lower, 64)
		if err != nil {
			return Arg{}, types.Errorf(168, "The floating point value '%s' is out of the range of computer representation (8 bytes).", types.Excerpt(text))
		}
		return Arg{floatType, true, types.NewFloat(types.Float, f)}, nil
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return Arg{intType, true, types.NewInt(types.Int, n)}, nil
	}
	return decimalLiteral(text)
}

func decimalLiteral(text string) (Arg, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	t := types.DecimalOf(max(len(strings.TrimLeft(whole, "+-0"))+len(fraction), 1), len(fraction))
	x, err := types.ParseDecimal(text, min(t.Scale, types.MaxPrecision))
	switch {
	case errors.Is(err, types.ErrSyntax):
		return Arg{}, types.Errorf(102, "Incorrect syntax near '%s'.", types.Excerpt(text))
	case t.Precision > types.MaxPrecision:
		return Arg{}, types.Errorf(1007, "The number '%s' is out of the range for numeric representation (maximum precision 38).", types.Excerpt(text))
	}
	return Arg{t, true, types.NewDecimal(t, x)}, nil
}

// StringLiteral types 'text', or N'text' if unicode is set.
func StringLiteral(text string, unicode bool) Arg {
	k := types.VarChar
	if unicode {
		k = types.NVarChar
	}
	return Arg{types.Sized(k, max(int(count(text, k)), 1)), true, types.NewString(k, text)}
}

// Unify returns the type in which values of all the given types meet, as in CASE, COALESCE and UNION.
// If all are untyped NULLs, so is the result.
func Unify(all ...types.Type) (types.Type, error) {
	if slices.ContainsFunc(all, func(t types.Type) bool { return t.XML }) &&
		!slices.ContainsFunc(all, func(t types.Type) bool { return !t.XML && t.Kind != types.Null }) {
		return types.XML, nil
	}
	var high types.Type
	for _, t := range all {
		if t.Kind > high.Kind {
			high = t
		}
	}
	for _, t := range all {
		if err := CheckImplicit(t, high); err != nil {
			return types.Type{}, err
		}
		var err error
		if high, err = widen(high, t); err != nil {
			return types.Type{}, err
		}
	}
	return high, nil
}

// widen makes room in high for the values of low, whose precedence is no greater.
func widen(high, low types.Type) (_ types.Type, err error) {
	switch k := high.Kind; {
	case low.Kind == types.Null:
	case k == types.Decimal && low.Kind.IsNumeric():
		low = asDecimal(low)
		whole := max(high.Precision-high.Scale, low.Precision-low.Scale)
		scale := min(max(high.Scale, low.Scale), types.MaxPrecision-whole)
		high = types.DecimalOf(whole+scale, scale)
	case k >= types.DateTime2 || k == types.Time:
		high.Scale = max(high.Scale, low.Scale)
	case k.IsText() || k.IsBinary():
		collation := high.Collation
		if low.Kind.IsText() {
			collation, err = collation.Meet(low.Collation)
		}
		length := max(high.Length, low.Length)
		if high.Length == types.Max || low.Length == types.Max {
			length = types.Max
		}
		high = types.Sized(k, length).Collate(collation)
	}
	return high, err
}

// asDecimal returns the decimal type that holds every value of an exact numeric type.
func asDecimal(t types.Type) types.Type {
	if t.Kind.IsInteger() {
		_, hi := t.Kind.IntRange()
		t.Precision = len(strconv.FormatInt(hi, 10))
	}
	return types.DecimalOf(t.Precision, t.Scale)
}

// AggregateType returns the type of an aggregate over values of type arg. An unknown name is error 195.
// AVG is SUM, in SUM's type, divided by the count and truncated: see Average.
func AggregateType(name string, arg types.Type) (types.Type, error) {
	k := arg.Kind
	summable := k.IsNumeric() && k != types.Bit
	switch name = strings.ToUpper(name); name {
	case "COUNT":
		return intType, nil
	case "COUNT_BIG", "APPROX_COUNT_DISTINCT":
		return bigintType, nil
	case "MIN", "MAX":
		if k != types.Bit {
			return arg, nil
		}
	case "SUM", "AVG":
		if k == types.Decimal && name == "AVG" {
			return types.DecimalOf(types.MaxPrecision, max(arg.Scale, 6)), nil
		}
		if summable || k == types.Null {
			return promoted(arg), nil
		}
	case "STDEV", "STDEVP", "VAR", "VARP":
		if summable {
			return floatType, nil
		}
	case "CHECKSUM_AGG":
		if k == types.Int {
			return intType, nil
		}
	case "STRING_AGG":
		if k.IsText() {
			return longest(arg), nil
		}
		if !k.IsBinary() && k != types.UniqueIdentifier {
			return types.Sized(types.NVarChar, 4000), nil
		}
	default:
		return types.Type{}, types.Errorf(195, "'%s' is not a recognized built-in function name.", name)
	}
	return types.Type{}, errOperand(k, strings.ToLower(name))
}

// promoted returns the type that sums and most maths functions give for a number of type t.
func promoted(t types.Type) types.Type {
	switch k := t.Kind; {
	case k == types.Decimal:
		return types.DecimalOf(types.MaxPrecision, t.Scale)
	case k.IsMoney():
		return types.Of(types.Money)
	case k == types.BigInt:
		return t
	case k == types.Null, k.IsInteger() && k != types.Bit:
		return intType
	}
	return floatType
}

// Average divides a sum by a count as AVG does, giving the type that AggregateType returned.
func Average(sum types.Value, count int64, result types.Type) (types.Value, error) {
	switch k := result.Kind; {
	case sum.IsNull() || count == 0:
		return null, nil
	case k.IsFloat():
		return types.NewFloat(k, sum.Float()/float64(count)), nil
	case k.IsInteger():
		return types.NewInt(k, sum.Int()/count), nil
	}
	return decimalArithmetic('/', sum, types.NewInt(types.BigInt, count), result)
}

func errOperand(k types.Kind, operator string) error {
	return types.Errorf(8117, "Operand data type %s is invalid for %s operator.", k, operator)
}
