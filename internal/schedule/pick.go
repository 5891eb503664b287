package schedule

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pick chooses one day of a month: the nth among its days of some kind.
type pick struct {
	nth     int      // from 1 at the start of the month, or from -1 at its end
	among   weekdays // the kind of day, unless working is set
	working bool     // among the calendar's working days
	nearest bool     // cron's W: moved off a weekend, but not out of the month
}

// in returns the chosen day, or nothing if the month has too few of that kind.
func (p pick) in(m month, c *calendar) dayMask {
	candidates := m.on(p.among)
	if p.working {
		candidates = c.working(m)
	}
	before := p.nth - 1
	if p.nth < 0 {
		before = bits.OnesCount32(uint32(candidates)) + p.nth
	}
	if before < 0 {
		return 0
	}
	for range before {
		candidates &= candidates - 1
	}
	day := candidates & -candidates
	if p.nearest {
		return nearestWeekday(m, day)
	}
	return day
}

func nearestWeekday(m month, day dayMask) dayMask {
	saturday, sunday := day&m.on(1<<time.Saturday) != 0, day&m.on(1<<time.Sunday) != 0
	switch {
	case saturday && day == 1:
		return day << 2
	case saturday:
		return day >> 1
	case sunday && day.has(m.length-1):
		return day >> 2
	case sunday:
		return day << 1
	}
	return day
}

// isNumbered reports whether p is a plain day number, such as the 15th.
func (p pick) isNumbered() bool { return p.nth > 0 && p.among == everyDay && !p.nearest }

// parsePick reads "15", "15th", "last day", "second tuesday", "last weekday",
// "3rd working day" or "second to last day".
func parsePick(text string) (pick, error) {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(text), "-to-", " to "))
	p, ok := pick{among: everyDay}, false
	if len(words) > 0 {
		p.nth, ok = parseOrdinal(words[0])
		words = words[1:]
	}
	if p.nth > 0 && len(words) >= 2 && words[0] == "to" && words[1] == "last" {
		p.nth, words = -p.nth, words[2:]
	}
	switch kind := strings.Join(words, " "); kind {
	case "", "day":
	case "weekday":
		p.among = mondayToFriday
	case "weekend day":
		p.among = weekend
	case "working day", "business day", "workday":
		p.among, p.working = 0, true
	default:
		weekday, known := indexOfName(weekdayNames, kind)
		p.among, ok = 1<<weekday, ok && known
	}
	if !ok {
		return p, fmt.Errorf("%q is not a day of the month such as 15, last day, second tuesday or last working day", text)
	}
	return p, nil
}

func parseOrdinal(word string) (int, bool) {
	if word == "last" {
		return -1, true
	}
	if i := slices.Index(ordinalNames, word); i >= 0 {
		return i + 1, true
	}
	for _, suffix := range []string{"st", "nd", "rd", "th"} {
		if digits, found := strings.CutSuffix(word, suffix); found {
			return number(digits, 1, 31)
		}
	}
	return number(word, 1, 31)
}

func (p pick) String() string {
	var text string
	switch {
	case p.isNumbered():
		return "the " + ordinal(p.nth)
	case p.nearest && p.nth == -1:
		return "the last weekday"
	case p.nearest:
		return "the weekday nearest " + pick{nth: p.nth, among: everyDay}.String()
	case p.nth == -1:
		text = "the last "
	case p.nth < 0:
		text = "the " + ordinal(-p.nth) + " to last "
	case p.nth <= len(ordinalNames):
		text = "the " + ordinalNames[p.nth-1] + " "
	default:
		text = "the " + ordinal(p.nth) + " "
	}
	switch {
	case p.working:
		return text + "working day"
	case p.among == everyDay:
		return text + "day"
	case p.among == mondayToFriday:
		return text + "weekday"
	case p.among == weekend:
		return text + "weekend day"
	}
	return text + p.among.String()
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; 1 <= last && last <= 3 && n/10 != 1 {
		suffix = [...]string{1: "st", 2: "nd", 3: "rd"}[last]
	}
	return strconv.Itoa(n) + suffix
}
