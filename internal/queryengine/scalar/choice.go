package scalar

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// These take values that are already computed. Where an argument must not be computed
// unless it is needed, as with COALESCE and CHOOSE, the caller writes a CASE.
var choiceFunctions = map[string]builtin{
	"ISNULL":    {2, 2, bindIsNull},
	"COALESCE":  {2, many, bindCoalesce},
	"NULLIF":    {2, 2, bindNullIf},
	"CHOOSE":    {2, many, bindChoose},
	"GREATEST":  {1, many, extreme(1)},
	"LEAST":     {1, many, extreme(-1)},
	"ISNUMERIC": {1, 1, bindIsNumeric},
	"ISDATE":    {1, 1, bindIsDate},
}

func (f *Func) firstKnown(a []types.Value) (types.Value, error) {
	for _, v := range a {
		if !v.IsNull() {
			return convert(v, f.Result, noStyle, f.env)
		}
	}
	return null, nil
}

func bindIsNull(c *call) (types.Type, eval) {
	c.TakesNulls = true
	t := c.args[0].Type
	if t.Kind == types.Null {
		t = c.common(1)
	}
	c.fail(CheckImplicit(c.args[1].Type, t))
	return t, c.firstKnown
}

func bindCoalesce(c *call) (types.Type, eval) {
	c.TakesNulls = true
	return c.common(c.every()...), c.firstKnown
}

func bindNullIf(c *call) (types.Type, eval) {
	c.TakesNulls = true
	t, err := ComparisonType(c.args[0].Type, c.args[1].Type)
	c.fail(err)
	c.Collation = c.as(t, 1).Collation
	return c.common(0), func(a []types.Value) (v types.Value, err error) {
		if v = a[0]; !usableAs(v.Kind(), t.Kind) {
			v, err = convert(v, t, noStyle, c.env)
		}
		if err != nil || Compare(v, a[1], t.Collation) == 0 {
			return null, err
		}
		return a[0], nil
	}
}

func bindChoose(c *call) (types.Type, eval) {
	c.TakesNulls = true
	c.as(intType, 0)
	return c.common(c.every()[1:]...), func(a []types.Value) (types.Value, error) {
		if i := a[0].Int(); i >= 1 && i < int64(len(a)) {
			return c.firstKnown(a[i : i+1])
		}
		return null, nil
	}
}

func extreme(direction int) binder {
	return func(c *call) (types.Type, eval) {
		c.TakesNulls = true
		t := c.as(c.common(c.every()...), c.every()...)
		c.Collation = t.Collation
		return t, func(a []types.Value) (types.Value, error) {
			best := null
			for _, v := range a {
				if !v.IsNull() && (best.IsNull() || Compare(v, best, t.Collation) == direction) {
					best = v
				}
			}
			return convert(best, t, noStyle, c.env)
		}
	}
}

// predicate gives 1 or 0, and 0 for NULL.
func (c *call) predicate(holds func(types.Value) bool) (types.Type, eval) {
	c.TakesNulls = true
	return intType, func(a []types.Value) (types.Value, error) {
		return truth(!a[0].IsNull() && holds(a[0])), nil
	}
}

func bindIsNumeric(c *call) (types.Type, eval) {
	return c.predicate(func(v types.Value) bool {
		if !v.Kind().IsText() {
			return v.Kind().IsNumeric()
		}
		return types.DefaultCollation.Key(v.Str()) != "" &&
			slices.ContainsFunc([]types.Type{floatType, types.Of(types.Money)}, func(t types.Type) bool {
				_, err := parseNumber(v, t)
				return err == nil
			})
	})
}

func bindIsDate(c *call) (types.Type, eval) {
	if isNewDate(c.kind(0)) {
		c.reject(0)
	}
	c.text(0)
	return c.predicate(func(v types.Value) bool {
		_, err := parseTemporal(v, datetimeType, noStyle, c.env)
		return err == nil && types.DefaultCollation.Key(v.Str()) != ""
	})
}
