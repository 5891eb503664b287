package scalar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// writtenDate is what a text says of a date and a time.
type writtenDate struct {
	year, month, day int
	clock            int64
	fractionDigits   int
	offset           int
	hasOffset        bool
}

var (
	// The groups are hour, minute, second, the mark before the fraction, the fraction, and AM or PM.
	clockPattern = regexp.MustCompile(`(?:^|[ T])(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:([.:])(\d{1,9}))?)? *([AP]M)?| *([AP]M))`)
	zonePattern  = regexp.MustCompile(`^ *(?:Z|([+-]) ?(\d\d?):(\d\d?))`)
	datePattern  = regexp.MustCompile(`[A-Z]+|\d+`)
)

// maxDateText is well above the longest date, and keeps the patterns off long texts.
const maxDateText = 200

func parseTemporal(v types.Value, to types.Type, style int, env *Env) (types.Value, error) {
	order := env.dateFormat()
	if style != noStyle {
		s, ok := styleOf(style)
		if !ok {
			return null, errStyle(style, v.Kind(), to.Kind)
		}
		if s.order != "" {
			order = s.order
		}
	}
	old := isOldDate(to.Kind)
	// Most dates are ISO 8601, which is far quicker to read. The old kinds take three digits of fraction at most.
	if !old || (order == "mdy" || order == "ymd") && len(v.Str()) <= len("2006-01-02 15:04:05.000") {
		wall, _, err := types.ParseISO([]byte(v.Str()), types.DateTime2)
		if parsed, ok := temporal(to, wall, 0); ok && err == nil {
			return parsed, nil
		}
	}
	d, ok := readDate(v.Str(), order, old)
	ok = ok && (!old || d.fractionDigits <= 3 && !d.hasOffset)
	midnight, exists := types.DateTicks(d.year, d.month, d.day)
	parsed, inRange := temporal(to, midnight+d.clock, d.offset)
	switch {
	case ok && exists && inRange:
		return parsed, nil
	case ok && old:
		return null, errDateRange(v, to.Kind)
	case to.Kind == types.SmallDateTime:
		return null, types.Errorf(295, "Conversion failed when converting the character string '%s' to smalldatetime data type.", types.Excerpt(v.Str()))
	}
	return null, types.Errorf(241, "Conversion failed when converting date and/or time from character string. The value is '%s'.", types.Excerpt(v.Str()))
}

// readDate reads the forms that SQL Server accepts. For the old kinds, order also
// places the month and day after a four-digit year, unless a T marks the text as ISO 8601.
func readDate(text, order string, old bool) (d writtenDate, ok bool) {
	if text = strings.ToUpper(strings.Trim(text, " \t")); len(text) > maxDateText {
		return d, false
	}
	d = writtenDate{year: 1900, month: 1, day: 1}
	if at := clockPattern.FindStringSubmatchIndex(text); at != nil {
		rest, ok := d.readClock(text, at)
		if !ok {
			return d, false
		}
		if text[at[0]] == 'T' {
			order = "ymd"
		}
		text = text[:at[0]] + " " + rest
	}
	if strings.Trim(datePattern.ReplaceAllString(text, ""), " ,./-") != "" {
		return d, false
	}
	words := datePattern.FindAllString(text, -1)
	if i := slices.IndexFunc(words, func(w string) bool { return w[0] >= 'A' }); i >= 0 {
		d.month = monthNumber(words[i])
		return d, d.month > 0 && d.readAroundMonth(slices.Delete(words, i, i+1))
	}
	if len(words) == 0 {
		return d, strings.TrimSpace(text) == ""
	}
	return d, !strings.HasPrefix(text, "-") && d.readFigures(words, order, old)
}

// readClock reads the time that clockPattern found, and any offset after it, and returns the text that follows.
func (d *writtenDate) readClock(text string, at []int) (rest string, ok bool) {
	group := func(i int) string {
		if at[2*i] < 0 {
			return ""
		}
		return text[at[2*i]:at[2*i+1]]
	}
	hour, fraction := figure(group(1)), group(5)
	switch half := group(6) + group(7); {
	case half == "AM" && hour > 12:
		return "", false
	case half == "AM":
		hour %= 12
	case half == "PM" && hour < 12:
		hour += 12
	}
	d.clock, ok = types.ClockTicks(hour, figure(group(2)), figure(group(3)))
	d.fractionDigits = len(fraction)
	if group(4) == ":" { // After a colon come thousandths: 12:30:20:1 is .001.
		d.clock += int64(figure(fraction)) * types.TicksPerMillisecond
		ok = ok && len(fraction) <= 3
	} else {
		d.clock += int64(figure((fraction + "000000000")[:9])+50) / 100
		d.clock = min(d.clock, types.TicksPerDay-1) // Nine nines, as Java ends a day, stay in that day.
	}
	rest = text[at[1]:]
	if zone := zonePattern.FindStringSubmatch(rest); zone != nil {
		d.offset, ok = offsetOf(zone, ok)
		d.hasOffset, rest = zone[1] != "", rest[len(zone[0]):]
	}
	return rest, ok && (rest == "" || at[0] == 0)
}

// offsetOf returns the minutes in a match of zonePattern, and clears ok if they are out of range.
func offsetOf(zone []string, ok bool) (int, bool) {
	minutes := figure(zone[2])*60 + figure(zone[3])
	ok = ok && figure(zone[3]) < 60 && minutes <= types.MaxOffset
	if zone[1] == "-" {
		return -minutes, ok
	}
	return minutes, ok
}

func (d *writtenDate) readAroundMonth(words []string) bool {
	if len(words) == 2 && len(words[0]) == 4 {
		slices.Reverse(words)
	}
	if len(words) == 2 && len(words[0]) <= 2 {
		d.day, words = figure(words[0]), words[1:]
	}
	return len(words) == 1 && d.readYear(words[0])
}

func (d *writtenDate) readFigures(words []string, order string, old bool) bool {
	if len(words) == 1 {
		switch w := words[0]; len(w) {
		case 4:
			return d.readYear(w)
		case 6, 8:
			words, order = []string{w[:len(w)-4], w[len(w)-4 : len(w)-2], w[len(w)-2:]}, "ymd"
		}
	}
	if len(words) != 3 {
		return false
	}
	y := slices.IndexFunc(words, func(w string) bool { return len(w) == 4 })
	if y == 0 && !old {
		order = "ymd"
	}
	if y < 0 {
		y = max(strings.IndexByte(order, 'y'), 0)
	}
	year := words[y]
	words = slices.Delete(words, y, y+1)
	if strings.IndexByte(order, 'd') < strings.IndexByte(order, 'm') {
		slices.Reverse(words)
	}
	d.month, d.day = figure(words[0]), figure(words[1])
	return len(words[0]) <= 2 && len(words[1]) <= 2 && d.readYear(year)
}

// readYear puts a year of two digits between 1950 and 2049.
func (d *writtenDate) readYear(word string) bool {
	if d.year = figure(word); len(word) <= 2 {
		d.year = 1950 + (d.year+50)%100
	}
	return word[0] <= '9' && (len(word) <= 2 || len(word) == 4)
}

func monthNumber(word string) int {
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return int(m)
		}
	}
	return 0
}

// figure reads digits that a pattern has matched. None at all are 0.
func figure(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
