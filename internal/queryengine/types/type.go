// Package types holds T-SQL's data types, collations, values, row batches and errors.
package types

import "fmt"

// Type is a T-SQL data type. The zero Type is that of an untyped NULL.
type Type struct {
	Kind Kind
	// Length counts code points for text, as most sources do, and bytes for binary, or is Max.
	// An nvarchar(n) can therefore take 2n units of UTF-16.
	Length int
	// Precision is the number of digits of a decimal or money type.
	Precision int
	// Scale is the number of digits after the point, or of a second's fraction.
	Scale int
	// Collation says which texts are equal. It is zero for other kinds.
	Collation Collation
	// JSON marks the text of JSON_QUERY and its kin, which other JSON embeds as it is rather than quoted.
	JSON bool
	// XML marks text of the type xml, which FOR XML embeds as it is rather than escaped.
	XML bool
	// Chapter marks a column of SHAPE, whose text is a JSON array of rows.
	Chapter bool
}

// Limits of the types.
const (
	Max          = -1 // the Length of varchar(max), nvarchar(max) and varbinary(max)
	MaxPrecision = 38
	MaxTimeScale = 7
)

// Kind is a type without its length, precision and scale.
type Kind uint8

// The kinds, from the lowest precedence to the highest. Store their names, never these numbers.
const (
	Null Kind = iota
	Binary
	VarBinary
	Char
	VarChar
	NChar
	NVarChar
	UniqueIdentifier
	Bit
	TinyInt
	SmallInt
	Int
	BigInt
	SmallMoney
	Money
	Decimal
	Real
	Float
	Time
	Date
	SmallDateTime
	DateTime
	DateTime2
	DateTimeOffset
)

var kindNames = [...]string{
	"null", "binary", "varbinary", "char", "varchar", "nchar", "nvarchar", "uniqueidentifier",
	"bit", "tinyint", "smallint", "int", "bigint", "smallmoney", "money", "decimal", "real", "float",
	"time", "date", "smalldatetime", "datetime", "datetime2", "datetimeoffset",
}

// String returns the kind's T-SQL name.
func (k Kind) String() string { return kindNames[k] }

// IsBinary reports whether k is binary or varbinary.
func (k Kind) IsBinary() bool { return k == Binary || k == VarBinary }

// IsText reports whether k is char, varchar, nchar or nvarchar.
func (k Kind) IsText() bool { return k >= Char && k <= NVarChar }

// IsUnicode reports whether k is nchar or nvarchar.
func (k Kind) IsUnicode() bool { return k == NChar || k == NVarChar }

// IsFixed reports whether values of k are padded to their type's length.
func (k Kind) IsFixed() bool { return k == Char || k == NChar || k == Binary }

// IsInteger reports whether k is bit, tinyint, smallint, int or bigint.
func (k Kind) IsInteger() bool { return k >= Bit && k <= BigInt }

// IsMoney reports whether k is money or smallmoney.
func (k Kind) IsMoney() bool { return k == Money || k == SmallMoney }

// IsDecimal reports whether k is decimal, money or smallmoney.
func (k Kind) IsDecimal() bool { return k >= SmallMoney && k <= Decimal }

// IsFloat reports whether k is real or float.
func (k Kind) IsFloat() bool { return k == Real || k == Float }

// IsNumeric reports whether k is any kind of number, bit included.
func (k Kind) IsNumeric() bool { return k >= Bit && k <= Float }

// IsTemporal reports whether k is a date, a time or both.
func (k Kind) IsTemporal() bool { return k >= Time }

// MaxLength is the longest Length, short of Max, that T-SQL can declare for k.
func (k Kind) MaxLength() int {
	if k.IsUnicode() {
		return 4000
	}
	return 8000
}

// IntRange returns the least and greatest value of an integer kind.
func (k Kind) IntRange() (lo, hi int64) {
	switch k {
	case Bit:
		return 0, 1
	case TinyInt:
		return 0, 255
	case SmallInt:
		return -1 << 15, 1<<15 - 1
	case Int:
		return -1 << 31, 1<<31 - 1
	}
	return -1 << 63, 1<<63 - 1
}

// Of returns the usual type of a kind: decimal(18,0), the finest times, and text or binary of length Max.
func Of(k Kind) Type {
	switch k {
	case Decimal:
		return DecimalOf(18, 0)
	case Money:
		return Type{Kind: k, Precision: 19, Scale: 4}
	case SmallMoney:
		return Type{Kind: k, Precision: 10, Scale: 4}
	case DateTime:
		return Type{Kind: k, Scale: 3}
	case Time, DateTime2, DateTimeOffset:
		return Type{Kind: k, Scale: MaxTimeScale}
	case Binary, VarBinary, Char, VarChar, NChar, NVarChar:
		return Sized(k, Max)
	}
	return Type{Kind: k}
}

// DecimalOf returns decimal(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// TimeOf returns time, datetime2 or datetimeoffset with scale digits of a second's fraction.
func TimeOf(k Kind, scale int) Type { return Type{Kind: k, Scale: scale} }

// Sized returns a text or binary type. Text gets LiteralCollation: give a column its own with Collate.
// A length that T-SQL cannot declare becomes Max, and the kind its varying one.
func Sized(k Kind, length int) Type {
	if length < 0 || length > k.MaxLength() {
		length = Max
		if k.IsFixed() {
			k++
		}
	}
	t := Type{Kind: k, Length: length}
	return t.Collate(LiteralCollation)
}

// Collate returns t under collation c. A type that is not text is returned as it is.
func (t Type) Collate(c Collation) Type {
	if t.Kind.IsText() {
		t.Collation = c
	}
	return t
}

// String writes the type as T-SQL declares it. An untyped NULL shows as int, as it does in SQL Server.
func (t Type) String() string {
	switch k := t.Kind; {
	case k == Null:
		return "int"
	case t.XML:
		return "xml"
	case t.Chapter:
		return "chapter"
	case k == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case k == Time, k == DateTime2, k == DateTimeOffset:
		return fmt.Sprintf("%s(%d)", k, t.Scale)
	case !k.IsText() && !k.IsBinary():
		return k.String()
	case t.Length == Max:
		return k.String() + "(max)"
	}
	return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
}

// Column is a named column of a table or a result.
type Column struct {
	Name     string
	Type     Type
	Nullable bool
}

// WideScale is the scale given to a source's decimal whose own is not fixed, or does not fit 38 digits.
const WideScale = 20

// IsWide reports whether t is such a decimal. The zeros that end its values were never the source's.
func (t Type) IsWide() bool {
	return t.Kind == Decimal && t.Precision == MaxPrecision && t.Scale == WideScale
}
