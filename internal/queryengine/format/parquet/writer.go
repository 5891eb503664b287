package parquet

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Writer writes rows, compressed with Snappy.
type Writer struct {
	writer *parquet.GenericWriter[any]
	rows   []parquet.Row
	held   int
}

// groupBytes is about how much is held in memory before a row group is written.
const groupBytes = 32 << 20

// ordered is a group whose fields keep their order. The library's own sorts them by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

// NewWriter starts a file with these columns, whose names must differ.
func NewWriter(out io.Writer, columns []types.Column) (*Writer, error) {
	root := ordered{Group: parquet.Group{}}
	var declared []string
	for _, c := range columns {
		root.Group[c.Name] = parquet.Optional(nodeOf(c.Type))
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
		declared = append(declared, c.Type.String())
	}
	list, err := json.Marshal(declared)
	if err != nil {
		return nil, err
	}
	return &Writer{writer: parquet.NewGenericWriter[any](out, parquet.NewSchema("schema", root),
		parquet.Compression(&parquet.Snappy), parquet.KeyValueMetadata(typesKey, string(list)))}, nil
}

func nodeOf(t types.Type) parquet.Node {
	unit := parquet.Microsecond
	if t.Scale == types.MaxTimeScale {
		unit = parquet.Nanosecond
	}
	switch k := t.Kind; {
	case k.IsText():
		return parquet.String()
	case k.IsBinary():
		return parquet.Leaf(parquet.ByteArrayType)
	case k.IsDecimal() && t.Precision <= 9:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type)
	case k.IsDecimal() && t.Precision <= 18:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type)
	case k.IsDecimal():
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(16))
	case k == types.Time:
		return parquet.TimeAdjusted(unit, false)
	case k > types.Date:
		return parquet.TimestampAdjusted(unit, k == types.DateTimeOffset)
	}
	return map[types.Kind]parquet.Node{
		types.UniqueIdentifier: parquet.UUID(), types.Bit: parquet.Leaf(parquet.BooleanType), types.Date: parquet.Date(),
		types.TinyInt: parquet.Uint(8), types.SmallInt: parquet.Int(16), types.Int: parquet.Int(32), types.BigInt: parquet.Int(64),
		types.Real: parquet.Leaf(parquet.FloatType), types.Float: parquet.Leaf(parquet.DoubleType), types.Null: parquet.Int(32),
	}[t.Kind]
}

// Write writes a batch.
func (w *Writer) Write(b *types.Batch) error {
	w.rows = slices.Grow(w.rows[:0], b.Rows)[:b.Rows]
	for row := range w.rows {
		w.rows[row] = w.rows[row][:0]
		for column := range b.Vectors {
			value, defined := parquet.NullValue(), 0
			if v := &b.Vectors[column]; !v.Nulls[row] {
				var err error
				if value, err = valueOf(v, row); err != nil {
					return &cell.Refusal{Row: row, Column: column, Err: err}
				}
				defined = 1
			}
			w.rows[row] = append(w.rows[row], value.Level(0, defined, column))
		}
	}
	for i := range b.Vectors {
		w.held += len(b.Vectors[i].Data) + 8*b.Rows
	}
	if _, err := w.writer.WriteRows(w.rows); err != nil || w.held < groupBytes {
		return err
	}
	w.held = 0
	return w.writer.Flush()
}

func valueOf(v *types.Vector, row int) (parquet.Value, error) {
	switch k := v.Type.Kind; {
	case k == types.UniqueIdentifier:
		return parquet.FixedLenByteArrayValue(v.Bytes(row)), nil
	case k.Storage() == types.InBytes:
		return parquet.ByteArrayValue(v.Bytes(row)), nil
	case k.IsDecimal() && v.Type.Precision <= 9:
		return parquet.Int32Value(int32(v.Decimals[row].Lo)), nil
	case k.IsDecimal() && v.Type.Precision <= 18:
		return parquet.Int64Value(int64(v.Decimals[row].Lo)), nil
	case k.IsDecimal():
		high := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(v.Decimals[row].Hi))
		return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(high, v.Decimals[row].Lo)), nil
	case k == types.Real:
		return parquet.FloatValue(float32(v.Floats[row])), nil
	case k == types.Float:
		return parquet.DoubleValue(v.Floats[row]), nil
	}
	switch k, n := v.Type.Kind, v.Ints[row]; {
	case k == types.Bit:
		return parquet.BooleanValue(n != 0), nil
	case k == types.BigInt:
		return parquet.Int64Value(n), nil
	case k == types.Date:
		return parquet.Int32Value(int32(n / types.TicksPerDay)), nil
	case !k.IsTemporal():
		return parquet.Int32Value(int32(n)), nil
	case v.Type.Scale < types.MaxTimeScale:
		return parquet.Int64Value(n / types.TicksPerMicrosecond), nil
	case n > math.MaxInt64/100 || n < math.MinInt64/100:
		return parquet.Value{}, fmt.Errorf("%s is %w, as Parquet holds seven digits of a second only from 1678 to 2261: cast the column to %s",
			v.Value(row), types.ErrRange, types.TimeOf(k, 6))
	default:
		return parquet.Int64Value(n * 100), nil
	}
}

// Finish writes the last rows and the file's footer.
func (w *Writer) Finish() error { return w.writer.Close() }
