package scalar

import (
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// standardDate returns the custom format that a single letter stands for.
func (c *culture) standardDate(letter string) (string, bool) {
	switch letter {
	case "d":
		return c.shortDate, true
	case "D":
		return c.longDate, true
	case "t":
		return c.shortTime, true
	case "T":
		return c.longTime, true
	case "f":
		return c.longDate + " " + c.shortTime, true
	case "F", "U":
		return c.longDate + " " + c.longTime, true
	case "g":
		return c.shortDate + " " + c.shortTime, true
	case "G", "":
		return c.shortDate + " " + c.longTime, true
	case "m", "M":
		return c.monthDay, true
	case "y", "Y":
		return c.yearMonth, true
	case "o", "O":
		return "yyyy-MM-ddTHH:mm:ss.fffffffK", true
	case "s":
		return "yyyy-MM-ddTHH:mm:ss", true
	case "u":
		return "yyyy-MM-dd HH:mm:ssZ", true
	case "r", "R":
		return "ddd, dd MMM yyyy HH:mm:ss 'GMT'", true
	}
	return "", false
}

func (c *culture) date(v types.Value, format string) (string, bool) {
	isSpan := v.Kind() == types.Time // .NET formats a time as a span, in which every literal must be quoted.
	if len(format) <= 1 {
		if isSpan {
			return strings.TrimSuffix(types.NewTicks(types.Of(types.Time), v.Ticks()).String(), ".0000000"), strings.Contains("ctT", format)
		}
		if format != "" && strings.Contains("rRu", format) {
			c, v = cultures["en"], types.NewTicks(v.Type(), v.Ticks())
		}
		var ok bool
		if format, ok = c.standardDate(format); !ok {
			return "", false
		}
	}
	var out string
	for tokens := formatTokens(format); len(tokens) > 0; {
		token, n := tokens[0], 1
		for token.char != 0 && n < len(tokens) && tokens[n] == token {
			n++
		}
		tokens = tokens[n:]
		switch field, ok := c.dateField(v, token, n, isSpan); {
		case !ok, isSpan && token.char != 0 && !strings.ContainsRune("hmsfF%", token.char):
			return "", false
		case token.char == 'F' && field == "" && !isSpan:
			out = strings.TrimSuffix(out, ".")
		default:
			out += field
		}
	}
	return out, true
}

// dateField writes what n of the same token in a row stand for.
func (c *culture) dateField(v types.Value, token formatToken, n int, isSpan bool) (string, bool) {
	t := types.TicksTime(v.WallTicks())
	figures := func(x int) (string, bool) { return fmt.Sprintf("%0*d", min(n, 2), x), true }
	offset := string(types.AppendOffset(nil, v.Offset()))
	switch char := token.char; {
	case char == 'y' && n <= 2:
		return figures(t.Year() % 100)
	case char == 'y':
		return fmt.Sprintf("%0*d", n, t.Year()), true
	case char == 'M' && n <= 2:
		return figures(int(t.Month()))
	case char == 'M' && n == 3:
		return c.shortMonths[t.Month()-1], true
	case char == 'M':
		return c.months[t.Month()-1], true
	case char == 'd' && n <= 2:
		return figures(t.Day())
	case char == 'd' && n == 3:
		return c.shortWeekdays[t.Weekday()], true
	case char == 'd':
		return c.weekdays[t.Weekday()], true
	case char == 'H', char == 'h' && isSpan:
		return figures(t.Hour())
	case char == 'h':
		return figures((t.Hour()+11)%12 + 1)
	case char == 'm':
		return figures(t.Minute())
	case char == 's':
		return figures(t.Second())
	case char == 'f', char == 'F':
		fraction := fmt.Sprintf("%09d", t.Nanosecond())[:min(n, types.MaxTimeScale)]
		if char == 'F' {
			fraction = strings.TrimRight(fraction, "0")
		}
		return fraction, n <= types.MaxTimeScale
	case char == 't':
		return t.Format("PM")[:min(n, 2)], true
	case char == 'z' && n <= 2:
		hours, _ := figures(figure(offset[1:3]))
		return offset[:1] + hours, true
	case char == 'z', char == 'K' && v.Kind() == types.DateTimeOffset:
		return offset, true
	case char == 'K', char == '%':
		return "", true
	case char == '/':
		return strings.Repeat(c.dateSeparator, n), true
	}
	return strings.Repeat(token.literal, n), true
}
