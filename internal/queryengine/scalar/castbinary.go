package scalar

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)

// storedBytes returns the bytes that SQL Server would hold for v, and false for a kind whose layout is private to it.
func storedBytes(v types.Value) (string, bool) {
	var n uint64
	switch k := v.Kind(); {
	case k.IsBinary():
		return v.Str(), true
	case k.IsUnicode():
		s, err := utf16LE.NewEncoder().String(v.Str())
		return s, err == nil
	case k.IsText():
		return codePageBytes(v.Str()), true
	case k == types.UniqueIdentifier:
		return swapGUID(v.Str()), true
	case k.IsInteger(), k.IsMoney():
		n = uint64(v.Int())
	case k == types.Real:
		n = uint64(math.Float32bits(float32(v.Float())))
	case k == types.Float:
		n = math.Float64bits(v.Float())
	case k == types.DateTime:
		days, clock := types.SplitTicks(v.Ticks() - types.Ticks1900)
		n = uint64(days)<<32 | uint64(datetimeSteps(clock))
	case k == types.SmallDateTime:
		days, clock := types.SplitTicks(v.Ticks() - types.Ticks1900)
		n = uint64(days)<<16 | uint64(clock/types.TicksPerMinute)
	default:
		return "", false
	}
	return string(binary.BigEndian.AppendUint64(nil, n)[8-storedSize(v.Type()):]), true
}

// codePageBytes encodes varchar as Windows-1252, so that hashes match SQL Server's. It would
// store any other character as ?, which makes different texts equal; those keep their UTF-8 bytes.
func codePageBytes(s string) string {
	b := make([]byte, 0, len(s))
	for _, r := range s {
		if c, ok := codePageByte(r); ok {
			b = append(b, c)
		} else {
			b = utf8.AppendRune(b, r)
		}
	}
	return string(b)
}

func codePageByte(r rune) (byte, bool) {
	if r <= 0xff && codePageRune(byte(r)) == r {
		return byte(r), true
	}
	return charmap.Windows1252.EncodeRune(r)
}

// codePageRune reads the five bytes that Windows-1252 leaves unassigned as controls, as Windows does.
func codePageRune(b byte) rune {
	if r := charmap.Windows1252.DecodeByte(b); r != utf8.RuneError {
		return r
	}
	return rune(b)
}

// storedSize returns the bytes that SQL Server takes for a type of fixed size.
func storedSize(t types.Type) int {
	clock := [...]int{3, 3, 3, 4, 4, 5, 5, 5}
	switch k := t.Kind; k {
	case types.Bit, types.TinyInt, types.SmallInt, types.Int:
		return (bits.Len64(bitMask(k)) + 7) / 8
	case types.SmallMoney, types.Real, types.SmallDateTime:
		return 4
	case types.Decimal:
		return [...]int{5, 9, 13, 17, 17}[(t.Precision+t.Precision/29)/10]
	case types.UniqueIdentifier:
		return 16
	case types.Date:
		return 3
	case types.Time:
		return clock[t.Scale]
	case types.DateTime2:
		return clock[t.Scale] + 3
	case types.DateTimeOffset:
		return clock[t.Scale] + 5
	}
	return 8
}

// swapGUID turns a uniqueidentifier's written order into its stored order, and back.
func swapGUID(s string) string {
	return string([]byte{s[3], s[2], s[1], s[0], s[5], s[4], s[7], s[6]}) + s[8:]
}

// rightAligned cuts or pads s on the left, as is done to the bytes of numbers.
func rightAligned(s string, length int) string {
	return strings.Repeat("\x00", max(length-len(s), 0)) + s[max(len(s)-length, 0):]
}

func toBinary(v types.Value, to types.Type, style int) (types.Value, error) {
	from := v.Kind()
	if from.IsText() && style > 0 {
		digits, prefixed := strings.CutPrefix(strings.ToLower(strings.TrimRight(v.Str(), " ")), "0x")
		b, err := hex.DecodeString(digits)
		if style > 2 {
			return null, errStyle(style, from, to.Kind)
		}
		if err != nil || prefixed != (style == 1) {
			return null, errConverting(v, to.Kind)
		}
		return fitted(string(b), to), nil
	}
	s, ok := storedBytes(v)
	if !ok {
		return null, errNotConvertible(from, to.Kind)
	}
	if from.Storage() != types.InBytes && to.Length != types.Max && (to.Kind.IsFixed() || len(s) > to.Length) {
		s = rightAligned(s, to.Length)
	}
	return fitted(s, to), nil
}

func fromBinary(s string, to types.Type) (types.Value, error) {
	n := binary.BigEndian.Uint64([]byte(rightAligned(s, 8)))
	var days, clock int64
	switch k := to.Kind; {
	case k == types.UniqueIdentifier:
		return types.NewString(k, swapGUID(fitted(s, types.Sized(types.Binary, 16)).Str())), nil
	case k == types.Bit:
		return types.NewBit(byte(n) != 0), nil
	case k.IsInteger():
		return fromBits(k, n), nil
	case k == types.Money:
		return types.NewDecimal(to, types.Int128Of(int64(n))), nil
	case k == types.SmallMoney:
		return types.NewDecimal(to, types.Int128Of(int64(int32(n)))), nil
	case k == types.DateTime:
		days, clock = int64(n)>>32, int64(uint32(n))*types.TicksPerSecond/300
	case k == types.SmallDateTime:
		days, clock = int64(uint16(n>>16)), int64(uint16(n))*types.TicksPerMinute
	default:
		return null, errNotConvertible(types.VarBinary, k)
	}
	v, ok := temporal(to, types.Ticks1900+days*types.TicksPerDay+clock, 0)
	if !ok || clock >= types.TicksPerDay || max(days, -days) > maxDays {
		return null, types.Errorf(210, "Conversion failed when converting datetime from binary/varbinary string.")
	}
	return v, nil
}

func binaryText(s string, to types.Type, style int) (string, error) {
	switch {
	case style > 2:
		return "", errStyle(style, types.VarBinary, to.Kind)
	case style > 0:
		text := types.NewString(types.VarBinary, s).String()[2*(style-1):]
		if to.Length != types.Max {
			text = text[:min(len(text), to.Length&^1)] // Only whole bytes are shown.
		}
		return text, nil
	case to.Kind.IsUnicode():
		return utf16LE.NewDecoder().String(s + strings.Repeat("\x00", len(s)%2))
	}
	var b strings.Builder
	for i := range len(s) {
		b.WriteRune(codePageRune(s[i]))
	}
	return b.String(), nil
}

func errStyle(style int, from, to types.Kind) error {
	return types.Errorf(9809, "The style %d is not supported for conversions from %s to %s.", style, from, to)
}
