package definition

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Shorthand is implemented by types that users may write as one value, such as
// a schedule's "every 15m". Short reports whether the value can be written so.
type Shorthand interface {
	ParseShort(text string) error
	Short() (string, bool)
}

// ListForm is implemented by a struct that users may also write as a list of
// text, which the returned slice holds.
type ListForm interface {
	List() *[]string
}

// A Field is one key of a definition's struct.
type Field struct {
	Key string
	reflect.StructField
}

var fieldCache sync.Map

// Fields returns the keys that users may write for a struct type, those of embedded structs included.
func Fields(t reflect.Type) []Field {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.([]Field)
	}
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.IsExported() && key != "" && key != "-" && f.Tag.Get("def") != "-" {
			fields = append(fields, Field{key, f})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// A Duration is written as 30s, 5m, 1h30m, 7d or "90 minutes".
type Duration time.Duration

const day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*([a-zµ]+)\s*`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "millisecond": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
)

// ParseShort reads a duration.
func (d *Duration) ParseShort(text string) error {
	const longest = 100 * 366 * day
	var total float64
	for rest := strings.ToLower(text); rest != "0" && (rest != "" || text == ""); {
		var unit time.Duration
		m := durationPart.FindStringSubmatch(rest)
		if m != nil {
			if unit = durationUnits[m[2]]; unit == 0 {
				unit = durationUnits[strings.TrimSuffix(m[2], "s")]
			}
		}
		if unit == 0 {
			return fmt.Errorf("%q is not a duration; write a number and a unit, such as 30s, 5m, 2h or 7d", text)
		}
		count, _ := strconv.ParseFloat(m[1], 64)
		total, rest = total+count*float64(unit), rest[len(m[0]):]
	}
	if total > float64(longest) {
		return fmt.Errorf("%q is longer than the limit of 100 years", text)
	}
	*d = Duration(time.Duration(total).Round(time.Millisecond))
	return nil
}

// Short writes the duration.
func (d Duration) Short() (string, bool) { return d.String(), true }

func (d Duration) String() string {
	span := time.Duration(d)
	if span > day && span%day == 0 {
		return fmt.Sprintf("%dd", span/day)
	}
	text := span.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Or returns the duration, or fallback if none was written.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	return time.Duration(*d)
}
