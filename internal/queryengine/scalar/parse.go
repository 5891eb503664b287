package scalar

import (
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Parse binds PARSE, or TRY_PARSE if how is Try. Call it with the text and, for USING, the culture.
func Parse(from, to types.Type, how Conversion) (*Func, error) {
	c := &call{Func: &Func{Name: "PARSE", Result: to, Params: []types.Type{from, types.Of(types.NVarChar)}}, args: []Arg{{Type: from}}}
	if how == Try {
		c.Name = "TRY_PARSE"
	}
	if from.Kind != types.Null && !from.Kind.IsText() {
		c.reject(0)
	}
	if to.Kind <= types.Bit {
		c.fail(types.Errorf(10761, "Invalid data type %s in function %s.", to.Kind, c.Name))
	}
	c.eval = func(a []types.Value) (types.Value, error) {
		place, err := cultureAt(a, 1)
		if err != nil {
			return null, err
		}
		v, err := place.parse(a[0].Str(), to)
		if err != nil && how != Try {
			return null, types.Errorf(9819, "Error converting string value '%s' into data type %s.", types.Excerpt(a[0].Str()), to.Kind)
		}
		return v, nil
	}
	return c.Func, c.err
}

// parse rewrites text as CAST reads it.
func (c *culture) parse(text string, to types.Type) (types.Value, error) {
	switch {
	case strings.Trim(text, currencySigns+"+-., ") == "":
		return null, types.ErrSyntax
	case to.Kind.IsTemporal():
		return c.parseDate(text, to)
	case to.Kind.IsMoney():
		text = strings.Replace(text, strings.Trim(c.currency, "n "), "", 1)
	}
	text = strings.NewReplacer(c.group, "", c.point, ".").Replace(text)
	return parseNumber(types.NewText(text), to)
}

func (c *culture) parseDate(text string, to types.Type) (types.Value, error) {
	var names []string
	for i, month := range c.months {
		names = append(names, strings.ToLower(month), cultures["en"].shortMonths[i])
	}
	for _, weekday := range c.weekdays {
		names = append(names, strings.ToLower(weekday), "")
	}
	env := &Env{DateFormat: "mdy"}
	if c.shortDate[0] == 'd' {
		env.DateFormat = "dmy"
	}
	text = strings.NewReplacer(names...).Replace(strings.ToLower(text))
	v, err := parseTemporal(types.NewText(text), types.Of(types.DateTimeOffset), noStyle, env)
	if err != nil {
		return null, err
	}
	return toTemporal(v, to)
}
