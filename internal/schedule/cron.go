package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// cron is a parsed cron expression.
type cron struct {
	times cronTimes
	days  cronDays
}

type cronDays struct {
	months       uint64 // bit 1 is January
	numbers      dayMask
	numberPicks  []pick
	weekdays     weekdays
	weekdayPicks []pick
	// either is Vixie's rule: when neither day field begins with a star, a day
	// needs to match only one of them.
	either bool
}

func (c *cronDays) in(m month) dayMask {
	if c.months>>m.name&1 == 0 {
		return 0
	}
	byNumber, byWeekday := c.numbers&m.all(), m.on(c.weekdays)
	for _, p := range c.numberPicks {
		byNumber |= p.in(m, nil)
	}
	for _, p := range c.weekdayPicks {
		byWeekday |= p.in(m, nil)
	}
	if c.either {
		return byNumber | byWeekday
	}
	return byNumber & byWeekday
}

var cronNames = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

func parseCron(text string) (*cron, error) {
	if len(text) > maxTextLength {
		return nil, fmt.Errorf("an expression is limited to %d characters", maxTextLength)
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(text, "@") {
		if text = cronNames[text]; text == "" {
			return nil, errors.New("the names are @hourly, @daily, @weekly, @monthly and @yearly")
		}
	}
	given, texts := strings.Fields(text), [6]string{"0"}
	if len(given) != 5 && len(given) != 6 {
		return nil, fmt.Errorf("cron has five fields (minute, hour, day, month, weekday), or six with seconds first, not %d", len(given))
	}
	copy(texts[len(texts)-len(given):], given)

	var masks [6]uint64
	var picks [6][]pick
	for i := range cronFields {
		var err error
		if masks[i], picks[i], err = cronFields[i].parse(texts[i]); err != nil {
			return nil, fmt.Errorf("%s field: %w", cronFields[i].name, err)
		}
	}
	starred := func(field string) bool { return field[0] == '*' || field[0] == '?' }
	return &cron{
		times: cronTimes{seconds: newNumberSet(masks[0]), minutes: newNumberSet(masks[1]), hours: newNumberSet(masks[2])},
		days: cronDays{
			numbers: dayMask(masks[3] >> 1), numberPicks: picks[3],
			months:   masks[4],
			weekdays: weekdays(masks[5]), weekdayPicks: picks[5],
			either: !starred(texts[3]) && !starred(texts[5]),
		},
	}, nil
}

type cronField struct {
	name      string
	low, high int
	cycle     int // how many distinct values there are; weekday 7 is 0 again
	names     []string
	// special reads the field's own forms, and reports whether item was one.
	special func(f *cronField, item string) (pick, bool)
}

var cronFields = [6]cronField{
	{name: "second", high: 59, cycle: 60},
	{name: "minute", high: 59, cycle: 60},
	{name: "hour", high: 23, cycle: 24},
	{name: "day", low: 1, high: 31, cycle: 31, special: specialDay},
	{name: "month", low: 1, high: 12, cycle: 12, names: monthNames},
	{name: "weekday", high: 7, cycle: 7, names: weekdayNames, special: specialWeekday},
}

func (f *cronField) parse(text string) (mask uint64, picks []pick, err error) {
	for item := range strings.SplitSeq(text, ",") {
		if f.special != nil {
			if p, ok := f.special(f, item); ok {
				picks = append(picks, p)
				continue
			}
		}
		values, err := f.parseRange(item)
		if err != nil {
			return 0, nil, err
		}
		mask |= values
	}
	return mask, picks, nil
}

// parseRange reads *, N, N-M and any of them with /STEP. A range may wrap, as in 22-2.
func (f *cronField) parseRange(item string) (uint64, error) {
	bounds, stepText, stepped := strings.Cut(item, "/")
	step, ok := 1, true
	if stepped {
		if step, ok = number(stepText, 1, f.cycle); !ok {
			return 0, fmt.Errorf(`the step in %q must be from 1 to %d; for a longer interval, write for example "every 90m"`, item, f.cycle)
		}
	}
	from, to := f.low, f.high
	if bounds != "*" && bounds != "?" {
		fromText, toText, isRange := strings.Cut(bounds, "-")
		from, ok = f.value(fromText)
		switch {
		case ok && isRange:
			to, ok = f.value(toText)
		case !stepped:
			to = from
		}
	}
	if !ok {
		return 0, fmt.Errorf("%s is not a value or range from %d to %d", cmp.Or(strings.ToUpper(item), "an empty item"), f.low, f.high)
	}
	if to < from {
		to += f.cycle
	}
	var mask uint64
	for n := from; n <= to; n += step {
		if n < f.low+f.cycle {
			mask |= 1 << n
		} else {
			mask |= 1 << (n - f.cycle)
		}
	}
	return mask, nil
}

func (f *cronField) value(text string) (int, bool) {
	if i, ok := indexOfName(f.names, text); ok {
		return f.low + i, true
	}
	return number(text, f.low, f.high)
}

// specialDay reads L, L-3, LW and 15W.
func specialDay(f *cronField, item string) (pick, bool) {
	item, nearest := strings.CutSuffix(item, "w")
	p := pick{nth: -1, among: everyDay, nearest: nearest}
	if item == "l" {
		return p, true
	}
	if text, found := strings.CutPrefix(item, "l-"); found {
		back, ok := number(text, 0, 30)
		p.nth -= back
		return p, ok
	}
	var ok bool
	p.nth, ok = f.value(item)
	return p, ok && nearest
}

// specialWeekday reads TUE#2, and FRIL or FRI#L for the last Friday.
func specialWeekday(f *cronField, item string) (pick, bool) {
	nth := -1
	day, ok := strings.CutSuffix(item, "l")
	if ok {
		day = strings.TrimSuffix(day, "#")
	} else {
		var nthText string
		day, nthText, _ = strings.Cut(item, "#")
		nth, ok = number(nthText, 1, 5)
	}
	if !ok {
		return pick{}, false
	}
	weekday, ok := f.value(day)
	return pick{nth: nth, among: 1 << (weekday % 7)}, ok
}
