package postgres

import (
	"math"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// What surrounds the rows of COPY's binary format, which spares the server from parsing numbers and times.
const (
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
)

// encoder writes a value that is not NULL, and fits its column.
type encoder func(dst []byte, v *types.Vector, row int) []byte

var binaryEncoders = map[string]encoder{
	"bool": func(dst []byte, v *types.Vector, row int) []byte { return append(dst, byte(v.Ints[row])) },
	"int2": func(dst []byte, v *types.Vector, row int) []byte { return be.AppendUint16(dst, uint16(v.Ints[row])) },
	"int4": func(dst []byte, v *types.Vector, row int) []byte { return be.AppendUint32(dst, uint32(v.Ints[row])) },
	"int8": func(dst []byte, v *types.Vector, row int) []byte { return be.AppendUint64(dst, uint64(v.Ints[row])) },
	"float4": func(dst []byte, v *types.Vector, row int) []byte {
		return be.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
	},
	"float8": func(dst []byte, v *types.Vector, row int) []byte {
		return be.AppendUint64(dst, math.Float64bits(v.Floats[row]))
	},
	"date": func(dst []byte, v *types.Vector, row int) []byte {
		return be.AppendUint32(dst, uint32((v.Ints[row]-epochTicks)/types.TicksPerDay))
	},
	"time": func(dst []byte, v *types.Vector, row int) []byte {
		return be.AppendUint64(dst, uint64(v.Ints[row]/types.TicksPerMicrosecond))
	},
	"timestamp": encodeTimestamp, "timestamptz": encodeTimestamp, "numeric": encodeNumeric,
	"text": encodeBytes, "varchar": encodeBytes, "bpchar": encodeBytes, "bytea": encodeBytes, "uuid": encodeBytes,
}

// binaryRows returns the encoder of batches for these columns, or nil if one has a type that travels only as text.
func binaryRows(columns []connector.Column) func([]byte, *types.Batch) []byte {
	encoders := make([]encoder, len(columns))
	for i, c := range columns {
		if encoders[i] = binaryEncoders[c.NativeType]; encoders[i] == nil || c.AsText || c.AnyScale {
			return nil
		}
	}
	return func(dst []byte, b *types.Batch) []byte {
		for row := range b.Rows {
			dst = be.AppendUint16(dst, uint16(len(encoders)))
			for i, encode := range encoders {
				dst = be.AppendUint32(dst, math.MaxUint32) // the length of a NULL
				if v, start := &b.Vectors[i], len(dst); !v.Nulls[row] {
					dst = encode(dst, v, row)
					be.PutUint32(dst[start-4:], uint32(len(dst)-start))
				}
			}
		}
		return dst
	}
}

func encodeBytes(dst []byte, v *types.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }

func encodeTimestamp(dst []byte, v *types.Vector, row int) []byte {
	return be.AppendUint64(dst, uint64((v.Ints[row]-epochTicks)/types.TicksPerMicrosecond))
}

// encodeNumeric writes what decodeNumeric reads. The server drops the zeros at either end, and sets the column's scale.
func encodeNumeric(dst []byte, v *types.Vector, row int) []byte {
	x, scale := v.Decimals[row], v.Type.Scale
	var buffer [48]byte
	// Zeros before and after put the point between two groups of four digits.
	pad := -scale & 3
	digits := append(x.Abs().Append(append(buffer[:0], "000"...), 0), "000"[:pad]...)
	digits = digits[len(digits)%4:]
	groups, sign := len(digits)/4, 0
	if x.Hi < 0 {
		sign = 0x4000
	}
	for _, n := range [...]int{groups, groups - (scale+pad)/4 - 1, sign, scale} {
		dst = be.AppendUint16(dst, uint16(n))
	}
	for ; len(digits) > 0; digits = digits[4:] {
		dst = be.AppendUint16(dst, uint16(digits[0]-'0')*1000+uint16(digits[1]-'0')*100+uint16(digits[2]-'0')*10+uint16(digits[3]-'0'))
	}
	return dst
}
