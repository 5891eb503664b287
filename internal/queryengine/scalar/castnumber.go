package scalar

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

const currencySigns = "$¢£¤¥€₩₪₫₹"

// toNumber converts a number, or a datetime as its days since 1900, to another numeric type.
func toNumber(v types.Value, to types.Type) (types.Value, error) {
	from, k := v.Kind(), to.Kind
	if from.IsTemporal() {
		days := float64(datetimeSteps(v.Ticks()-types.Ticks1900)) / stepsPerDay
		if k.IsInteger() {
			days = math.Floor(days + 0.5)
		}
		v, from = types.NewFloat(types.Float, days), types.Float
	}
	switch {
	case k == types.Bit:
		return types.NewBit(floatOf(v) != 0), nil
	case k.IsFloat():
		return finite(k, floatOf(v))
	case k.IsInteger():
		return toInteger(v, k)
	}
	x, ok := v.Unscaled().Rescale(v.Scale(), to.Scale)
	if from.IsFloat() {
		// The spare digits keep strconv from rounding a tie to even.
		var err error
		x, err = types.ParseDecimal(strconv.FormatFloat(v.Float(), 'f', to.Scale+30, 64), to.Scale)
		ok = err == nil || errors.Is(err, types.ErrInexact)
	}
	if !ok || !x.Fits(to) {
		return null, errOverflow(kindName(from), k)
	}
	return types.NewDecimal(to, x), nil
}

// floatOf returns the float nearest to any number.
func floatOf(v types.Value) float64 {
	if v.Kind().IsFloat() {
		return v.Float()
	}
	// One division of two exactly held numbers rounds correctly.
	if n, ok := v.Unscaled().Int64(); ok && -1<<53 < n && n < 1<<53 && v.Scale() <= 22 {
		return float64(n) / math.Pow10(v.Scale())
	}
	f, _ := strconv.ParseFloat(v.String(), 64) // 38 digits are always in range
	return f
}

// toInteger truncates, except that money is rounded.
func toInteger(v types.Value, k types.Kind) (types.Value, error) {
	x, from := v.Unscaled(), v.Kind()
	switch {
	case from.IsMoney():
		x, _ = x.Rescale(v.Scale(), 0)
	case from == types.Decimal:
		x, _ = x.QuoRem(types.Pow10(v.Scale()))
	case from.IsFloat() && v.Float() >= -1<<63 && v.Float() < 1<<63:
		x = types.Int128Of(int64(v.Float()))
	case from.IsFloat():
		return null, errOverflow("expression", k)
	}
	n, err := integer(k, x)
	switch {
	case err == nil:
	case from.IsFloat():
		err = types.Errorf(232, "Arithmetic overflow error for type %s, value = %f.", k, v.Float())
	case from < types.BigInt:
		err = types.Errorf(220, "Arithmetic overflow error for data type %s, value = %d.", k, v.Int())
	}
	return n, err
}

func parseNumber(v types.Value, to types.Type) (types.Value, error) {
	s, k := strings.Trim(v.Str(), " "), to.Kind
	if k.IsInteger() {
		return parseInteger(v, s, k)
	}
	if k.IsFloat() {
		f, err := strconv.ParseFloat(strings.Map(exponentAsE, s), 64)
		if s != "" && (errors.Is(err, strconv.ErrSyntax) || strings.Trim(s, "0123456789+-.eEdD") != "" || strings.Contains(s, "_")) {
			return null, errConverting(v, k)
		}
		return finite(k, f)
	}
	if k.IsMoney() {
		s = plainAmount(s)
	}
	x, err := types.ParseDecimal(s, to.Scale)
	switch {
	case errors.Is(err, types.ErrSyntax) && k.IsMoney():
		return null, types.Errorf(235, "Cannot convert the char value '%s' to money. The char value has incorrect syntax.", types.Excerpt(s))
	case errors.Is(err, types.ErrSyntax):
		return null, errConverting(v, k)
	case errors.Is(err, types.ErrRange), !x.Fits(to):
		return null, errOverflow(v.Kind().String(), k)
	}
	return types.NewDecimal(to, x), nil
}

func exponentAsE(r rune) rune {
	if r == 'd' || r == 'D' {
		return 'e'
	}
	return r
}

// plainAmount drops the currency sign and the commas of a sum of money. No digits at all mean zero.
func plainAmount(s string) string {
	amount := strings.TrimLeft(s, currencySigns+"+- ")
	sign := strings.Map(func(r rune) rune {
		if r == '+' || r == '-' {
			return r
		}
		return -1
	}, s[:len(s)-len(amount)])
	return sign + "0" + strings.ReplaceAll(amount, ",", "")
}

func parseInteger(v types.Value, s string, k types.Kind) (types.Value, error) {
	switch {
	case s == "", s == "+", s == "-", k == types.Bit && strings.EqualFold(s, "false"):
		s = "0"
	case k == types.Bit && strings.EqualFold(s, "true"):
		s = "1"
	}
	n, err := strconv.ParseInt(s, 10, 64)
	lo, hi := k.IntRange()
	switch malformed := errors.Is(err, strconv.ErrSyntax); {
	case malformed && k == types.BigInt:
		return null, errConverting(v, k)
	case malformed:
		return null, types.Errorf(245, "Conversion failed when converting the %s value '%s' to data type %s.", v.Kind(), types.Excerpt(v.Str()), k)
	case k == types.Bit:
		return types.NewBit(n != 0), nil
	case err == nil && lo <= n && n <= hi:
		return types.NewInt(k, n), nil
	case k == types.BigInt:
		return null, errOverflow("expression", k)
	case k == types.Int:
		return null, types.Errorf(248, "The conversion of the %s value '%s' overflowed an int column.", v.Kind(), types.Excerpt(s))
	}
	return null, types.Errorf(244, "The conversion of the %s value '%s' overflowed a %s column. Use a larger integer column.", v.Kind(), types.Excerpt(s), k)
}

// errConverting adds the value, which SQL Server's message leaves one to hunt for.
func errConverting(v types.Value, to types.Kind) error {
	return types.Errorf(8114, "Error converting data type %s to %s. The value is '%s'.", v.Kind(), kindName(to), types.Excerpt(v.String()))
}

// numberText writes a number or a uniqueidentifier in one of CONVERT's styles.
func numberText(v types.Value, style int) string {
	switch k := v.Kind(); {
	case k.IsFloat():
		return floatText(v.Float(), style)
	case !k.IsMoney(), style == 2, style == 126:
		return v.String()
	}
	cents, _ := v.Unscaled().Rescale(v.Scale(), 2)
	s := string(cents.Append(nil, 2))
	if style <= 0 {
		return s
	}
	digits := strings.TrimPrefix(s, "-")
	return s[:len(s)-len(digits)] + grouped(digits[:len(digits)-3], ",") + s[len(s)-3:]
}

// grouped puts a separator between each three digits.
func grouped(digits, separator string) string {
	var b strings.Builder
	for i, d := range digits {
		if i > 0 && (len(digits)-i)%3 == 0 {
			b.WriteString(separator)
		}
		b.WriteRune(d)
	}
	return b.String()
}

func floatText(f float64, style int) string {
	format, digits := byte('e'), 0
	switch style {
	case 1:
		digits = 7
	case 2, 126:
		digits = 15
	case 3:
		digits = 16
	default:
		format, digits = 'g', 6
	}
	s := strconv.FormatFloat(f, format, digits, 64)
	if e := strings.IndexByte(s, 'e'); e >= 0 && len(s)-e == 4 {
		return s[:e+2] + "0" + s[e+2:] // SQL Server's exponents have three digits.
	}
	return s
}
