package parquet

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// field says how to read one column.
type field struct {
	// plain is the type that the schema alone gives, and shown the one that the column has.
	plain, shown types.Type
	kind         cell.Kind
	// print writes a value exactly. It is nil for a column that cannot be read.
	print func(dst []byte, v parquet.Value, shown types.Type) []byte
	index int
}

func fieldOf(c *parquet.Column) field {
	if !c.Leaf() || c.Repeated() {
		return field{plain: cell.Text}
	}
	var logical format.LogicalTypeValue
	if t := c.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	f := physicalField(c.Type().Kind())
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		f.plain, f.kind = cell.Text, cell.String
	case *format.UUIDType:
		f = field{plain: types.Of(types.UniqueIdentifier), kind: cell.Quoted, print: printGUID}
	case *format.IntType:
		f = intField(f, t)
	case *format.DecimalType:
		f = decimalField(int(t.Precision), int(t.Scale))
	case *format.DateType:
		f = momentField(types.Of(types.Date), func(v parquet.Value) time.Time { return time.Unix(int64(v.Int32())*secondsPerDay, 0) })
	case *format.TimeType:
		f = unitField(types.Time, t.Unit)
	case *format.TimestampType:
		if f = unitField(types.DateTime2, t.Unit); t.IsAdjustedToUTC {
			f.plain.Kind = types.DateTimeOffset
		}
	}
	f.index = c.Index()
	return f
}

const (
	secondsPerDay = 24 * 60 * 60
	julianEpoch   = 2440588 // the Julian day of 1970-01-01
)

func physicalField(kind parquet.Kind) field {
	number := func(k types.Kind, print func([]byte, parquet.Value) []byte) field {
		return field{plain: types.Of(k), kind: cell.Number, print: func(dst []byte, v parquet.Value, _ types.Type) []byte { return print(dst, v) }}
	}
	switch kind {
	case parquet.Boolean:
		return number(types.Bit, func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) })
	case parquet.Int32:
		return number(types.Int, func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, int64(v.Int32()), 10) })
	case parquet.Int64:
		return number(types.BigInt, func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, v.Int64(), 10) })
	case parquet.Float:
		return number(types.Real, func(dst []byte, v parquet.Value) []byte {
			return types.NewFloat(types.Real, float64(v.Float())).Append(dst)
		})
	case parquet.Double:
		return number(types.Float, func(dst []byte, v parquet.Value) []byte { return types.NewFloat(types.Float, v.Double()).Append(dst) })
	case parquet.Int96:
		return momentField(types.Of(types.DateTime2), func(v parquet.Value) time.Time {
			n := v.Int96()
			return time.Unix((int64(n[2])-julianEpoch)*secondsPerDay, int64(n[1])<<32|int64(n[0]))
		})
	}
	return field{plain: types.Of(types.VarBinary), kind: cell.Bytes, print: func(dst []byte, v parquet.Value, _ types.Type) []byte {
		return append(dst, v.ByteArray()...)
	}}
}

func intField(f field, t *format.IntType) field {
	switch {
	case t.BitWidth == 8 && !t.IsSigned:
		f.plain = types.Of(types.TinyInt)
	case t.BitWidth <= 16 && t.IsSigned:
		f.plain = types.Of(types.SmallInt)
	case t.BitWidth == 32 && !t.IsSigned:
		f.plain = types.Of(types.BigInt)
		f.print = func(dst []byte, v parquet.Value, _ types.Type) []byte {
			return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
		}
	case t.BitWidth == 64 && !t.IsSigned:
		f.plain = types.DecimalOf(20, 0)
		f.print = func(dst []byte, v parquet.Value, _ types.Type) []byte { return strconv.AppendUint(dst, v.Uint64(), 10) }
	}
	return f
}

func decimalField(precision, scale int) field {
	if precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
		return field{plain: cell.Text}
	}
	return field{plain: types.DecimalOf(precision, scale), kind: cell.Number, print: func(dst []byte, v parquet.Value, _ types.Type) []byte {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return types.Int128Of(integer(v)).Append(dst, scale)
		}
		var wide [16]byte
		data := v.ByteArray()
		if len(data) > 0 && data[0] >= 0x80 {
			copy(wide[:], "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")
		}
		copy(wide[max(16-len(data), 0):], data[max(len(data)-16, 0):])
		return types.Int128{Hi: int64(binary.BigEndian.Uint64(wide[:])), Lo: binary.BigEndian.Uint64(wide[8:])}.Append(dst, scale)
	}}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unitField(kind types.Kind, unit format.TimeUnit) field {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return momentField(types.TimeOf(kind, 3), func(v parquet.Value) time.Time { return time.UnixMilli(integer(v)) })
	case *format.MicroSeconds:
		return momentField(types.TimeOf(kind, 6), func(v parquet.Value) time.Time { return time.UnixMicro(v.Int64()) })
	}
	return momentField(types.Of(kind), func(v parquet.Value) time.Time { return time.Unix(0, v.Int64()) })
}

func momentField(plain types.Type, instant func(parquet.Value) time.Time) field {
	return field{plain: plain, kind: cell.Quoted, print: func(dst []byte, v parquet.Value, shown types.Type) []byte {
		at := instant(v).UTC()
		// What the type cannot hold is written whole, for the reader to refuse.
		if year := at.Year(); year < 1 || year > 9999 || at.Nanosecond()%100 != 0 || types.WallTicks(at)%shown.TickUnit() != 0 || shown.Kind == types.Time && at.Unix()/secondsPerDay != 0 {
			return at.AppendFormat(dst, "2006-01-02 15:04:05.999999999")
		}
		return types.NewTime(shown, at).Append(dst)
	}}
}

func printGUID(dst []byte, v parquet.Value, _ types.Type) []byte {
	if id := v.ByteArray(); len(id) != 16 {
		return fmt.Appendf(dst, "%X", id)
	}
	return types.NewString(types.UniqueIdentifier, string(v.ByteArray())).Append(dst)
}
