package schedule

import (
	"math/bits"
	"time"
)

// An Outline is a schedule as one pattern of days and one evenly spaced run of times, which is all that Agent can say.
type Outline struct {
	// Days, Weeks and Months count the periods from one firing to the next. At most one is set, and none for a single time.
	Days, Weeks, Months int
	// Weekdays, whose bit 0 is Sunday, are the days of the week or, within months, those that Nth counts.
	Weekdays int
	// Nth is from 1 at the start of the month, or from -1 at its end.
	Nth int
	// Start, if not zero, is the date that periods count from.
	Start time.Time
	// First and Last are times after midnight, and Gap is between those from one to the other.
	First, Last, Gap time.Duration
}

// Outline returns the schedule's outline, if it has one. It leaves out jitter, and follows the schedule's own zone.
func (s *Schedule) Outline() (o Outline, ok bool) {
	switch t := s.timeline.(type) {
	case *elapsed:
		return t.outline()
	case *wallClock:
		return o, t.days.ifDayOff == runAnyway && o.readDays(t.days.dayRule) && o.readTimes(t.times)
	}
	return o, false
}

func (e *elapsed) outline() (o Outline, ok bool) {
	wall, step := e.instants.first+offsetAt(e.zone, e.instants.first), e.instants.step
	o.Start = dateOf(wall).time()
	times := series{first: floorMod(wall, secondsPerDay), step: step, count: 1}
	switch {
	case e.once:
	case step%secondsPerDay == 0:
		o.Days = int(step / secondsPerDay)
	case secondsPerDay%step == 0:
		o.Days, times.first, times.count = 1, times.first%step, secondsPerDay/step
	default:
		return o, false
	}
	return o, o.readTimes(times)
}

func (o *Outline) readTimes(times offsets) bool {
	count, first := times.below(2*secondsPerDay), times.at(0)
	gap := times.at(min(1, count-1)) - first
	for i := range count {
		if times.at(i) != first+i*gap {
			return false
		}
	}
	o.First, o.Gap = time.Duration(first)*time.Second, time.Duration(gap)*time.Second
	o.Last = o.First + time.Duration(count-1)*o.Gap
	return true
}

func (o *Outline) readDays(rule dayRule) bool {
	switch r := rule.(type) {
	case daily:
		o.Days = int(r.every)
	case weekly:
		o.Weeks, o.Weekdays = int(r.every), int(r.on)
	case monthly:
		return o.readPicks(int(r.every), r.picks)
	case *cronDays:
		return o.readCron(r)
	}
	return true
}

func (o *Outline) readPicks(months int, picks []pick) bool {
	o.Months, o.Weekdays, o.Nth = months, int(picks[0].among), picks[0].nth
	return len(picks) == 1 && !picks[0].working && !picks[0].nearest
}

func (o *Outline) readCron(c *cronDays) bool {
	const everyMonth, everyNumber = 1<<13 - 2, 1<<31 - 1
	anyNumber, anyWeekday := c.numbers == everyNumber, c.weekdays == everyDay
	switch {
	case c.months != everyMonth || c.either:
		return false
	case anyNumber && anyWeekday:
		o.Days = 1
	case anyNumber && len(c.weekdayPicks) == 0:
		o.Weeks, o.Weekdays = 1, int(c.weekdays)
	case anyNumber:
		return c.weekdays == 0 && o.readPicks(1, c.weekdayPicks)
	case anyWeekday && c.numbers == 0:
		return o.readPicks(1, c.numberPicks)
	default:
		// Cron passes over a month that is too short, where an outline's day would move to its end.
		day := bits.Len32(uint32(c.numbers))
		o.Months, o.Weekdays, o.Nth = 1, int(everyDay), day
		return anyWeekday && len(c.numberPicks) == 0 && bits.OnesCount32(uint32(c.numbers)) == 1 && day <= 28
	}
	return true
}
