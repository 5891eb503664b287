package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// decoder adds a value that is not NULL to a vector, or refuses it.
type decoder func(v *types.Vector, raw []byte) error

var be = binary.BigEndian

// binaryDecoders read the binary format, which costs the server less than text and owes nothing to its settings.
// Each comes with the size of its values, or the least size.
var binaryDecoders = map[uint32]struct {
	size   int
	decode decoder
}{
	pgtype.BoolOID: {1, func(v *types.Vector, raw []byte) error { return session.AppendInt(v, int64(raw[0])) }},
	pgtype.Int2OID: {2, func(v *types.Vector, raw []byte) error { return session.AppendInt(v, int64(int16(be.Uint16(raw)))) }},
	pgtype.Int4OID: {4, func(v *types.Vector, raw []byte) error { return session.AppendInt(v, int64(int32(be.Uint32(raw)))) }},
	pgtype.Int8OID: {8, func(v *types.Vector, raw []byte) error { return session.AppendInt(v, int64(be.Uint64(raw))) }},
	pgtype.OIDOID:  {4, func(v *types.Vector, raw []byte) error { return session.AppendInt(v, int64(be.Uint32(raw))) }},
	pgtype.Float4OID: {4, func(v *types.Vector, raw []byte) error {
		return session.AppendFloat(v, float64(math.Float32frombits(be.Uint32(raw))), 32)
	}},
	pgtype.Float8OID: {8, func(v *types.Vector, raw []byte) error {
		return session.AppendFloat(v, math.Float64frombits(be.Uint64(raw)), 64)
	}},
	pgtype.NumericOID:     {8, decodeNumeric},
	pgtype.ByteaOID:       {0, decodeBytes},
	pgtype.UUIDOID:        {16, decodeBytes},
	pgtype.DateOID:        {4, decodeDate},
	pgtype.TimeOID:        {8, decodeTime},
	pgtype.TimestampOID:   {8, decodeTimestamp},
	pgtype.TimestamptzOID: {8, decodeTimestamp},
}

func decodeBytes(v *types.Vector, raw []byte) error {
	v.AppendBytes(raw)
	return nil
}

// Dates count from 2000-01-01.
const epochTicks = 10957 * types.TicksPerDay

func decodeDate(v *types.Vector, raw []byte) error {
	return appendTicks(v, int64(int32(be.Uint32(raw))), types.TicksPerDay, epochTicks)
}

func decodeTime(v *types.Vector, raw []byte) error {
	return appendTicks(v, int64(be.Uint64(raw)), types.TicksPerMicrosecond, 0)
}

func decodeTimestamp(v *types.Vector, raw []byte) error {
	return appendTicks(v, int64(be.Uint64(raw)), types.TicksPerMicrosecond, epochTicks)
}

func appendTicks(v *types.Vector, count, unit, epoch int64) error {
	lo, hi := v.Type.Kind.TickRange()
	ticks := count*unit + epoch
	switch {
	case math.Abs(float64(count)*float64(unit)) > 1<<62 || ticks < lo || ticks > hi:
		return fmt.Errorf("the value is infinite, or beyond what %s holds: %w", v.Type, types.ErrRange)
	case ticks%v.Type.TickUnit() != 0:
		return fmt.Errorf("cannot read %s as %s: %w", types.TicksTime(ticks).Format("2006-01-02 15:04:05.999999"), v.Type, types.ErrInexact)
	case v.Type.Kind == types.DateTimeOffset:
		v.AppendZoned(ticks, 0)
	default:
		v.AppendInt(ticks)
	}
	return nil
}

// decodeNumeric reads a count of digits in base 10,000, the power of the first, a sign, a scale, and the digits.
func decodeNumeric(v *types.Vector, raw []byte) error {
	const negative, notANumber = 0x4000, 0xC000
	sign, digits := be.Uint16(raw[4:]), raw[8:]
	switch {
	case sign == notANumber:
		return fmt.Errorf("cannot read NaN as %s: %w", v.Type, types.ErrSyntax)
	case sign != 0 && sign != negative:
		return fmt.Errorf("cannot read Infinity as %s: %w", v.Type, types.ErrRange)
	}
	exponent := 4 * (int(int16(be.Uint16(raw[2:]))) + 1 - len(digits)/2)
	if len(digits) <= 8 && v.Type.Kind.IsDecimal() {
		var n int64
		for i := 0; i+1 < len(digits); i += 2 {
			n = n*10000 + int64(be.Uint16(digits[i:]))
		}
		if sign == negative {
			n = -n
		}
		if x, ok := shift(n, exponent+v.Type.Scale); ok && x.Fits(v.Type) {
			v.AppendDecimal(x)
			return nil
		}
	}
	return v.AppendText(numericText(digits, exponent, sign == negative))
}

// decodeNumeral keeps the text of a numeric that is a number.
func decodeNumeral(v *types.Vector, text []byte) error {
	if bytes.ContainsAny(text, "NI") {
		return fmt.Errorf("cannot read %s as a decimal: %w", text, types.ErrSyntax)
	}
	v.AppendBytes(text)
	return nil
}

// shift multiplies n by a power of ten, if that is exact and easy.
func shift(n int64, power int) (types.Int128, bool) {
	for ; power < 0 && n%10 == 0 && n != 0; power++ {
		n /= 10
	}
	switch {
	case power == 0, n == 0:
		return types.Int128Of(n), true
	case power < 0, power > types.MaxPrecision:
		return types.Int128{}, false
	}
	return types.Int128Of(n).Mul(types.Pow10(power))
}

func numericText(digits []byte, exponent int, negative bool) []byte {
	text := []byte("0")
	if negative {
		text = []byte("-0")
	}
	for i := 0; i+1 < len(digits); i += 2 {
		d := be.Uint16(digits[i:])
		text = append(text, byte('0'+d/1000), byte('0'+d/100%10), byte('0'+d/10%10), byte('0'+d%10))
	}
	number, _ := new(big.Int).SetString(string(text), 10)
	plain, _ := pgtype.Numeric{Int: number, Exp: int32(exponent), Valid: true}.MarshalJSON()
	return plain
}
