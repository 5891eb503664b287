package types

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a two's complement integer: the digits of a decimal without its point.
// It is laid out as DuckDB's HUGEINT is.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// Int128FromBig narrows n, and reports whether it fits.
func Int128FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var b [16]byte
	n.FillBytes(b[:])
	x := Int128{Hi: int64(binary.BigEndian.Uint64(b[:])), Lo: binary.BigEndian.Uint64(b[8:])}
	return x.withSign(n.Sign() < 0), true
}

var powersOfTen = func() (p [MaxPrecision + 1]Int128) {
	p[0] = Int128Of(1)
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(Int128Of(10))
	}
	return p
}()

// Pow10 returns 10 to the power n, for n from 0 to 38.
func Pow10(n int) Int128 { return powersOfTen[n] }

// Big returns x as a new big.Int.
func (x Int128) Big() *big.Int {
	n := big.NewInt(x.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(x.Lo))
}

// Int64 narrows x, and reports whether it fits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Sign returns -1, 0 or 1.
func (x Int128) Sign() int { return x.Cmp(Int128{}) }

// Cmp orders x and y.
func (x Int128) Cmp(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Neg returns -x.
func (x Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, x.Lo, 0)
	return Int128{Lo: lo, Hi: -x.Hi - int64(borrow)}
}

// Abs returns x without its sign.
func (x Int128) Abs() Int128 { return x.withSign(x.Hi < 0) }

func (x Int128) withSign(negate bool) Int128 {
	if negate {
		return x.Neg()
	}
	return x
}

// Add returns x+y, and whether it fits.
func (x Int128) Add(y Int128) (Int128, bool) {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi := x.Hi + y.Hi + int64(carry)
	return Int128{Lo: lo, Hi: hi}, (x.Hi^hi)&(y.Hi^hi) >= 0
}

// Mul returns x*y, and whether it fits.
func (x Int128) Mul(y Int128) (Int128, bool) {
	a, b := x.Abs(), y.Abs()
	if b.Hi != 0 {
		a, b = b, a
	}
	carry, lo := bits.Mul64(a.Lo, b.Lo)
	over, hi := bits.Mul64(uint64(a.Hi), b.Lo)
	hi, carry = bits.Add64(hi, carry, 0)
	fits := b.Hi == 0 && over == 0 && carry == 0 && int64(hi) >= 0
	return Int128{Lo: lo, Hi: int64(hi)}.withSign((x.Hi < 0) != (y.Hi < 0)), fits
}

// QuoRem divides x by y, which must not be zero, truncating towards zero.
func (x Int128) QuoRem(y Int128) (quo, rem Int128) {
	a, b := x.Abs(), y.Abs()
	if b.Hi != 0 {
		q, r := new(big.Int).QuoRem(x.Big(), y.Big(), new(big.Int))
		quo, _ = Int128FromBig(q)
		rem, _ = Int128FromBig(r)
		return quo, rem
	}
	quo.Hi = int64(uint64(a.Hi) / b.Lo)
	quo.Lo, rem.Lo = bits.Div64(uint64(a.Hi)%b.Lo, a.Lo, b.Lo)
	return quo.withSign((x.Hi < 0) != (y.Hi < 0)), rem.withSign(x.Hi < 0)
}

// Rescale moves x from one scale to another, rounding half away from zero, and reports whether it fits.
// The scales must be at most 38 apart.
func (x Int128) Rescale(from, to int) (Int128, bool) {
	switch {
	case from == to:
		return x, true
	case from < to:
		return x.Mul(Pow10(to - from))
	}
	unit := Pow10(from - to)
	quo, rem := x.QuoRem(unit)
	if rest, _ := unit.Add(rem.Abs().Neg()); rem.Abs().Cmp(rest) >= 0 {
		return quo.Add(Int128Of(int64(x.Sign())))
	}
	return quo, true
}

// Fits reports whether x, at t's scale, is in the range of the decimal or money type t.
func (x Int128) Fits(t Type) bool {
	switch n, ok := x.Int64(); t.Kind {
	case Money:
		return ok
	case SmallMoney:
		return ok && n == int64(int32(n))
	}
	abs := x.Abs()
	return abs.Hi >= 0 && abs.Cmp(Pow10(t.Precision)) < 0
}

// Append writes x as a decimal with scale digits after the point.
func (x Int128) Append(dst []byte, scale int) []byte {
	var buf [40]byte
	var digits []byte
	if abs := x.Abs(); abs.Hi == 0 {
		digits = strconv.AppendUint(buf[:0], abs.Lo, 10)
	} else {
		n := x.Big()
		digits = n.Abs(n).Append(buf[:0], 10)
	}
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// ParseDecimal reads [sign]digits[.digits] at the given scale, rounding half away from zero.
// It returns ErrSyntax, ErrRange past 38 digits, or ErrInexact together with the rounded number.
func ParseDecimal[S string | []byte](s S, scale int) (Int128, error) {
	negative := len(s) > 0 && s[0] == '-'
	if negative || len(s) > 0 && s[0] == '+' {
		s = s[1:]
	}
	var (
		x                     Int128
		digits, fraction      int
		point, up, lost, over bool
	)
	for i := range len(s) {
		d := s[i] - '0'
		switch {
		case s[i] == '.' && !point:
			point = true
			continue
		case d > 9:
			return Int128{}, ErrSyntax
		case point && fraction >= scale:
			up, lost = up || fraction == scale && d >= 5, lost || d != 0
		case digits < 19:
			x.Lo = x.Lo*10 + uint64(d)
		default:
			over = over || x.Cmp(Pow10(MaxPrecision-1)) >= 0
			x, _ = x.Mul(Pow10(1))
			x, _ = x.Add(Int128Of(int64(d)))
		}
		if digits++; point {
			fraction++
		}
	}
	if digits == 0 {
		return Int128{}, ErrSyntax
	}
	x, ok := x.Rescale(min(fraction, scale), scale)
	if up {
		x, _ = x.Add(Pow10(0))
	}
	switch {
	case over, !ok, x.Hi < 0, x.Cmp(Pow10(MaxPrecision)) >= 0:
		return Int128{}, ErrRange
	case lost:
		return x.withSign(negative), ErrInexact
	}
	return x.withSign(negative), nil
}
