package schedule

import "time"

// Instants are Unix seconds throughout the package. A wall time is what a
// zone's clocks read, counted the same way as if that zone were UTC.
const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour

	firstDate date = 0       // 1970-01-01
	lastDate  date = 2932896 // 9999-12-31
)

// date counts days from 1970-01-01.
type date int64

func dateOf(wall int64) date { return date(floorDiv(wall, secondsPerDay)) }

func (d date) midnight() int64 { return int64(d) * secondsPerDay }

func (d date) time() time.Time { return time.Unix(d.midnight(), 0).UTC() }

func (d date) weekday() time.Weekday { return time.Weekday(floorMod(int64(d)+4, 7)) }

// week numbers the weeks, which begin on Sunday.
func (d date) week() int64 { return floorDiv(int64(d)+4, 7) }

func (d date) month() month {
	year, name, day := d.time().Date()
	m := month{year: year, name: name, first: d - date(day-1), length: 31}
	switch name {
	case time.April, time.June, time.September, time.November:
		m.length = 30
	case time.February:
		m.length = 28
		if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
			m.length = 29
		}
	}
	return m
}

// month is one month of one year.
type month struct {
	year   int
	name   time.Month
	first  date
	length int
}

func (m month) last() date { return m.first + date(m.length-1) }

func (m month) next() month { return (m.last() + 1).month() }

func (m month) previous() month { return (m.first - 1).month() }

func (m month) number() int64 { return int64(m.year)*12 + int64(m.name) }

// dayMask is a set of days within a month. Bit 0 is the 1st.
type dayMask uint32

func (s dayMask) has(index int) bool { return s>>index&1 != 0 }

func (m month) all() dayMask { return 1<<m.length - 1 }

// within returns the month's days from one date through another.
func (m month) within(from, to date) dayMask {
	from, to = max(from, m.first), min(to, m.last())
	if from > to {
		return 0
	}
	return (1<<(to-from+1) - 1) << (from - m.first)
}

// on returns the month's days that fall on the given weekdays.
func (m month) on(w weekdays) dayMask {
	shift := m.first.weekday()
	week := dayMask(w>>shift|w<<(7-shift)) & dayMask(everyDay)
	return (week | week<<7 | week<<14 | week<<21 | week<<28) & m.all()
}

// weekdays is a set of days of the week. Bit 0 is Sunday.
type weekdays uint8

const (
	everyDay       weekdays = 0b1111111
	mondayToFriday weekdays = 0b0111110
	weekend        weekdays = 0b1000001
)

func floorMod(a, b int64) int64 {
	r := a % b
	if r < 0 {
		r += b
	}
	return r
}

func floorDiv(a, b int64) int64 { return (a - floorMod(a, b)) / b }
