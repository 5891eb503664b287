package types

import (
	"slices"
	"strconv"
	"strings"
)

// Lengths that text and binary take when none is written.
const (
	DeclareLength = 1  // in DECLARE and CREATE TABLE
	CastLength    = 30 // in CAST and CONVERT
)

var synonyms = map[string]Type{
	"integer": Of(Int), "numeric": Of(Decimal), "dec": Of(Decimal), "double precision": Of(Float),
	"character": {Kind: Char}, "char varying": Of(VarChar), "character varying": Of(VarChar),
	"national char": {Kind: NChar}, "national character": {Kind: NChar},
	"national char varying": Of(NVarChar), "national character varying": Of(NVarChar), "binary varying": Of(VarBinary),
}

// XML is the type xml, whose values are held as their text.
var XML = Type{Kind: NVarChar, Length: Max, Collation: LiteralCollation, XML: true}

// Types that take no arguments and stand for another.
var aliases = map[string]Type{
	"sysname": Sized(NVarChar, 128), "text": Of(VarChar), "ntext": Of(NVarChar), "image": Of(VarBinary),
	"xml": XML, "json": Of(NVarChar), "sql_variant": Sized(NVarChar, 4000),
	"timestamp": Sized(Binary, 8), "rowversion": Sized(Binary, 8),
}

// Named returns the type written as name(args…), where Max stands for "max".
// Text and binary without a length take defaultLength: DeclareLength or CastLength.
func Named(name string, args []int, defaultLength int) (Type, error) {
	name = strings.ToLower(name)
	t, isAlias := aliases[name]
	if i := slices.Index(kindNames[:], name); i > 0 {
		t = Type{Kind: Kind(i)}
	} else if !isAlias {
		t = synonyms[name]
	}
	k := t.Kind
	switch {
	case k == Null:
		return Type{}, Errorf(2715, "Cannot find data type %s.", name)
	case isAlias && len(args) == 0:
		return t, nil
	case isAlias:
	case (k.IsText() || k.IsBinary()) && len(args) <= 1:
		return namedSized(k, append(slices.Clone(args), defaultLength)[0])
	case len(args) == 0:
		return Of(k), nil
	case k == Decimal && len(args) <= 2:
		return namedDecimal(args[0], append(slices.Clone(args), 0)[1])
	case k == Float && len(args) == 1:
		if args[0] < 1 || args[0] > 53 {
			return Type{}, Errorf(2750, "Specified column precision %d is outside the range of 1 to 53.", args[0])
		}
		if args[0] <= 24 {
			k = Real
		}
		return Of(k), nil
	case (k == Time || k == DateTime2 || k == DateTimeOffset) && len(args) == 1:
		if args[0] < 0 || args[0] > MaxTimeScale {
			return Type{}, Errorf(1002, "Specified scale %d is invalid.", args[0])
		}
		return TimeOf(k, args[0]), nil
	}
	return Type{}, Errorf(2716, "Cannot specify a column width on data type %s.", name)
}

func namedSized(k Kind, length int) (Type, error) {
	switch {
	case length > k.MaxLength():
		return Type{}, Errorf(131, "The size (%d) given to the type '%s' exceeds the maximum allowed (%d).", length, k, k.MaxLength())
	case length < 1 && (length != Max || k.IsFixed()):
		return Type{}, Errorf(1001, "Length or precision specification %d is invalid.", length)
	}
	return Sized(k, length), nil
}

func namedDecimal(precision, scale int) (Type, error) {
	switch {
	case precision < 1:
		return Type{}, Errorf(1001, "Length or precision specification %d is invalid.", precision)
	case precision > MaxPrecision:
		return Type{}, Errorf(2750, "Specified column precision %d is greater than the maximum precision of 38.", precision)
	case scale < 0 || scale > precision:
		return Type{}, Errorf(2751, "Specified column scale %d is greater than the specified precision of %d.", scale, precision)
	}
	return DecimalOf(precision, scale), nil
}

// Parse reads a declaration such as "decimal(10, 2)", which is what Type.String writes.
func Parse(declaration string) (Type, error) {
	name, list, hasArgs := strings.Cut(strings.TrimSpace(declaration), "(")
	var args []int
	if hasArgs {
		list, closed := strings.CutSuffix(list, ")")
		for arg := range strings.SplitSeq(list, ",") {
			arg = strings.TrimSpace(arg)
			n, err := strconv.ParseUint(arg, 10, 31)
			switch {
			case closed && strings.EqualFold(arg, "max"):
				args = append(args, Max)
			case closed && err == nil:
				args = append(args, int(n))
			default:
				return Type{}, Errorf(2715, "Cannot find data type %s.", declaration)
			}
		}
	}
	return Named(strings.TrimSpace(name), args, DeclareLength)
}
