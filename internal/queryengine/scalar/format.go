package scalar

import (
	"maps"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var formatFunctions = map[string]builtin{
	"FORMAT":        {2, 3, bindFormat},
	"FORMATMESSAGE": {1, 21, bindFormatMessage},
}

// culture is how a place writes numbers and dates. In currency and percent, n stands for the number.
type culture struct {
	point, group                                 string
	currency, negativeCurrency, percent          string
	dateSeparator                                string
	shortDate, longDate, shortTime, longTime     string
	monthDay, yearMonth                          string
	months, shortMonths, weekdays, shortWeekdays []string
}

var cultures = func() map[string]*culture {
	us := culture{
		point: ".", group: ",", currency: "$n", negativeCurrency: "($n)", percent: "n%", dateSeparator: "/",
		shortDate: "M/d/yyyy", longDate: "dddd, MMMM d, yyyy", shortTime: "h:mm tt", longTime: "h:mm:ss tt",
		monthDay: "MMMM d", yearMonth: "MMMM yyyy",
		months:        strings.Fields("January February March April May June July August September October November December"),
		shortMonths:   strings.Fields("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"),
		weekdays:      strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"),
		shortWeekdays: strings.Fields("Sun Mon Tue Wed Thu Fri Sat"),
	}
	gb := us
	gb.currency, gb.negativeCurrency = "£n", "-£n"
	gb.shortDate, gb.longDate, gb.shortTime, gb.longTime, gb.monthDay = "dd/MM/yyyy", "dd MMMM yyyy", "HH:mm", "HH:mm:ss", "d MMMM"

	de := gb
	de.point, de.group, de.currency, de.negativeCurrency, de.percent, de.dateSeparator = ",", ".", "n €", "-n €", "n %", "."
	de.longDate, de.monthDay = "dddd, d. MMMM yyyy", "d. MMMM"
	de.months = strings.Fields("Januar Februar März April Mai Juni Juli August September Oktober November Dezember")
	de.shortMonths = strings.Fields("Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez")
	de.weekdays = strings.Fields("Sonntag Montag Dienstag Mittwoch Donnerstag Freitag Samstag")
	de.shortWeekdays = strings.Fields("So Mo Di Mi Do Fr Sa")

	fr := de
	fr.group, fr.dateSeparator, fr.longDate, fr.monthDay = "\u00a0", "/", "dddd d MMMM yyyy", "d MMMM"
	fr.months = strings.Fields("janvier février mars avril mai juin juillet août septembre octobre novembre décembre")
	fr.shortMonths = strings.Fields("janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.")
	fr.weekdays = strings.Fields("dimanche lundi mardi mercredi jeudi vendredi samedi")
	fr.shortWeekdays = strings.Fields("dim. lun. mar. mer. jeu. ven. sam.")

	return map[string]*culture{"en-us": &us, "en": &us, "en-gb": &gb, "de-de": &de, "de": &de, "fr-fr": &fr, "fr": &fr}
}()

// cultureAt returns the culture that an optional argument names.
func cultureAt(a []types.Value, i int) (*culture, error) {
	name := "en-us"
	if i < len(a) {
		name = a[i].String()
	}
	if c, ok := cultures[strings.ToLower(name)]; ok {
		return c, nil
	}
	return nil, types.Errorf(9818, "The culture parameter '%s' provided in the function call is not supported. Use one of %s.",
		types.Excerpt(name), strings.Join(slices.Sorted(maps.Keys(cultures)), ", "))
}

// bindFormat follows .NET's format strings. One that is not valid gives NULL.
func bindFormat(c *call) (types.Type, eval) {
	c.TakesNulls = true
	if k := c.kind(0); k <= types.Bit {
		c.reject(0)
	}
	c.text(1)
	c.text(2)
	t := types.Sized(types.NVarChar, 4000)
	return t, func(a []types.Value) (types.Value, error) {
		place, err := cultureAt(a, 2)
		if err != nil || a[0].IsNull() || len(a[1].Str()) > t.Length {
			return null, err
		}
		format := place.number
		if a[0].Kind().IsTemporal() {
			format = place.date
		}
		if s, ok := format(a[0], a[1].Str()); ok {
			return built(t, s)
		}
		return null, nil
	}
}

// formatToken is a character of a custom format or, where that is 0, quoted text.
type formatToken struct {
	char    rune
	literal string
}

func formatTokens(format string) (tokens []formatToken) {
	for format != "" {
		var head string
		head, format = split(format, types.NVarChar, 1)
		var literal string
		switch head {
		case `\`:
			literal, format = split(format, types.NVarChar, 1)
		case `'`, `"`:
			literal, format, _ = strings.Cut(format, head)
		default:
			tokens = append(tokens, formatToken{[]rune(head)[0], head})
			continue
		}
		tokens = append(tokens, formatToken{literal: literal})
	}
	return tokens
}
