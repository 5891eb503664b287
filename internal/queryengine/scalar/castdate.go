package scalar

import (
	"fmt"
	"math"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

const (
	stepsPerDay = 300 * 86400 // datetime counts three-hundredths of a second
	maxDays     = 3652059     // between the first date and the last
)

// datetimeSteps rounds a span of ticks to datetime's steps.
func datetimeSteps(ticks int64) int64 {
	days, clock := types.SplitTicks(ticks)
	return days*stepsPerDay + (clock*300+types.TicksPerSecond/2)/types.TicksPerSecond
}

// temporal rounds a clock's reading to type t, and reports whether it is in range.
func temporal(t types.Type, wall int64, offset int) (types.Value, bool) {
	days, clock := types.SplitTicks(wall)
	if isOldDate(t.Kind) {
		clock = datetimeSteps(clock) * types.TicksPerSecond / 300
	}
	unit := t.TickUnit()
	clock = (clock + unit/2) / unit * unit
	switch t.Kind {
	case types.Date:
		clock = 0
	case types.Time:
		days, clock = 0, clock%types.TicksPerDay
	}
	if t.Kind != types.DateTimeOffset {
		offset = 0
	}
	lo, hi := t.Kind.TickRange()
	rounded := days*types.TicksPerDay + clock
	if rounded == hi+1 && wall <= hi && isNewDate(t.Kind) {
		rounded -= unit // The end of 9999, a common "never", is not rounded out of range.
	}
	utc := rounded - int64(offset)*types.TicksPerMinute
	return types.NewZoned(t, utc, offset), lo <= min(rounded, utc) && max(rounded, utc) <= hi
}

// wallOf returns the reading of a temporal value's clock, with a time of day placed on 1900-01-01.
func wallOf(v types.Value) int64 {
	if v.Kind() == types.Time {
		return types.Ticks1900 + v.Ticks()
	}
	return v.WallTicks()
}

func toTemporal(v types.Value, to types.Type) (types.Value, error) {
	if v.Kind().IsTemporal() {
		if converted, ok := temporal(to, wallOf(v), v.Offset()); ok {
			return converted, nil
		}
		return null, errDateRange(v, to.Kind)
	}
	days, fraction := math.Modf(floatOf(v))
	wall := types.Ticks1900 + int64(days)*types.TicksPerDay + int64(math.Round(fraction*float64(types.TicksPerDay)))
	if converted, ok := temporal(to, wall, 0); ok && math.Abs(days) <= maxDays {
		return converted, nil
	}
	return null, errOverflow("expression", to.Kind)
}

func errDateRange(v types.Value, to types.Kind) error {
	return types.Errorf(242, "The conversion of a %s data type to a %s data type resulted in an out-of-range value. The value is '%s'.",
		v.Kind(), to, types.Excerpt(v.String()))
}

// dateStyle is one of CONVERT's styles: Go layouts of its date and its time, and the order in which it reads figures.
// In a time, "_3" is the hour padded with a space and F the fraction of the second.
type dateStyle struct{ date, clock, order string }

// dateStyles holds the styles with a century. Those below 100 have a year of two digits, except as styleOf says.
var dateStyles = map[int]dateStyle{
	100: {"Jan _2 2006", "_3:04PM", ""},
	101: {"01/02/2006", "", "mdy"},
	102: {"2006.01.02", "", "ymd"},
	103: {"02/01/2006", "", "dmy"},
	104: {"02.01.2006", "", "dmy"},
	105: {"02-01-2006", "", "dmy"},
	106: {"02 Jan 2006", "", ""},
	107: {"Jan 02, 2006", "", ""},
	108: {"", "15:04:05", ""},
	109: {"Jan _2 2006", "_3:04:05:FPM", ""},
	110: {"01-02-2006", "", "mdy"},
	111: {"2006/01/02", "", "ymd"},
	112: {"20060102", "", "ymd"},
	113: {"02 Jan 2006", "15:04:05:F", ""},
	114: {"", "15:04:05:F", ""},
	120: {"2006-01-02", "15:04:05", "ymd"},
	121: {"2006-01-02", "15:04:05.F", "ymd"},
	126: {"2006-01-02", "15:04:05.F", "ymd"},
	127: {"2006-01-02", "15:04:05.F", "ymd"},
}

func styleOf(style int) (dateStyle, bool) {
	switch style {
	case 0, 9, 13, 20, 21:
		style += 100
	case 22:
		return dateStyle{"01/02/06", "_3:04:05 PM", "mdy"}, true
	case 23:
		return dateStyle{"2006-01-02", "", "ymd"}, true
	case 24:
		style = 108
	case 25:
		style = 121
	}
	if style > 0 && style <= 14 {
		s := dateStyles[style+100]
		s.date = strings.Replace(s.date, "2006", "06", 1)
		return s, true
	}
	s, ok := dateStyles[style]
	return s, ok
}

func temporalText(v types.Value, style int) (string, error) {
	k := v.Kind()
	if style == noStyle {
		if isNewDate(k) {
			return v.String(), nil
		}
		style = 0
	}
	s, ok := styleOf(style)
	if !ok {
		return "", types.Errorf(281, "%d is not a valid style number when converting from %s to a character string.", style, k)
	}
	wall := wallOf(v)
	if style == 127 {
		wall = v.Ticks()
	}
	var parts []string
	if s.date != "" && k != types.Time {
		parts = append(parts, types.TicksTime(wall).Format(s.date))
	}
	iso := style >= 126
	if s.clock != "" && k != types.Date {
		parts = append(parts, clockText(v, wall, s.clock, iso))
	}
	separator, zone := " ", ""
	if k == types.DateTimeOffset && s.clock != "" {
		zone = string(types.AppendOffset([]byte{' '}, v.Offset()))
	}
	if iso {
		separator, zone = "T", strings.TrimSpace(zone)
	}
	if style == 127 && zone != "" {
		zone = "Z"
	}
	if parts == nil {
		return "", errStyle(style, k, types.VarChar)
	}
	return strings.Join(parts, separator) + zone, nil
}

func clockText(v types.Value, wall int64, layout string, iso bool) string {
	t := types.TicksTime(wall)
	layout, padded := strings.CutPrefix(layout, "_")
	s := t.Format(layout)
	if padded && s[1] == ':' && v.Kind() != types.Time {
		s = " " + s
	}
	before, after, hasFraction := strings.Cut(s, "F")
	if !hasFraction {
		return s
	}
	scale := v.Scale()
	if isOldDate(v.Kind()) {
		scale = 3
	} else {
		before = before[:len(before)-1] + "."
	}
	if scale == 0 || iso && t.Nanosecond() == 0 {
		return before[:len(before)-1] + after
	}
	return before + fmt.Sprintf("%09d", t.Nanosecond())[:scale] + after
}
