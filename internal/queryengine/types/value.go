package types

import (
	"math"
	"time"
)

// Value is one value of any type. The zero Value is NULL. It knows its kind and scale, but not
// its length, precision or collation. Two Values are == when they are identical, not when T-SQL equates them.
type Value struct {
	s      string
	n      Int128
	kind   Kind
	scale  uint8
	offset int16
}

// NewInt returns n as an integer kind. It does not check the range.
func NewInt(k Kind, n int64) Value { return Value{kind: k, n: Int128Of(n)} }

// NewBit returns 1 or 0.
func NewBit(b bool) Value {
	if b {
		return NewInt(Bit, 1)
	}
	return NewInt(Bit, 0)
}

// NewFloat returns f as a float, or rounded to a real.
func NewFloat(k Kind, f float64) Value {
	if k == Real {
		f = float64(float32(f))
	}
	return Value{kind: k, n: Int128{Lo: math.Float64bits(f)}}
}

// NewDecimal returns the decimal or money value whose digits, at t's scale, are unscaled.
func NewDecimal(t Type, unscaled Int128) Value {
	return Value{kind: t.Kind, scale: uint8(t.Scale), n: unscaled}
}

// NewString returns UTF-8 text, the bytes of a binary value, or the 16 bytes of a
// uniqueidentifier in the order in which they are written.
func NewString(k Kind, s string) Value { return Value{kind: k, s: s} }

// NewText returns s as an nvarchar.
func NewText(s string) Value { return NewString(NVarChar, s) }

// NewTicks returns a value of the temporal type t. It neither rounds nor checks the range.
func NewTicks(t Type, ticks int64) Value { return NewZoned(t, ticks, 0) }

// NewZoned returns a datetimeoffset from ticks in UTC and an offset in minutes.
func NewZoned(t Type, utcTicks int64, offset int) Value {
	return Value{kind: t.Kind, scale: uint8(t.Scale), n: Int128Of(utcTicks), offset: int16(offset)}
}

// NewTime returns what at's own clock shows as a value of the temporal type t, dropping what t cannot hold.
func NewTime(t Type, at time.Time) Value {
	days, clock := SplitTicks(WallTicks(at))
	clock -= clock % t.TickUnit()
	switch t.Kind {
	case Time:
		days = 0
	case DateTimeOffset:
		_, seconds := at.Zone()
		return NewZoned(t, days*TicksPerDay+clock-int64(seconds)*TicksPerSecond, seconds/60)
	}
	return NewTicks(t, days*TicksPerDay+clock)
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == Null }

// Kind returns v's kind, which is Null for every NULL.
func (v Value) Kind() Kind { return v.kind }

// Scale returns the digits after the point of a decimal, money or temporal value.
func (v Value) Scale() int { return int(v.scale) }

// Int returns the number in an integer value.
func (v Value) Int() int64 { return int64(v.n.Lo) }

// Bool reports whether an integer value is neither 0 nor NULL.
func (v Value) Bool() bool { return v.n.Lo != 0 }

// Float returns the number in a real or float value.
func (v Value) Float() float64 { return math.Float64frombits(v.n.Lo) }

// Unscaled returns the digits of a decimal, money or integer value.
func (v Value) Unscaled() Int128 { return v.n }

// Str returns the content of a text, binary or uniqueidentifier value. String is for display.
func (v Value) Str() string { return v.s }

// Ticks returns the ticks of a temporal value: in UTC for a datetimeoffset.
func (v Value) Ticks() int64 { return int64(v.n.Lo) }

// Offset returns the minutes by which a datetimeoffset is ahead of UTC.
func (v Value) Offset() int { return int(v.offset) }

// WallTicks returns the ticks that a temporal value's own clock shows.
func (v Value) WallTicks() int64 { return v.Ticks() + int64(v.offset)*TicksPerMinute }

// Time returns a temporal value in UTC, or at its offset. A time of day falls on 1970-01-01.
func (v Value) Time() time.Time {
	if v.offset != 0 {
		return TicksTime(v.Ticks()).In(time.FixedZone("", v.Offset()*60))
	}
	return TicksTime(v.Ticks())
}

// Type returns the widest type of v's kind and scale.
func (v Value) Type() Type {
	t := Of(v.kind)
	if t.Scale = v.Scale(); v.kind == Decimal {
		t.Precision = MaxPrecision
	}
	return t
}

// Go returns v as database/sql takes it: nil, bool, int64, float64, []byte, time.Time or string.
// Decimals, times of day and uniqueidentifiers are strings.
func (v Value) Go() any {
	switch k := v.kind; {
	case k == Null:
		return nil
	case k == Bit:
		return v.Bool()
	case k.IsInteger():
		return v.Int()
	case k.IsFloat():
		return v.Float()
	case k.IsBinary():
		return []byte(v.s)
	case k.IsTemporal() && k != Time:
		return v.Time()
	}
	return v.String()
}
