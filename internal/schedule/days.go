package schedule

import (
	"math/bits"
	"slices"
)

// dayRule picks days, a month at a time, and says which in words.
type dayRule interface {
	in(m month) dayMask
	String() string
}

// daily picks every nth day.
type daily struct {
	every int64
	from  date
}

func (r daily) in(m month) dayMask {
	var days dayMask
	for i := floorMod(int64(r.from-m.first), r.every); i < int64(m.length); i += r.every {
		days |= 1 << i
	}
	return days
}

// weekly picks some days of every nth week.
type weekly struct {
	every    int64
	fromWeek int64
	on       weekdays
}

// newWeekly counts weeks, as Agent does, from the first chosen day on or after start.
func newWeekly(every int64, start date, on weekdays) weekly {
	for on>>start.weekday()&1 == 0 {
		start++
	}
	return weekly{every: every, fromWeek: start.week(), on: on}
}

func (r weekly) in(m month) dayMask {
	var weeks dayMask
	for sunday := m.first - date(m.first.weekday()); sunday <= m.last(); sunday += 7 {
		if (sunday.week()-r.fromWeek)%r.every == 0 {
			weeks |= m.within(sunday, sunday+6)
		}
	}
	return weeks & m.on(r.on)
}

// monthly picks some days of every nth month.
type monthly struct {
	every     int64
	fromMonth int64
	picks     []pick
	calendar  *calendar
}

func (r monthly) in(m month) dayMask {
	if (m.number()-r.fromMonth)%r.every != 0 {
		return 0
	}
	var days dayMask
	for _, p := range r.picks {
		// A monthly task runs every month, so the 31st of a short one is its last day.
		if p.isNumbered() {
			p.nth = min(p.nth, m.length)
		}
		days |= p.in(m, r.calendar)
	}
	return days
}

// dayOffPolicy is the value of if_day_off.
type dayOffPolicy string

const (
	runAnyway      dayOffPolicy = "run"
	skipDayOff     dayOffPolicy = "skip"
	moveToPrevious dayOffPolicy = "previous"
	moveToNext     dayOffPolicy = "next"
)

func (p dayOffPolicy) valid() bool {
	return slices.Contains([]dayOffPolicy{runAnyway, skipDayOff, moveToPrevious, moveToNext}, p)
}

// dateRange keeps a rule between a first and a last day.
type dateRange struct {
	dayRule
	first, last date
}

func (r *dateRange) in(m month) dayMask { return r.dayRule.in(m) & m.within(r.first, r.last) }

// chosenDays are the days on which a schedule fires, all things considered.
type chosenDays struct {
	dateRange
	calendar *calendar
	ifDayOff dayOffPolicy
}

func (c *chosenDays) in(m month) dayMask {
	switch c.ifDayOff {
	case runAnyway:
		return c.dateRange.in(m)
	case skipDayOff:
		return c.dateRange.in(m) & c.calendar.working(m)
	}
	return c.calendar.moved(&c.dateRange, m, c.ifDayOff == moveToNext) & m.within(c.first, c.last)
}

// each yields the chosen days from one date through another, and reports
// whether yield wanted them all.
func (c *chosenDays) each(from, to date, yield func(date) bool) bool {
	from, to = max(from, c.first), min(to, c.last)
	for from <= to {
		m := from.month()
		for days := c.in(m) & m.within(from, to); days != 0; days &= days - 1 {
			if !yield(m.first + date(bits.TrailingZeros32(uint32(days)))) {
				return false
			}
		}
		from = m.last() + 1
	}
	return true
}

// none reports whether no day is ever chosen. It looks from a likely date
// first, where a real schedule answers at once.
func (c *chosenDays) none(likely date) bool {
	stop := func(date) bool { return false }
	likely = min(max(likely, c.first), c.last)
	return c.each(likely, likely+horizonDays, stop) && c.each(likely-horizonDays, likely, stop)
}
