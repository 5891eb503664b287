package scalar

import (
	"time"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var (
	dateType     = types.Of(types.Date)
	datetimeType = types.Of(types.DateTime)
)

var dateFunctions = map[string]builtin{
	"GETDATE":           clock(types.DateTime, false),
	"CURRENT_TIMESTAMP": clock(types.DateTime, false),
	"CURRENT_DATE":      clock(types.Date, false),
	"SYSDATETIME":       clock(types.DateTime2, false),
	"SYSDATETIMEOFFSET": clock(types.DateTimeOffset, false),
	"GETUTCDATE":        clock(types.DateTime, true),
	"SYSUTCDATETIME":    clock(types.DateTime2, true),

	"EOMONTH":          {1, 2, bindEndOfMonth},
	"SWITCHOFFSET":     {2, 2, bindSetOffset},
	"TODATETIMEOFFSET": {2, 2, bindSetOffset},

	"DATEFROMPARTS":           fromParts(types.Date, "ymd"),
	"TIMEFROMPARTS":           fromParts(types.Time, "HMSfp"),
	"SMALLDATETIMEFROMPARTS":  fromParts(types.SmallDateTime, "ymdHM"),
	"DATETIMEFROMPARTS":       fromParts(types.DateTime, "ymdHMSf"),
	"DATETIME2FROMPARTS":      fromParts(types.DateTime2, "ymdHMSfp"),
	"DATETIMEOFFSETFROMPARTS": fromParts(types.DateTimeOffset, "ymdHMSfzZp"),
}

func clock(k types.Kind, utc bool) builtin {
	return builtin{0, 0, func(c *call) (types.Type, eval) {
		c.Volatility = PerStatement
		t := types.Of(k)
		return t, func([]types.Value) (types.Value, error) {
			now := c.env.now()
			if utc {
				now = now.In(time.UTC)
			}
			return toTemporal(types.NewTime(types.Of(types.DateTimeOffset), now), t)
		}
	}}
}

func bindEndOfMonth(c *call) (types.Type, eval) {
	c.as(intType, 1)
	c.moment(0, types.Date)
	return c.as(dateType, 0), func(a []types.Value) (types.Value, error) {
		const last = types.MaxTicks + 1 - types.TicksPerDay // a 31st, which addMonths moves to each month's end
		end, ok := addMonths(last, monthsOf(a[0].Ticks())-monthsOf(last)+optional(a, 1, 0))
		if !ok {
			return null, errDateOverflow(types.Date)
		}
		return types.NewTicks(dateType, end), nil
	}
}

// zoned uses the first argument as a date and time, and returns the datetimeoffset type that holds it.
func (c *call) zoned(textAs types.Kind) types.Type {
	return types.TimeOf(types.DateTimeOffset, c.moment(0, textAs).Scale)
}

func bindSetOffset(c *call) (types.Type, eval) {
	t, keepInstant := c.zoned(types.DateTimeOffset), c.Name == "SWITCHOFFSET"
	if !c.kind(1).IsText() {
		c.as(intType, 1)
	}
	return t, func(a []types.Value) (types.Value, error) {
		offset, ok := int(a[1].Int()), true
		if a[1].Kind().IsText() {
			zone := zonePattern.FindStringSubmatch(a[1].Str())
			if ok = zone != nil && zone[0] == a[1].Str(); ok {
				offset, ok = offsetOf(zone, true)
			}
		}
		if !ok || max(offset, -offset) > types.MaxOffset {
			return null, types.Errorf(9812, "The timezone provided to builtin function %s is invalid.", c.Name)
		}
		wall := wallOf(a[0])
		if keepInstant {
			wall += int64(offset-a[0].Offset()) * types.TicksPerMinute
		}
		return atOffset(t, wall, offset)
	}
}

func atOffset(t types.Type, wall int64, offset int) (types.Value, error) {
	if v, ok := temporal(t, wall, offset); ok {
		return v, nil
	}
	return null, types.Errorf(9813, "The timezone would cause the datetimeoffset to overflow the range of valid dates in either UTC or local time.")
}

// fromParts defines a constructor by a letter for each argument: year, month, day, Hour, Minute,
// Second, fraction, the zone's hours (z) and minutes (Z), and precision.
func fromParts(k types.Kind, letters string) builtin {
	last := len(letters) - 1
	return builtin{len(letters), len(letters), func(c *call) (types.Type, eval) {
		t := types.Of(k)
		if c.as(intType, c.every()...); letters[last] == 'p' {
			p := c.args[last]
			if t.Scale = int(p.Value.Int()); !p.Const || !p.Value.Kind().IsInteger() || t.Scale < 0 || t.Scale > types.MaxTimeScale {
				c.fail(types.Errorf(10760, "Scale argument is not valid. Valid expressions for data type %s scale argument are integer constants from 0 to 7.", k))
			}
		}
		return t, func(a []types.Value) (types.Value, error) {
			part := ['z' + 1]int{'y': 1900, 'm': 1, 'd': 1}
			for i, v := range a {
				part[letters[i]] = int(v.Int())
			}
			midnight, dateOK := types.DateTicks(part['y'], part['m'], part['d'])
			ticks, clockOK := types.ClockTicks(part['H'], part['M'], part['S'])
			fraction, offset := int64(part['f'])*t.TickUnit(), part['z']*60+part['Z']
			zoneOK := part['z']*part['Z'] >= 0 && max(part['Z'], -part['Z']) < 60 && max(offset, -offset) <= types.MaxOffset
			v, inRange := temporal(t, midnight+ticks+fraction, offset)
			if !dateOK || !clockOK || !zoneOK || !inRange || fraction < 0 || fraction >= types.TicksPerSecond {
				return null, types.Errorf(289, "Cannot construct data type %s, some of the arguments have values which are not valid.", k)
			}
			return v, nil
		}
	}}
}
