package scalar

import (
	"cmp"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Compare orders two values of one type, or two exact numbers of any types. NULL comes first and equals NULL.
// To compare other values, resolve an operator, which converts them.
func Compare(a, b types.Value, collation types.Collation) int {
	switch k := a.Kind(); {
	case a.IsNull() || b.IsNull():
		return cmp.Compare(k, b.Kind())
	case k.IsText():
		return collation.Compare(a.Str(), b.Str())
	case k.Storage() == types.InBytes:
		return strings.Compare(a.Str(), b.Str())
	case k.IsFloat():
		return cmp.Compare(a.Float(), b.Float())
	case k.IsTemporal():
		return cmp.Compare(a.Ticks(), b.Ticks())
	}
	return compareExact(a, b)
}

// ComparisonType returns the type in which values of types a and b are compared.
// For text, its collation is the one that applies.
func ComparisonType(a, b types.Type) (types.Type, error) {
	if a.Kind < b.Kind {
		a, b = b, a
	}
	if b.Kind == types.Time && a.Kind != types.Time {
		return a, types.Errorf(402, "The data types %s and %s are incompatible in a comparison.", a.Kind, b.Kind)
	}
	t, err := Unify(a, b)
	switch {
	case t.Kind.IsText() || t.Kind.IsBinary():
		t = varying(t, t.Length)
	case t.Kind.IsTemporal() && b.Kind.IsText():
		t = types.Of(t.Kind)
	}
	return t, err
}

// comparison defines an operator by its result when the left side is less, equal and greater.
func comparison(less, equal, greater bool) builtin {
	results := [3]types.Value{types.NewBit(less), types.NewBit(equal), types.NewBit(greater)}
	return builtin{2, 2, func(c *call) (types.Type, eval) {
		t, err := ComparisonType(c.args[0].Type, c.args[1].Type)
		c.fail(err)
		c.Collation = c.as(t, 0, 1).Collation
		return bitType, func(a []types.Value) (types.Value, error) {
			return results[Compare(a[0], a[1], t.Collation)+1], nil
		}
	}}
}
