package scalar

import (
	"math/big"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

func bindDecimal(c *call, op byte, common types.Type) (types.Type, eval) {
	for i, arg := range c.args {
		switch k := arg.Type.Kind; {
		case arg.Const && k == types.Int:
			c.as(types.DecimalOf(len(strings.TrimPrefix(arg.Value.String(), "-")), 0), i)
		case k.IsNumeric():
			c.as(asDecimal(arg.Type), i)
		default:
			c.as(common, i)
		}
	}
	t := decimalResult(op, c.Params[0], c.Params[1])
	return t, func(a []types.Value) (types.Value, error) { return decimalArithmetic(op, a[0], a[1], t) }
}

// decimalResult applies T-SQL's rules for the precision and scale of a result. Past 38 digits the
// scale gives way: wholly for sums, and down to six digits for products and quotients.
func decimalResult(op byte, a, b types.Type) types.Type {
	const limit = types.MaxPrecision
	wholeA, wholeB := a.Precision-a.Scale, b.Precision-b.Scale
	var whole, scale int
	switch op {
	case '+', '-':
		whole = max(wholeA, wholeB)
		scale = min(max(a.Scale, b.Scale), limit-whole)
		return types.DecimalOf(min(whole+1+scale, limit), scale)
	case '%':
		whole, scale = min(wholeA, wholeB), max(a.Scale, b.Scale)
	case '*':
		whole, scale = wholeA+wholeB+1, a.Scale+b.Scale
	case '/':
		whole, scale = wholeA+b.Scale, max(6, a.Scale+b.Precision+1)
	}
	return types.DecimalOf(min(whole+scale, limit), min(scale, max(limit-whole, 6)))
}

// decimalArithmetic computes exactly, then rounds to t's scale. A quotient is truncated instead.
func decimalArithmetic(op byte, a, b types.Value, t types.Type) (types.Value, error) {
	if (op == '/' || op == '%') && b.Unscaled().Sign() == 0 {
		return null, errDivideByZero()
	}
	x, ok := narrowArithmetic(op, a, b, t.Scale)
	if !ok {
		x, ok = wideArithmetic(op, a, b, t.Scale)
	}
	if !ok || !x.Fits(t) {
		return null, errOverflow("expression", t.Kind)
	}
	return types.NewDecimal(t, x), nil
}

// narrowArithmetic works in 128 bits without allocating, and reports false when a step needs more.
func narrowArithmetic(op byte, a, b types.Value, scale int) (types.Int128, bool) {
	x, y := a.Unscaled(), b.Unscaled()
	switch op {
	case '*':
		product, ok := x.Mul(y)
		if from := a.Scale() + b.Scale(); ok && from <= types.MaxPrecision {
			return product.Rescale(from, scale)
		}
		return x, false
	case '/':
		up := scale + b.Scale() - a.Scale()
		if up < 0 || up > types.MaxPrecision {
			return x, false
		}
		x, ok := x.Rescale(0, up)
		x, _ = x.QuoRem(y)
		return x, ok
	}
	from := max(a.Scale(), b.Scale())
	x, okX := x.Rescale(a.Scale(), from)
	y, okY := y.Rescale(b.Scale(), from)
	ok := okX && okY
	switch {
	case !ok:
	case op == '+':
		x, ok = x.Add(y)
	case op == '-':
		x, ok = x.Add(y.Neg())
	default:
		_, x = x.QuoRem(y)
	}
	if !ok {
		return x, false
	}
	return x.Rescale(from, scale)
}

func wideArithmetic(op byte, a, b types.Value, scale int) (types.Int128, bool) {
	from := max(a.Scale(), b.Scale())
	x, y := bigAt(a, from), bigAt(b, from)
	switch op {
	case '+':
		x.Add(x, y)
	case '-':
		x.Sub(x, y)
	case '%':
		x.Rem(x, y)
	case '*':
		x, from = x.Mul(x, y), 2*from
	case '/':
		x, from = x.Quo(x.Mul(x, bigPow10(scale)), y), scale
	}
	x.Mul(x, bigPow10(scale))
	unit := bigPow10(from)
	half := new(big.Int).Rsh(unit, 1)
	if x.Sign() < 0 {
		half.Neg(half)
	}
	return types.Int128FromBig(x.Quo(x.Add(x, half), unit))
}

// bigAt returns the digits of an exact number at a scale no less than its own.
func bigAt(v types.Value, scale int) *big.Int {
	x := v.Unscaled().Big()
	return x.Mul(x, bigPow10(scale-v.Scale()))
}

func bigPow10(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func compareExact(a, b types.Value) int {
	scale := max(a.Scale(), b.Scale())
	x, okX := a.Unscaled().Rescale(a.Scale(), scale)
	y, okY := b.Unscaled().Rescale(b.Scale(), scale)
	if okX && okY {
		return x.Cmp(y)
	}
	return bigAt(a, scale).Cmp(bigAt(b, scale))
}
