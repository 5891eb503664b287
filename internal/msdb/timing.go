package msdb

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/schedule"
)

// The values of freq_type.
const (
	once            = 1
	daily           = 4
	weekly          = 8
	monthly         = 16
	monthlyRelative = 32
	atStartup       = 64
	whenIdle        = 128
)

const (
	dateLayout = "20060102"
	noEndDate  = 99991231
	endOfDay   = 235959
)

var (
	// dayNames are in the order of freq_interval, and ordinals in that of the bits of freq_relative_interval.
	dayNames    = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "day", "weekday", "weekend day"}
	ordinals    = []string{"first", "second", "third", "fourth", "last"}
	subdayUnits = map[int]time.Duration{2: time.Second, 4: time.Minute, 8: time.Hour}
)

// scheduleSpec translates a row of sysschedules.
func scheduleSpec(s row) (spec schedule.Spec, err error) {
	if spec.Name = s["name"]; s.int("enabled") == 0 {
		spec.Enabled = new(false)
	}
	switch s.int("freq_type") {
	case once:
		spec.Once = isoDate(s.int("active_start_date")) + "T" + clock(s.int("active_start_time"))
	case atStartup:
		spec.AtStartup = true
	case whenIdle:
		spec.WhenIdle = true
	default:
		if spec.Every, spec.Days, err = daysOf(s); err != nil {
			return spec, err
		}
		if start := s.int("active_start_date"); start != 0 {
			spec.StartDate = isoDate(start)
		}
		if end := s.int("active_end_date"); end != 0 && end != noEndDate {
			spec.EndDate = isoDate(end)
		}
		if unit := s.int("freq_subday_type"); unit > 1 && subdayUnits[unit] == 0 {
			return spec, fmt.Errorf("freq_subday_type %d is not one of 1, 2, 4 and 8", unit)
		}
		spec.At, spec.Repeat = timesOf(s)
	}
	_, err = schedule.Compile(spec, schedule.Context{Anchor: time.Now()})
	return spec, err
}

func daysOf(s row) (every string, days []string, err error) {
	interval, factor := s.int("freq_interval"), s.int("freq_recurrence_factor")
	switch s.int("freq_type") {
	case daily:
		return period(interval, "day"), nil, nil
	case weekly:
		if interval < 1 || interval > 127 {
			return "", nil, fmt.Errorf("a weekly freq_interval is from 1 to 127, and this is %d", interval)
		}
		for day, name := range dayNames[:7] {
			if interval&(1<<day) != 0 {
				days = append(days, name[:3])
			}
		}
		return period(factor, "week"), days, nil
	case monthly:
		return period(factor, "month"), []string{itoa(interval)}, nil
	case monthlyRelative:
		which := cmp.Or(s.int("freq_relative_interval"), 1)
		if interval < 1 || interval > len(dayNames) || !slices.Contains([]int{1, 2, 4, 8, 16}, which) {
			return "", nil, fmt.Errorf("freq_interval %d and freq_relative_interval %d name no day of the month", interval, which)
		}
		return period(factor, "month"), []string{ordinals[bits.TrailingZeros(uint(which))] + " " + dayNames[interval-1]}, nil
	}
	return "", nil, fmt.Errorf("freq_type %d is not one of 1, 4, 8, 16, 32, 64 and 128", s.int("freq_type"))
}

func timesOf(s row) (at []string, repeat *schedule.Repeat) {
	from := clock(s.int("active_start_time"))
	gap := subdayUnits[s.int("freq_subday_type")] * time.Duration(min(s.int("freq_subday_interval"), 1<<20))
	// The window opens afresh each day, so a gap of a day or more leaves only its first time.
	if gap <= 0 || gap >= 24*time.Hour {
		return []string{from}, nil
	}
	repeat = &schedule.Repeat{Every: definition.Duration(gap).String()}
	if s.int("active_start_time") != 0 {
		repeat.From = from
	}
	if end := s.int("active_end_time"); end != 0 && end != endOfDay {
		repeat.Until = clock(end)
	}
	return nil, repeat
}

func period(n int, unit string) string {
	if n <= 1 {
		return unit
	}
	return fmt.Sprintf("%d %ss", n, unit)
}

func isoDate(yyyymmdd int) string {
	return fmt.Sprintf("%04d-%02d-%02d", yyyymmdd/10000, yyyymmdd/100%100, yyyymmdd%100)
}

func clock(hhmmss int) string {
	text := fmt.Sprintf("%02d:%02d", hhmmss/10000, hhmmss/100%100)
	if seconds := hhmmss % 100; seconds != 0 {
		text += fmt.Sprintf(":%02d", seconds)
	}
	return text
}
