package wire

import (
	"math"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// The protocol's codes for types.
const (
	typeNull           = 0x1F
	typeImage          = 0x22
	typeText           = 0x23
	typeGUID           = 0x24
	typeInt            = 0x26
	typeDate           = 0x28
	typeTime           = 0x29
	typeDateTime2      = 0x2A
	typeDateTimeOffset = 0x2B
	typeNText          = 0x63
	typeBit            = 0x68
	typeDecimal        = 0x6A
	typeNumeric        = 0x6C
	typeFloat          = 0x6D
	typeMoney          = 0x6E
	typeDateTime       = 0x6F
	typeVarBinary      = 0xA5
	typeVarChar        = 0xA7
	typeBinary         = 0xAD
	typeChar           = 0xAF
	typeNVarChar       = 0xE7
	typeNChar          = 0xEF
	typeXML            = 0xF1
)

// unlimited is the length of a (max) type, and of a NULL among shorter values.
const unlimited = 0xFFFF

// A sizedType is a type that its code and its size in bytes say all of.
type sizedType struct {
	code, size int
	// neverNull is the code under which its values come with no length.
	neverNull int
}

var sizedTypes = map[types.Kind]sizedType{
	types.Bit: {typeBit, 1, 0x32}, types.TinyInt: {typeInt, 1, 0x30}, types.SmallInt: {typeInt, 2, 0x34},
	types.Int: {typeInt, 4, 0x38}, types.BigInt: {typeInt, 8, 0x7F}, types.Real: {typeFloat, 4, 0x3B}, types.Float: {typeFloat, 8, 0x3E},
	types.SmallMoney: {typeMoney, 4, 0x7A}, types.Money: {typeMoney, 8, 0x3C}, types.UniqueIdentifier: {typeGUID, 16, -1},
	types.SmallDateTime: {typeDateTime, 4, 0x3A}, types.DateTime: {typeDateTime, 8, 0x3D},
}

var stringKinds = map[int]types.Kind{
	typeVarBinary: types.VarBinary, typeBinary: types.VarBinary, typeImage: types.VarBinary,
	typeVarChar: types.VarChar, typeChar: types.VarChar, typeText: types.VarChar,
	typeNVarChar: types.NVarChar, typeNChar: types.NVarChar, typeNText: types.NVarChar,
}

var scaledKinds = map[int]types.Kind{typeTime: types.Time, typeDateTime2: types.DateTime2, typeDateTimeOffset: types.DateTimeOffset}

// typedValue reads a parameter's type, and then its value.
func (c *cursor) typedValue() (types.Type, types.Value) {
	var t types.Type
	switch code := c.number(1); {
	case code == typeNull:
		return t, types.Value{}
	case code == typeXML:
		return types.Of(types.NVarChar), c.xml()
	case stringKinds[code] != types.Null:
		return c.typedString(code)
	case code == typeDate:
		t = types.Of(types.Date)
	case scaledKinds[code] != types.Null:
		t = c.named(scaledKinds[code], c.number(1))
	case code == typeDecimal, code == typeNumeric:
		c.take(1)
		t = c.named(types.Decimal, c.number(1), c.number(1))
	default:
		return c.typedSized(code)
	}
	return t, c.scalar(t, c.number(1))
}

func (c *cursor) named(kind types.Kind, args ...int) types.Type {
	t, err := types.Named(kind.String(), args, 0)
	if err != nil {
		c.fail(err)
	}
	return t
}

func (c *cursor) typedSized(code int) (types.Type, types.Value) {
	for kind, sized := range sizedTypes {
		switch t := types.Of(kind); {
		case code == sized.neverNull:
			return t, c.scalar(t, sized.size)
		case code == sized.code && len(c.rest) > 0 && int(c.rest[0]) == sized.size:
			c.take(1)
			return t, c.scalar(t, c.number(1))
		}
	}
	c.fail(unsupported("A parameter has the TDS type 0x%02X, which is not supported; nor are table-valued, sql_variant and CLR parameters.", code))
	return types.Type{}, types.Value{}
}

// scalar reads a value of size bytes that is neither text nor binary.
func (c *cursor) scalar(t types.Type, size int) types.Value {
	data := c.take(size)
	if len(data) == 0 {
		return types.Value{}
	}
	if k := t.Kind; size != valueSize(t) && (k != types.Decimal || size > decimalSize) {
		c.fail(malformed("a %s of %d bytes", t, size))
		return types.Value{}
	}
	value, ok := decodeScalar(t, data)
	if !ok {
		c.fail(types.Errorf(8023, "A parameter's value is not a valid %s.", t))
	}
	return value
}

func decodeScalar(t types.Type, data []byte) (types.Value, bool) {
	switch k := t.Kind; {
	case k.IsTemporal():
		return decodeTemporal(t, data)
	case k == types.Bit:
		return types.NewBit(data[0] != 0), true
	case k == types.TinyInt:
		return types.NewInt(k, int64(data[0])), true
	case k.IsInteger():
		return types.NewInt(k, signed(data)), true
	case k == types.SmallMoney:
		return types.NewDecimal(t, types.Int128Of(signed(data))), true
	case k == types.Money:
		return types.NewDecimal(t, types.Int128Of(signed(data[:4])<<32|int64(unsigned(data[4:])))), true
	case k == types.Decimal:
		digits := types.Int128{Lo: unsigned(data[1:]), Hi: int64(unsigned(data[min(9, len(data)):]))}
		ok := digits.Hi >= 0 && digits.Fits(t)
		if data[0] == 0 {
			digits = digits.Neg()
		}
		return types.NewDecimal(t, digits), ok
	case k == types.UniqueIdentifier:
		return types.NewString(k, string(appendGUID(nil, data))), true
	}
	f := math.Float64frombits(unsigned(data))
	if t.Kind == types.Real {
		f = float64(math.Float32frombits(le.Uint32(data)))
	}
	return types.NewFloat(t.Kind, f), !math.IsNaN(f) && !math.IsInf(f, 0)
}

func signed(b []byte) int64 {
	unused := 64 - 8*len(b)
	return int64(unsigned(b)) << unused >> unused
}

func (c *cursor) typedString(code int) (types.Type, types.Value) {
	const utf8Flag = 0x04
	kind, lengthSize := stringKinds[code], 2
	if code == typeImage || code == typeText || code == typeNText {
		lengthSize = 4
	}
	length, isUTF8 := c.number(lengthSize), false
	if kind.IsText() {
		given := c.take(len(collation))
		isUTF8 = given != nil && given[3]&utf8Flag != 0
	}
	var data []byte
	if lengthSize == 2 && length == unlimited {
		data = c.chunks()
	} else if size := c.number(lengthSize); size != 1<<(8*lengthSize)-1 {
		data = c.take(size)
	}
	if length = max(length, len(data)); length == 0 || lengthSize == 4 {
		length = unlimited
	}
	if kind.IsUnicode() {
		length /= 2
	}
	return types.Sized(kind, length), c.decodeString(kind, data, isUTF8)
}

// decodeString takes nil for NULL.
func (c *cursor) decodeString(kind types.Kind, data []byte, isUTF8 bool) types.Value {
	switch {
	case data == nil:
		return types.Value{}
	case kind.IsBinary():
		return types.NewString(kind, string(data))
	case kind.IsUnicode():
		if len(data)%2 != 0 {
			c.fail(malformed("a text has an odd number of bytes"))
		}
		return types.NewText(DecodeText(data))
	case isUTF8:
		return types.NewString(kind, strings.ToValidUTF8(string(data), "\uFFFD"))
	}
	text, _ := charmap.Windows1252.NewDecoder().Bytes(data) // every byte decodes
	return types.NewString(kind, string(text))
}

// chunks reads a value of a (max) type, and returns nil for NULL.
func (c *cursor) chunks() []byte {
	if unsigned(c.take(8)) == math.MaxUint64 {
		return nil
	}
	data := []byte{}
	for size := c.number(4); size != 0; size = c.number(4) {
		data = append(data, c.take(size)...)
	}
	return data
}

func (c *cursor) xml() types.Value {
	if hasSchema := c.number(1) != 0; hasSchema {
		c.text(1)
		c.text(1)
		c.text(2)
	}
	value := c.decodeString(types.NVarChar, c.chunks(), false)
	if value.IsNull() {
		return value
	}
	return types.NewText(strings.TrimPrefix(value.Str(), "\uFEFF"))
}
