package notify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // duty hours must not depend on the host's zone files

	"github.com/executive-sql/executive/internal/definition"
)

// A Shift is a span of duty on some days of the week. One that ends at or
// before its start runs into the next day.
type Shift struct {
	Days     []string `json:"days,omitempty"` // every day, if empty
	From     string   `json:"from,omitempty"`
	To       string   `json:"to,omitempty"`
	Timezone string   `json:"timezone,omitempty"`
}

var shortShift = regexp.MustCompile(`^([A-Za-z, -]*?)\s*(?:([\d:]+)\s*-\s*([\d:]+)\s*(\S*))?$`)

// ParseShort reads a shift such as "mon-fri 09:00-17:00 Europe/Berlin".
func (s *Shift) ParseShort(text string) error {
	m := shortShift.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil || m[0] == "" {
		return fmt.Errorf(`%q is not a shift such as "mon-fri 09:00-17:00 Europe/Berlin"`, text)
	}
	*s = Shift{From: m[2], To: m[3], Timezone: m[4]}
	if m[1] != "" {
		s.Days = []string{m[1]}
	}
	return nil
}

// Short writes the shift as one line.
func (s Shift) Short() (string, bool) {
	hours := s.From + "-" + s.To + " " + s.Timezone
	return strings.TrimSpace(strings.Join(s.Days, ",") + " " + hours), s.From != "" && s.To != "" && len(s.Days) <= 1
}

func (s Shift) check(c *definition.Check) {
	_, err := s.compile()
	c.Err(err)
	checkZone(c.At("timezone"), s.Timezone)
}

// A watch is a shift that is ready to be compared with the clock.
type watch struct {
	days     [7]bool
	from, to time.Duration
	zone     *time.Location // the daemon's, if nil
}

func (s Shift) compile() (w watch, err error) {
	if w.days, err = parseDays(cmp.Or(strings.Join(s.Days, ","), "daily")); err != nil {
		return w, err
	}
	if w.from, err = parseClock(s.From); err != nil {
		return w, err
	}
	w.to, err = parseClock(s.To)
	return w, err
}

// Span returns a checked shift's days, of which bit 0 is Sunday, and its times after midnight.
func (s Shift) Span() (days int, from, to time.Duration) {
	w, _ := s.compile()
	for day, on := range w.days {
		if on {
			days |= 1 << day
		}
	}
	return days, w.from, w.to
}

func (o Operator) watches() (all []watch) {
	for _, shift := range o.Duty {
		w, _ := shift.compile() // it was checked when it was applied
		if name := cmp.Or(shift.Timezone, o.Timezone); name != "" {
			w.zone, _ = time.LoadLocation(name)
		}
		all = append(all, w)
	}
	return all
}

func onDuty(watches []watch, now time.Time) bool {
	return len(watches) == 0 || slices.ContainsFunc(watches, func(w watch) bool { return w.covers(now) })
}

func (w watch) covers(now time.Time) bool {
	now = now.In(cmp.Or(w.zone, now.Location()))
	clock, today := sinceMidnight(now), now.Weekday()
	if w.from < w.to {
		return w.days[today] && w.from <= clock && clock < w.to
	}
	return (w.days[today] && w.from <= clock) || (w.days[(today+6)%7] && clock < w.to)
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour()*3600+t.Minute()*60+t.Second()) * time.Second
}

func parseClock(text string) (time.Duration, error) {
	if text == "" || text == "24:00" {
		return 0, nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return sinceMidnight(t), nil
		}
	}
	return 0, fmt.Errorf("%q is not a time of day such as 09:00", text)
}

var dayGroups = strings.NewReplacer("daily", "sun-sat", "weekdays", "mon-fri", "weekends", "sat-sun", " - ", "-", ",", " ")

func parseDays(text string) (days [7]bool, _ error) {
	for _, span := range strings.Fields(dayGroups.Replace(strings.ToLower(text))) {
		ends := strings.SplitN(span, "-", 2)
		first, last := weekday(ends[0]), weekday(ends[len(ends)-1])
		if first < 0 || last < 0 {
			return days, fmt.Errorf("%q is not a day or a range of days such as mon-fri", span)
		}
		for i := range (last-first+7)%7 + 1 {
			days[(first+i)%7] = true
		}
	}
	return days, nil
}

func weekday(name string) int {
	for day := range 7 {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), name) {
			return day
		}
	}
	return -1
}
