package schedule

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// Describe says in words when the schedule fires, for example "at 02:00 every
// 2 weeks on Monday and Tuesday (Europe/Berlin)".
func (s *Schedule) Describe() string {
	text := "at startup"
	switch {
	case s.spec.WhenIdle:
		text = "when idle"
	case s.timeline != nil:
		text = s.timeline.String()
	}
	if s.spec.StartDate != "" {
		text += ", starting " + s.spec.StartDate
	}
	if s.spec.EndDate != "" {
		text += ", ending " + s.spec.EndDate
	}
	if s.jitter > 0 {
		text += ", up to " + duration(s.jitter) + " later"
	}
	var notes []string
	if e, ok := s.timeline.(*elapsed); s.timeline != nil && (!ok || e.once) {
		notes = append(notes, s.zone.String())
	}
	if s.spec.Calendar != "" {
		notes = append(notes, "calendar "+s.spec.Calendar)
	}
	if !s.spec.IsEnabled() {
		notes = append(notes, "disabled")
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return text
}

func (e *elapsed) String() string {
	if !e.once {
		return everyDuration(e.instants.step)
	}
	t := time.Unix(e.instants.first, 0).In(e.zone)
	return "once on " + t.Format(time.DateOnly) + " at " + strings.TrimSuffix(t.Format(time.TimeOnly), ":00")
}

func (w *wallClock) String() string {
	text, days := w.times.String(), w.days.String()
	if days != "every day" || !strings.Contains(text, "every") {
		if strings.Contains(text, "every") {
			text += ","
		}
		text += " " + days
	}
	switch w.days.ifDayOff {
	case skipDayOff:
		text += ", except on days off"
	case moveToPrevious, moveToNext:
		text += ", or the " + string(w.days.ifDayOff) + " working day if that is a day off"
	}
	return text
}

func (r daily) String() string { return "every " + several(r.every, "day") }

func (r weekly) String() string {
	if r.every == 1 {
		return "on " + r.on.String()
	}
	return "every " + several(r.every, "week") + " on " + r.on.String()
}

func (r monthly) String() string {
	return "every " + several(r.every, "month") + " on " + list(withPicks(nil, r.picks))
}

func (c *cronDays) String() string {
	numbers := list(withPicks(runs(uint64(c.numbers)<<1, func(n int) string { return "the " + ordinal(n) }), c.numberPicks))
	days := list(withPicks(c.weekdays.runs(), c.weekdayPicks))
	anyNumber, anyWeekday := c.numbers == 1<<31-1, c.weekdays == everyDay
	months := "every month"
	inMonths := ""
	if bits.OnesCount64(c.months) < 12 {
		months = list(runs(c.months, func(n int) string { return monthNames[n-1] }))
		inMonths = " in " + months
	}
	switch {
	case anyNumber && anyWeekday, c.either && (anyNumber || anyWeekday):
		return "every day" + inMonths
	case anyWeekday:
		return "on " + numbers + " of " + months
	case anyNumber && len(c.weekdayPicks) > 0:
		return "on " + days + " of " + months
	case anyNumber:
		return "on " + days + inMonths
	case c.either:
		return "on " + numbers + ", and also on " + days + inMonths
	}
	return "on " + numbers + " of " + months + ", but only on " + days
}

func (w weekdays) String() string { return list(w.runs()) }

// runs lists the days from Monday on.
func (w weekdays) runs() []string {
	return runs(uint64(w&^1)|uint64(w&1)<<7, func(n int) string { return weekdayNames[n%7] })
}

func (l timeList) String() string { return listTimes(l, int64(len(l))) }

func (s series) String() string {
	switch {
	case s.count == 1:
		return listTimes(s, 1)
	case s.first == 0 && s.count*s.step == secondsPerDay:
		return everyDuration(s.step)
	}
	text := everyDuration(s.step) + " from " + clockText(s.first) + " to " + clockText(s.at(s.count-1))
	if s.at(s.count-1) >= secondsPerDay {
		text += " the next day"
	}
	return text
}

func (c *cronTimes) String() string {
	count := c.below(secondsPerDay)
	if count <= 4 {
		return listTimes(c, count)
	}
	if s, ok := c.asSeries(count); ok {
		return s.String()
	}
	text := c.minutes.describe("minute", 60) + " of " + c.hours.describe("hour", 24)
	if c.seconds.mask != 1 {
		text = c.seconds.describe("second", 60) + " of " + text
	}
	return "at " + text
}

// asSeries reports whether the times are evenly spaced.
func (c *cronTimes) asSeries(count int64) (series, bool) {
	s := series{first: c.at(0), step: c.at(1) - c.at(0), count: count}
	// Spacing can differ only within a minute, between minutes, or between hours.
	perHour := c.minutes.count * c.seconds.count
	for _, level := range [][2]int64{{1, c.seconds.count}, {c.seconds.count, perHour}, {perHour, count}} {
		for i := int64(0); i < level[1]; i += level[0] {
			if c.at(i) != s.at(i) {
				return s, false
			}
		}
	}
	return s, true
}

func (s *numberSet) describe(noun string, all int64) string {
	switch s.count {
	case all:
		return "every " + noun
	case 1:
		return noun + " " + strconv.Itoa(int(s.members[0]))
	}
	return noun + "s " + list(runs(s.mask, strconv.Itoa))
}

func listTimes(times offsets, count int64) string {
	texts := make([]string, count)
	for i := range count {
		texts[i] = clockText(times.at(i))
	}
	return "at " + list(texts)
}

func clockText(offset int64) string {
	return strings.TrimSuffix(time.Unix(offset, 0).UTC().Format(time.TimeOnly), ":00")
}

func everyDuration(seconds int64) string {
	return "every " + strings.TrimPrefix(duration(seconds), "1 ")
}

// duration uses the largest unit that divides evenly.
func duration(seconds int64) string {
	n, unit := seconds, "second"
	switch {
	case seconds%secondsPerHour == 0:
		n, unit = seconds/secondsPerHour, "hour"
	case seconds%60 == 0:
		n, unit = seconds/60, "minute"
	}
	if n == 1 {
		return "1 " + unit
	}
	return several(n, unit)
}

// several gives "day" or "2 days".
func several(n int64, noun string) string {
	if n == 1 {
		return noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// runs names the bits of a mask, with three or more in a row as a range.
func runs(mask uint64, name func(int) string) (items []string) {
	for mask != 0 {
		first := bits.TrailingZeros64(mask)
		item, length := name(first), bits.TrailingZeros64(^(mask >> first))
		if length >= 3 {
			item += " to " + name(first+length-1)
		} else {
			length = 1
		}
		items = append(items, item)
		mask &^= 1<<(first+length) - 1
	}
	return items
}

func withPicks(items []string, picks []pick) []string {
	for _, p := range picks {
		items = append(items, p.String())
	}
	return items
}

func list(items []string) string {
	if n := len(items); n > 1 {
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}
