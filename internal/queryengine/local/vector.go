package local

import (
	"fmt"
	"unicode/utf8"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// physical is how DuckDB holds a T-SQL type. Stored tables depend on these choices.
type physical struct {
	id    duckdb.Type
	name  string
	bytes int // of an integer, or of a decimal's digits
}

// physicalOf keeps dates and times as ticks, since DuckDB's own types hold neither T-SQL's
// range nor its precision. A datetimeoffset has its UTC ticks above its offset.
func physicalOf(t types.Type) physical {
	switch k := t.Kind; {
	case k == types.Bit, k == types.TinyInt:
		return physical{duckdb.TypeUTinyInt, "UTINYINT", 1}
	case k == types.SmallInt:
		return physical{duckdb.TypeSmallInt, "SMALLINT", 2}
	case k == types.Int, k == types.Null:
		return physical{duckdb.TypeInteger, "INTEGER", 4}
	case k == types.DateTimeOffset:
		return physical{duckdb.TypeHugeInt, "HUGEINT", 16}
	case k.IsFloat():
		return physical{id: duckdb.TypeDouble, name: "DOUBLE"}
	case k.IsDecimal():
		return physical{duckdb.TypeDecimal, "DECIMAL", decimalBytes(t.Precision)}
	case k.IsText():
		return physical{id: duckdb.TypeVarchar, name: "VARCHAR"}
	case k.Storage() == types.InBytes:
		return physical{id: duckdb.TypeBlob, name: "BLOB"}
	}
	return physical{duckdb.TypeBigInt, "BIGINT", 8}
}

func decimalBytes(precision int) int {
	switch {
	case precision <= 4:
		return 2
	case precision <= 9:
		return 4
	case precision <= 18:
		return 8
	}
	return 16
}

// TypeName returns the DuckDB type that holds t.
func TypeName(t types.Type) string {
	if t.Kind.IsDecimal() {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return physicalOf(t).name
}

func logicalType(t types.Type) duckdb.LogicalType {
	if t.Kind.IsDecimal() {
		return duckdb.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	}
	return duckdb.CreateLogicalType(physicalOf(t).id)
}

// hugeint and cell are duckdb_hugeint and duckdb_string_t.
type (
	hugeint struct {
		lo uint64
		hi int64
	}
	cell struct {
		length uint32
		inline [12]byte // the bytes if they fit, else four of them and a pointer
	}
)

func (c *cell) bytes() []byte {
	if int(c.length) <= len(c.inline) {
		return c.inline[:c.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&c.inline[4])), c.length)
}

func view[T any](v duckdb.Vector, rows int) []T {
	return unsafe.Slice((*T)(duckdb.VectorGetData(v)), rows)
}

// readVector copies rows into the empty vector to, whose Type is set.
func readVector(to *types.Vector, from duckdb.Vector, rows int) {
	to.Nulls = make([]bool, rows)
	if mask := duckdb.VectorGetValidity(from); mask != nil {
		words := unsafe.Slice((*uint64)(mask), (rows+63)/64)
		for i := range to.Nulls {
			to.Nulls[i] = words[i/64]&(1<<(i%64)) == 0
		}
	}
	switch k, width := to.Type.Kind, physicalOf(to.Type).bytes; {
	case k.Storage() == types.InBytes:
		to.Ends = make([]int, rows)
		cells := view[cell](from, rows)
		for i := range cells {
			if !to.Nulls[i] {
				to.Data = append(to.Data, cells[i].bytes()...)
			}
			to.Ends[i] = len(to.Data)
		}
	case k.IsFloat():
		to.Floats = read(to, from, func(f float64) float64 { return f })
	case k == types.DateTimeOffset:
		to.Ints = read(to, from, func(h hugeint) int64 { return h.hi })
		to.Offsets = read(to, from, func(h hugeint) int16 { return int16(h.lo) })
	case width == 16:
		to.Decimals = read(to, from, func(h hugeint) types.Int128 { return types.Int128{Hi: h.hi, Lo: h.lo} })
	case k.IsDecimal():
		to.Decimals = make([]types.Int128, rows)
		for i, n := range readInts(to, from, width) {
			to.Decimals[i] = types.Int128Of(n)
		}
	default:
		to.Ints = readInts(to, from, width)
	}
}

func readInts(to *types.Vector, from duckdb.Vector, width int) []int64 {
	switch width {
	case 1:
		return read(to, from, resize[uint8, int64])
	case 2:
		return read(to, from, resize[int16, int64])
	case 4:
		return read(to, from, resize[int32, int64])
	}
	return read(to, from, resize[int64, int64])
}

func resize[From, To uint8 | int16 | int32 | int64](n From) To { return To(n) }

func read[From, To any](to *types.Vector, from duckdb.Vector, convert func(From) To) []To {
	values := make([]To, len(to.Nulls))
	for i, v := range view[From](from, len(values)) {
		if !to.Nulls[i] {
			values[i] = convert(v)
		}
	}
	return values
}

// writeVector copies rows, from the one at start on, to the beginning of to.
func writeVector(to duckdb.Vector, from *types.Vector, start, rows int) error {
	end := start + rows
	writeNulls(to, from.Nulls[start:end])
	switch k, width := from.Type.Kind, physicalOf(from.Type).bytes; {
	case k.Storage() == types.InBytes:
		return writeBytes(to, from, start, rows)
	case k.IsFloat():
		copy(view[float64](to, rows), from.Floats[start:end])
	case k == types.DateTimeOffset:
		cells := view[hugeint](to, rows)
		for i := range cells {
			cells[i] = hugeint{hi: from.Ints[start+i], lo: uint64(uint16(from.Offsets[start+i]))}
		}
	case width == 16:
		write(to, from.Decimals[start:end], func(n types.Int128) hugeint { return hugeint{hi: n.Hi, lo: n.Lo} })
	case k.IsDecimal():
		digits := make([]int64, rows)
		for i, n := range from.Decimals[start:end] {
			digits[i] = int64(n.Lo)
		}
		writeInts(to, digits, width)
	default:
		writeInts(to, from.Ints[start:end], width)
	}
	return nil
}

func writeNulls(to duckdb.Vector, nulls []bool) {
	var words []uint64
	for i, null := range nulls {
		if !null {
			continue
		}
		if words == nil {
			duckdb.VectorEnsureValidityWritable(to)
			words = unsafe.Slice((*uint64)(duckdb.VectorGetValidity(to)), (len(nulls)+63)/64)
		}
		words[i/64] &^= 1 << (i % 64)
	}
}

func writeInts(to duckdb.Vector, values []int64, width int) {
	switch width {
	case 1:
		write(to, values, resize[int64, uint8])
	case 2:
		write(to, values, resize[int64, int16])
	case 4:
		write(to, values, resize[int64, int32])
	default:
		copy(view[int64](to, len(values)), values)
	}
}

func write[From, To any](to duckdb.Vector, values []From, convert func(From) To) {
	cells := view[To](to, len(values))
	for i, v := range values {
		cells[i] = convert(v)
	}
}

func writeBytes(to duckdb.Vector, from *types.Vector, start, rows int) error {
	cells := view[cell](to, rows)
	for i := range cells {
		b := from.Bytes(start + i)
		if from.Type.Kind.IsText() && !utf8.Valid(b) {
			return types.Errorf(8152, "The text %q is not valid UTF-8.", types.Excerpt(string(b)))
		}
		if len(b) > len(cells[i].inline) {
			duckdb.UnsafeVectorAssignStringElementLen(to, duckdb.IdxT(i), b)
			continue
		}
		cells[i] = cell{length: uint32(len(b))}
		copy(cells[i].inline[:], b)
	}
	return nil
}
