package types

import "time"

// Every temporal kind counts ticks of 100 ns: time since midnight, the others since 1970-01-01 00:00.
// A date is a multiple of TicksPerDay. A datetime is a whole number of milliseconds (.000, .003, .007).
// A datetimeoffset counts in UTC and keeps its offset beside it.
const (
	TicksPerMicrosecond int64 = 10
	TicksPerMillisecond       = 1000 * TicksPerMicrosecond
	TicksPerSecond            = 1000 * TicksPerMillisecond
	TicksPerMinute            = 60 * TicksPerSecond
	TicksPerHour              = 60 * TicksPerMinute
	TicksPerDay               = 24 * TicksPerHour

	MinTicks  = -719162 * TicksPerDay   // 0001-01-01
	MaxTicks  = 2932897*TicksPerDay - 1 // the end of 9999-12-31
	Ticks1900 = -25567 * TicksPerDay    // day 0 of datetime

	// MaxOffset is the largest offset from UTC, in minutes.
	MaxOffset = 14 * 60
)

// TickRange returns the least and greatest value of a temporal kind.
func (k Kind) TickRange() (lo, hi int64) {
	switch k {
	case Time:
		return 0, TicksPerDay - 1
	case SmallDateTime:
		return Ticks1900, Ticks1900 + 65536*TicksPerDay - 1
	case DateTime:
		return -79257 * TicksPerDay, MaxTicks
	}
	return MinTicks, MaxTicks
}

// TickUnit is the step between values of a temporal type. For datetime it is the millisecond that it shows.
func (t Type) TickUnit() int64 {
	switch t.Kind {
	case Date:
		return TicksPerDay
	case SmallDateTime:
		return TicksPerMinute
	case DateTime:
		return TicksPerMillisecond
	}
	return int64(Pow10(MaxTimeScale - t.Scale).Lo)
}

// WallTicks returns the reading of t's own clock, whatever its zone. The year must be from 1 to 9999.
func WallTicks(t time.Time) int64 {
	_, offset := t.Zone()
	return (t.Unix()+int64(offset))*TicksPerSecond + int64(t.Nanosecond()/100)
}

// TicksTime returns ticks as a time in UTC.
func TicksTime(ticks int64) time.Time {
	return time.Unix(ticks/TicksPerSecond, ticks%TicksPerSecond*100).UTC()
}

// SplitTicks returns the days since 1970-01-01 and the ticks since that day's midnight.
func SplitTicks(ticks int64) (days, clock int64) {
	days, clock = ticks/TicksPerDay, ticks%TicksPerDay
	if clock < 0 {
		return days - 1, clock + TicksPerDay
	}
	return days, clock
}

// DateTicks returns the midnight that starts a date, and whether it exists between the years 1 and 9999.
func DateTicks(year, month, day int) (int64, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Unix() * TicksPerSecond, day <= 28 || t.Day() == day
}

// ClockTicks returns the ticks since midnight, and whether a clock can show that time.
func ClockTicks(hour, minute, second int) (int64, bool) {
	ok := uint(hour) < 24 && uint(minute) < 60 && uint(second) < 60
	return int64(hour*3600+minute*60+second) * TicksPerSecond, ok
}
