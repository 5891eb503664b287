package wire

import "github.com/executive-sql/executive/internal/queryengine/types"

// The days from which the newer and the older types count, as days since 1970.
const (
	firstDay = types.MinTicks / types.TicksPerDay
	day1900  = types.Ticks1900 / types.TicksPerDay
)

const dateSize, offsetSize = 3, 2

var clockSizes = [types.MaxTimeScale + 1]int{3, 3, 3, 4, 4, 5, 5, 5}

// appendTemporal appends a value without its length. A datetimeoffset travels in UTC, as its ticks are.
func appendTemporal(dst []byte, f *format, v *types.Vector, row int) []byte {
	days, clock := types.SplitTicks(v.Ints[row])
	switch f.typ.Kind {
	case types.Date:
		return appendNumber(dst, days-firstDay, dateSize)
	case types.SmallDateTime:
		return appendNumber(appendNumber(dst, days-day1900, 2), clock/types.TicksPerMinute, 2)
	case types.DateTime:
		// It counts three-hundredths of a second.
		return appendNumber(appendNumber(dst, days-day1900, 4), (clock/types.TicksPerMillisecond*3+5)/10, 4)
	}
	dst = appendNumber(dst, clock/f.tickUnit, clockSizes[f.typ.Scale])
	if f.typ.Kind != types.Time {
		dst = appendNumber(dst, days-firstDay, dateSize)
	}
	if f.typ.Kind == types.DateTimeOffset {
		dst = appendNumber(dst, int64(v.Offsets[row]), offsetSize)
	}
	return dst
}

// decodeTemporal reads data of the type's size, and reports whether it is in the type's range.
func decodeTemporal(t types.Type, data []byte) (types.Value, bool) {
	var days, clock, offset int64
	c := cursor{rest: data}
	switch t.Kind {
	case types.Date:
		days = firstDay + int64(c.number(dateSize))
	case types.SmallDateTime:
		days, clock = day1900+int64(c.number(2)), int64(c.number(2))*types.TicksPerMinute
	case types.DateTime:
		days, clock = day1900+signed(c.take(4)), (int64(c.number(4))*10+1)/3*types.TicksPerMillisecond
	default:
		clock = int64(unsigned(c.take(clockSizes[t.Scale]))) * t.TickUnit()
		if t.Kind != types.Time {
			days = firstDay + int64(c.number(dateSize))
		}
		if t.Kind == types.DateTimeOffset {
			offset = signed(c.rest)
		}
	}
	lo, hi := t.Kind.TickRange()
	value := types.NewZoned(t, days*types.TicksPerDay+clock, int(offset))
	return value, days >= lo/types.TicksPerDay && days <= hi/types.TicksPerDay && clock < types.TicksPerDay &&
		max(offset, -offset) <= types.MaxOffset && value.WallTicks() >= lo && value.WallTicks() <= hi
}
