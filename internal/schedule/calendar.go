package schedule

import (
	"fmt"
	"strings"
	"time"
)

// Calendar tells working days from days off, as users write it and as it is stored.
type Calendar struct {
	// Holidays are single dates, as YYYY-MM-DD.
	Holidays []string `json:"holidays,omitempty"`
	// Yearly are holidays of every year: "12-25", or "last monday of may".
	Yearly []string `json:"yearly,omitempty"`
	// WorkingDays are the days of the working week, by default Monday to Friday.
	WorkingDays []string `json:"working_days,omitempty"`
}

// Validate returns a *FieldError for the calendar's first fault.
func (c Calendar) Validate() error {
	_, err := c.compile()
	return err
}

type calendar struct {
	week     weekdays
	holidays []date
	yearly   []yearlyHoliday
}

type yearlyHoliday struct {
	month time.Month
	day   pick
}

// plainWeek gives "working day" its meaning in a schedule that names no calendar.
var plainWeek = &calendar{week: mondayToFriday}

func (c Calendar) compile() (*calendar, error) {
	const maxHolidays, maxYearly = 10_000, 366
	switch {
	case len(c.Holidays) > maxHolidays:
		return nil, fieldErrorf("holidays", "at most %d dates are allowed", maxHolidays)
	case len(c.Yearly) > maxYearly:
		return nil, fieldErrorf("yearly", "at most %d dates are allowed", maxYearly)
	}
	out := &calendar{
		week:     mondayToFriday,
		holidays: make([]date, len(c.Holidays)),
		yearly:   make([]yearlyHoliday, len(c.Yearly)),
	}
	var err error
	if len(c.WorkingDays) > 0 {
		if out.week, err = parseWeekdays(c.WorkingDays); err != nil {
			return nil, &FieldError{"working_days", err}
		}
	}
	for i, text := range c.Holidays {
		if out.holidays[i], err = parseDate(text); err != nil {
			return nil, &FieldError{"holidays", err}
		}
	}
	for i, text := range c.Yearly {
		if out.yearly[i], err = parseYearly(text); err != nil {
			return nil, &FieldError{"yearly", err}
		}
	}
	return out, nil
}

func parseYearly(text string) (yearlyHoliday, error) {
	if dayText, monthText, found := strings.Cut(strings.ToLower(text), " of "); found {
		day, err := parsePick(dayText)
		index, known := indexOfName(monthNames, strings.TrimSpace(monthText))
		if err == nil && known && !day.working {
			return yearlyHoliday{time.Month(index + 1), day}, nil
		}
	} else if t, err := time.Parse("1-2", strings.TrimSpace(text)); err == nil {
		return yearlyHoliday{t.Month(), pick{nth: t.Day(), among: everyDay}}, nil
	}
	return yearlyHoliday{}, fmt.Errorf("%q is not a yearly date such as 12-25 (month first) or last monday of may", text)
}

func (c *calendar) working(m month) dayMask {
	days := m.on(c.week)
	for _, d := range c.holidays {
		days &^= m.within(d, d)
	}
	for _, holiday := range c.yearly {
		if holiday.month == m.name {
			days &^= holiday.day.in(m, nil)
		}
	}
	return days
}

// moved returns the month's working days that a rule picks, or that stand in
// for a day off that it picks: the next working day, or the previous one.
func (c *calendar) moved(rule dayRule, m month, forward bool) dayMask {
	// Days off at the edge of a neighbouring month can owe this one a run.
	var months [maxMonthsOff + 1]month
	months[0] = m
	furthest := 0
	for furthest < maxMonthsOff {
		neighbour := months[furthest].next
		if forward {
			neighbour = months[furthest].previous
		}
		furthest++
		if months[furthest] = neighbour(); c.working(months[furthest]) != 0 {
			break
		}
	}
	var days dayMask
	owed := false
	for ; furthest >= 0; furthest-- {
		current := months[furthest]
		picked, working := rule.in(current), c.working(current)
		days = 0
		for i := range current.length {
			if !forward {
				i = current.length - 1 - i
			}
			if owed = owed || picked.has(i); owed && working.has(i) {
				days, owed = days|1<<i, false
			}
		}
	}
	return days
}

// maxMonthsOff is the longest closure that a run is moved across.
const maxMonthsOff = 12
