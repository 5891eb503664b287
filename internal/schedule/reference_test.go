package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// model is a random spec beside a slow, plain statement of what it means. Its
// days are midnights in UTC, and its times are seconds after one.
type model struct {
	spec  Spec
	day   func(time.Time) bool
	times map[int]bool
}

const day = 24 * time.Hour

func oneOf[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func randomField(r *rand.Rand, low, high int) (string, func(int) bool) {
	a := low + r.IntN(high-low+1)
	b, step := a+r.IntN(high-a+1), 1+r.IntN(high/2)
	switch r.IntN(6) {
	case 0:
		return fmt.Sprintf("*/%d", step), func(n int) bool { return (n-low)%step == 0 }
	case 1:
		return fmt.Sprintf("%d,%d", a, b), func(n int) bool { return n == a || n == b }
	case 2:
		return fmt.Sprintf("%d-%d/%d", a, b, step), func(n int) bool { return a <= n && n <= b && (n-a)%step == 0 }
	case 3:
		return fmt.Sprintf("%d-%d,%d", low, low+2, high), func(n int) bool { return n <= low+2 || n == high }
	}
	return "*", func(int) bool { return true }
}

func isWeekday(d time.Time) bool { return d.Weekday() != time.Saturday && d.Weekday() != time.Sunday }

func monthLength(d time.Time) int { return d.AddDate(0, 1, 1-d.Day()).Add(-day).Day() }

func isLast(d time.Time, kind func(time.Time) bool) bool {
	for later := d.Add(day); later.Month() == d.Month(); later = later.Add(day) {
		if kind(later) {
			return false
		}
	}
	return kind(d)
}

func randomCron(r *rand.Rand, grain int) model {
	secondText, second := "0", func(n int) bool { return n == 0 }
	if grain == 1 {
		secondText, second = randomField(r, 0, 59)
	}
	minuteText, minute := randomField(r, 0, 59)
	hourText, hour := randomField(r, 0, 23)
	numberText, number := randomField(r, 1, 31)
	weekdayText, weekday := randomField(r, 0, 6)
	byNumber := func(d time.Time) bool { return number(d.Day()) }
	byWeekday := func(d time.Time) bool { return weekday(int(d.Weekday())) }
	switch n := 1 + r.IntN(31); r.IntN(8) {
	case 0:
		numberText, byNumber = "LW", func(d time.Time) bool { return isLast(d, isWeekday) }
	case 1:
		numberText, byNumber = fmt.Sprint(n, "W"), func(d time.Time) bool {
			for _, distance := range []int{0, 1, -1, 2, -2} {
				if near := d.AddDate(0, 0, n+distance-d.Day()); near.Month() == d.Month() && isWeekday(near) {
					return n <= monthLength(d) && near.Equal(d)
				}
			}
			return false
		}
	case 2:
		weekdayText, byWeekday = fmt.Sprint("7#", n%5+1), func(d time.Time) bool { return d.Weekday() == 0 && (d.Day()-1)/7 == n%5 }
	}
	m := model{
		spec:  Spec{Cron: strings.Join([]string{secondText, minuteText, hourText, numberText, "*", weekdayText}, " ")},
		times: map[int]bool{},
		day: func(d time.Time) bool {
			if numberText[0] == '*' || weekdayText[0] == '*' {
				return byNumber(d) && byWeekday(d)
			}
			return byNumber(d) || byWeekday(d)
		},
	}
	for s := 0; s < secondsPerDay; s += grain {
		if hour(s/3600) && minute(s/60%60) && second(s%60) {
			m.times[s] = true
		}
	}
	return m
}

func randomEvery(r *rand.Rand, grain int, start time.Time) model {
	n := oneOf(r, 1, 1, 2, 3)
	m := model{spec: Spec{StartDate: start.Format(time.DateOnly)}, times: map[int]bool{}}
	switch r.IntN(4) {
	case 0:
		a, b := time.Weekday(r.IntN(7)), oneOf(r, time.Saturday, time.Sunday)
		m.spec.Every, m.spec.Days = fmt.Sprint(n, " weeks"), []string{a.String(), b.String()}
		first := start
		for first.Weekday() != a && first.Weekday() != b {
			first = first.Add(day)
		}
		sunday := first.AddDate(0, 0, -int(first.Weekday()))
		m.day = func(d time.Time) bool {
			return (d.Weekday() == a || d.Weekday() == b) && int(d.Sub(sunday)/day)/7%n == 0
		}
	case 1:
		number := 1 + r.IntN(31)
		m.spec.Every, m.spec.Days = fmt.Sprint(n, " months"), []string{fmt.Sprint(number), "last weekday"}
		m.day = func(d time.Time) bool {
			months := (d.Year()-start.Year())*12 + int(d.Month()-start.Month())
			return months%n == 0 && (d.Day() == min(number, monthLength(d)) || isLast(d, isWeekday))
		}
	default:
		m.spec.Every = fmt.Sprint(n, " days")
		m.day = func(d time.Time) bool { return int(d.Sub(start)/day)%n == 0 }
	}
	// Clocks change around midnight and in the small hours.
	timeOfDay := func() int { return (23*3600 + r.IntN(oneOf(r, 5, 24)*3600/grain)*grain) % secondsPerDay }
	text := func(s int) string { return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60) }
	from, until := timeOfDay(), timeOfDay()
	if r.IntN(2) == 0 {
		m.spec.At, m.times[from], m.times[until] = []string{text(from), text(until)}, true, true
		return m
	}
	step := grain * oneOf(r, 1, 7, 30, 60, 150)
	m.spec.Repeat = &Repeat{Every: fmt.Sprint(step, "s"), From: text(from), Until: text(until)}
	if until < from {
		until += secondsPerDay
	}
	for s := from; s <= until; s += step {
		m.times[s] = true
	}
	return m
}

func randomModel(r *rand.Rand, grain int, around time.Time, holidays []string) model {
	start := around.UTC().Truncate(day).AddDate(0, 0, -r.IntN(50))
	end := start.AddDate(0, 0, 30+r.IntN(300))
	m := randomEvery(r, grain, start)
	if r.IntN(2) == 0 {
		m = randomCron(r, grain)
	}
	m.spec.StartDate, m.spec.EndDate = start.Format(time.DateOnly), end.Format(time.DateOnly)
	inRange, rule := func(d time.Time) bool { return !d.Before(start) && !d.After(end) }, m.day
	picked := func(d time.Time) bool { return inRange(d) && rule(d) }
	m.day = picked
	if r.IntN(3) == 0 {
		m.spec.Calendar, m.spec.IfDayOff = "c", oneOf(r, "skip", "previous", "next")
		working := func(d time.Time) bool { return isWeekday(d) && !slices.Contains(holidays, d.Format(time.DateOnly)) }
		toward := map[string]time.Duration{"previous": day, "next": -day}[m.spec.IfDayOff]
		m.day = func(d time.Time) bool {
			owed := picked(d)
			for off := d.Add(toward); !working(off) && toward != 0; off = off.Add(toward) {
				owed = owed || picked(off)
			}
			return owed && working(d) && inRange(d)
		}
	}
	return m
}

// dueTimes watches the zone's clock tick by tick.
func (m model) dueTimes(zone *time.Location, from, to, grain int64) (due []int64) {
	hours, days := map[int]bool{}, map[int64]bool{}
	for s := range m.times {
		hours[s/3600%24] = true
	}
	for d := from/secondsPerDay - 4; d < to/secondsPerDay+3; d++ {
		days[d] = m.day(time.Unix(d*secondsPerDay, 0).UTC())
	}
	matches := func(wall int64) bool {
		d, s := wall/secondsPerDay, int(wall%secondsPerDay)
		return days[d] && m.times[s] || days[d-1] && m.times[s+secondsPerDay]
	}
	reading := func(t int64) int64 { _, offset := time.Unix(t, 0).In(zone).Zone(); return t + int64(offset) }
	furthest := reading(from)
	for t := from + grain; t <= to; t += grain {
		wall, fires := reading(t), false
		for ; furthest < wall; furthest += grain {
			fires = fires || matches(furthest+grain)
		}
		if len(hours) == 24 {
			fires = matches(wall)
		}
		if fires {
			due = append(due, t)
		}
	}
	return due
}

func walk(t *testing.T, u Union, from, to int64) (times []int64) {
	for {
		next, ok := u.Next(time.Unix(from, 0))
		if !ok || next.Unix() > to {
			return times
		}
		if next.Unix() <= from {
			t.Fatalf("%v is not after %d", next, from)
		}
		from = next.Unix()
		times = append(times, from)
	}
}

// wantTimes checks Next and Between, also from cursors between due times.
func wantTimes(t *testing.T, r *rand.Rand, u Union, from, to int64, want []int64) {
	t.Helper()
	if got := walk(t, u, from, to); !slices.Equal(got, want) {
		i := 0
		for i < min(len(got), len(want)) && got[i] == want[i] {
			i++
		}
		t.Fatalf("%s: time %d on: got %v, want %v", u.Describe(), i, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
	}
	for range 6 {
		first, _ := slices.BinarySearch(want, from+1)
		end, _ := slices.BinarySearch(want, to+1)
		due := Due{Count: int64(end - first)}
		if due.Count > 0 {
			due.First, due.Last = time.Unix(want[first], 0), time.Unix(want[end-1], 0)
		}
		if due.Count > 1 {
			due.BeforeLast = time.Unix(want[end-2], 0)
		}
		wantDue(t, u.Between(time.Unix(from, 0), time.Unix(to, 0)), due)
		from, to = from+r.Int64N((to-from)/2+1), to-r.Int64N((to-from)/2+1)
	}
}

func TestSchedulesAgreeWithAClockWatcher(t *testing.T) {
	zones := []string{
		"Australia/Lord_Howe", "America/Santiago", "Pacific/Apia", "America/Havana", "Antarctica/Troll", "America/Nuuk",
		"Africa/Casablanca", "Europe/Dublin", "Pacific/Chatham", "America/St_Johns", "America/New_York", "Asia/Beirut",
	}
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			zone, err := LoadZone(oneOf(r, zones...))
			if err != nil {
				t.Fatal(err)
			}
			around := time.Date(oneOf(r, 2011, 2011, 2027, 2040), oneOf(r, time.February, time.August, time.December), 1, 0, 0, 0, 0, zone)
			if _, change := around.ZoneBounds(); !change.IsZero() && change.Sub(around) < 365*day {
				around = change
			}
			grain, reach := int64(60), int64(3*secondsPerDay)
			if seed%20 == 0 {
				grain, reach = 1, 3*secondsPerHour
			}
			from, to := around.Unix()/60*60-reach, around.Unix()/60*60+reach
			var holidays []string
			for range 6 {
				holidays = append(holidays, around.AddDate(0, 0, r.IntN(14)-7).Format(time.DateOnly))
			}
			c := Context{Zone: zone.String(), Seed: t.Name(), Calendars: map[string]Calendar{"c": {Holidays: holidays}}}

			var union Union
			var all []int64
			for range 2 {
				m := randomModel(r, int(grain), around, holidays)
				want := m.dueTimes(zone, from, to, grain)
				s, err := Compile(m.spec, c)
				if err != nil && len(want) == 0 && strings.Contains(err.Error(), "never fire") {
					continue
				} else if err != nil {
					t.Fatalf("%+v: %v", m.spec, err)
				}
				wantTimes(t, r, Union{s}, from, to, want)
				if r.IntN(3) == 0 {
					s, want = jittered(t, m.spec, c, s, from, to)
					wantTimes(t, r, Union{s}, from, to, want)
				}
				union, all = append(union, s), append(all, want...)
			}
			slices.Sort(all)
			wantTimes(t, r, union, from, to, slices.Compact(all))
		})
	}
}

// jittered checks that jitter delays each time, by less than its limit and
// never as far as the next.
func jittered(t *testing.T, spec Spec, c Context, plain *Schedule, from, to int64) (*Schedule, []int64) {
	const limit = 600
	spec.Jitter = "10m"
	s, err := Compile(spec, c)
	if err != nil {
		t.Fatal(err)
	}
	var times []int64
	due := walk(t, Union{plain}, from-limit, to)
	for i, instant := range due {
		late := s.delayed(instant)
		if late < instant || late >= instant+limit || i+1 < len(due) && late >= due[i+1] {
			t.Fatalf("%s: %d was moved to %d", s.Describe(), instant, late)
		}
		if from < late && late <= to {
			times = append(times, late)
		}
	}
	return s, times
}
