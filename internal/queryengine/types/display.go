package types

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// String returns v as a result grid shows it: NULL, 1.50, 0xAB, 2027-01-31 23:59:59.997.
func (v Value) String() string {
	if v.kind.IsText() {
		return v.s
	}
	return string(v.Append(nil))
}

// Append writes what String returns.
func (v Value) Append(dst []byte) []byte {
	switch k := v.kind; {
	case k == Null:
		return append(dst, "NULL"...)
	case k.IsText():
		return append(dst, v.s...)
	case k.IsInteger():
		return strconv.AppendInt(dst, v.Int(), 10)
	case k.IsDecimal():
		return v.n.Append(dst, v.Scale())
	case k.IsFloat():
		return v.appendFloat(dst)
	case k.IsBinary():
		return fmt.Appendf(dst, "0x%X", v.s)
	case k == UniqueIdentifier:
		return fmt.Appendf(dst, "%X-%X-%X-%X-%X", v.s[:4], v.s[4:6], v.s[6:8], v.s[8:10], v.s[10:])
	}
	return v.appendTemporal(dst, false)
}

// AppendJSON writes v as the API shows it: integers, bits and floats as numbers, decimals as strings
// with their full scale, dates and times as ISO 8601 strings, and binary as "0x…".
func (v Value) AppendJSON(dst []byte) []byte {
	switch k := v.kind; {
	case k == Null:
		return append(dst, "null"...)
	case k.IsInteger(), k.IsFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return v.Append(dst)
	case k.IsText():
		quoted, _ := json.Marshal(v.s) // a string always marshals
		return append(dst, quoted...)
	case k.IsTemporal():
		return append(v.appendTemporal(append(dst, '"'), true), '"')
	}
	return append(v.Append(append(dst, '"')), '"')
}

// AppendJSON writes a row's value as Value.AppendJSON does, but a chapter as the array that it is.
func (v *Vector) AppendJSON(dst []byte, row int) []byte {
	if v.Type.Chapter && !v.Nulls[row] {
		return append(dst, v.Bytes(row)...)
	}
	return v.Value(row).AppendJSON(dst)
}

// MarshalJSON returns what AppendJSON writes.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

func (v Value) appendFloat(dst []byte) []byte {
	size, format := 64, byte('f')
	if v.kind == Real {
		size = 32
	}
	if abs := math.Abs(v.Float()); abs != 0 && (abs < 1e-6 || abs >= 1e21) {
		format = 'E'
	}
	return strconv.AppendFloat(dst, v.Float(), format, -1, size)
}

func (v Value) appendTemporal(dst []byte, iso bool) []byte {
	t := TicksTime(v.WallTicks())
	if v.kind != Time {
		year, month, day := t.Date()
		dst = appendDigits(dst, year, 4)
		dst = appendDigits(append(dst, '-'), int(month), 2)
		dst = appendDigits(append(dst, '-'), day, 2)
		switch {
		case v.kind == Date:
			return dst
		case iso:
			dst = append(dst, 'T')
		default:
			dst = append(dst, ' ')
		}
	}
	hour, minute, second := t.Clock()
	dst = appendDigits(dst, hour, 2)
	dst = appendDigits(append(dst, ':'), minute, 2)
	dst = appendDigits(append(dst, ':'), second, 2)
	if v.scale > 0 {
		dst = appendDigits(append(dst, '.'), t.Nanosecond()/100, MaxTimeScale)
		dst = dst[:len(dst)-MaxTimeScale+v.Scale()]
	}
	if v.kind != DateTimeOffset {
		return dst
	}
	if !iso {
		dst = append(dst, ' ')
	}
	return AppendOffset(dst, v.Offset())
}

// AppendOffset writes minutes ahead of UTC as +hh:mm.
func AppendOffset(dst []byte, minutes int) []byte {
	sign := byte('+')
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	dst = appendDigits(append(dst, sign), minutes/60, 2)
	return appendDigits(append(dst, ':'), minutes%60, 2)
}

func appendDigits(dst []byte, n, width int) []byte {
	if width == 2 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	dst = append(dst, "0000000"[:width]...)
	for i := 1; i <= width; i, n = i+1, n/10 {
		dst[len(dst)-i] += byte(n % 10)
	}
	return dst
}
