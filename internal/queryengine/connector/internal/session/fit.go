package session

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// fitted gives rows the types of their destination, exactly or not at all.
// Servers round numbers and times, and cut trailing spaces, without a word.
type fitted struct {
	ctx     context.Context
	source  connector.Rows
	targets []connector.Column
	in      *types.Batch
	read    int64
	text    []byte
}

func fit(ctx context.Context, rows connector.Rows, targets []connector.Column) connector.Rows {
	targets = slices.Clone(targets)
	for i, column := range rows.Columns() {
		if k := column.Type.Kind; targets[i].AnyScale && (k.IsNumeric() || k.IsText()) {
			targets[i].Type = types.Of(types.NVarChar)
		}
	}
	return &fitted{ctx: ctx, source: rows, targets: targets, in: types.NewBatch(rows.Columns())}
}

func (f *fitted) Columns() []types.Column { return connector.Plain(f.targets) }

func (f *fitted) Close() error { return nil }

func (f *fitted) Read(out *types.Batch) error {
	out.Reset()
	if err := f.ctx.Err(); err != nil {
		return err
	}
	if err := f.source.Read(f.in); err != nil {
		return err
	}
	for i, target := range f.targets {
		if row, err := f.column(&f.in.Vectors[i], &out.Vectors[i], target); err != nil {
			return &connector.ValueError{Row: f.read + int64(row) + 1, Column: target.Name, Err: err}
		}
	}
	out.Rows = f.in.Rows
	f.read += int64(out.Rows)
	return nil
}

func (f *fitted) column(in, out *types.Vector, target connector.Column) (row int, err error) {
	from, to := in.Type, target.Type
	if sameValues(from, to) {
		*in, *out = *out, *in
		in.Type, out.Type = from, to
	} else {
		for row := range in.Len() {
			if err := f.convert(in, row, out, target); err != nil {
				return row, err
			}
		}
	}
	limit := cmp.Or(target.NativeLength, to.Length)
	if limit <= 0 || !to.Kind.IsText() && !to.Kind.IsBinary() {
		return 0, nil
	}
	for row := range out.Len() {
		if b := out.Bytes(row); len(b) > limit && (to.Kind.IsBinary() || utf8.RuneCount(b) > limit) {
			return row, fmt.Errorf("%q is longer than the %d that the column takes: %w", types.Excerpt(string(b)), limit, types.ErrRange)
		}
	}
	return 0, nil
}

// sameValues reports whether every value of one type is held in the same way by another, lengths apart.
func sameValues(from, to types.Type) bool {
	switch a, b := from.Kind, to.Kind; {
	case a.IsText() && b.IsText(), a.IsBinary() && b.IsBinary():
		return true
	case a.IsInteger() && b.IsInteger():
		return a <= b
	case a.IsTemporal():
		return a == b && from.Scale <= to.Scale
	}
	return from.Kind == to.Kind && from.Scale == to.Scale && from.Precision <= to.Precision
}

func (f *fitted) convert(in *types.Vector, row int, out *types.Vector, target connector.Column) error {
	from, to := in.Type.Kind, out.Type.Kind
	switch {
	case in.Nulls[row]:
		out.AppendNull()
		return nil
	case from.IsText(), from.IsBinary() && to.IsText(), from == types.UniqueIdentifier && to.IsBinary():
		return out.AppendText(in.Bytes(row))
	case from.IsBinary(), to.IsBinary():
		return fmt.Errorf("cannot write %s as %s: %w", in.Type, out.Type, types.ErrSyntax)
	case from.IsFloat() && to.IsNumeric():
		f.text = strconv.AppendFloat(f.text[:0], in.Floats[row], 'f', -1, floatSize(from))
	case target.AnyScale && in.Type.IsWide():
		// These zeros are ours, and would be stored.
		f.text = bytes.TrimSuffix(bytes.TrimRight(in.Value(row).Append(f.text[:0]), "0"), []byte("."))
	default:
		f.text = in.Value(row).Append(f.text[:0])
	}
	return AppendExact(out, f.text)
}

// AppendExact is Vector.AppendText that also refuses a number which a float would round.
func AppendExact(v *types.Vector, text []byte) error {
	if err := v.AppendText(text); err != nil || !v.Type.Kind.IsFloat() {
		return err
	}
	var buffer [32]byte
	held := strconv.AppendFloat(buffer[:0], v.Floats[v.Len()-1], 'f', -1, floatSize(v.Type.Kind))
	if bytes.Equal(held, text) {
		return nil
	}
	a, _ := new(big.Rat).SetString(string(held))
	if b, ok := new(big.Rat).SetString(string(text)); !ok || a.Cmp(b) != 0 {
		return fmt.Errorf("cannot read %q as %s: %w", types.Excerpt(string(text)), v.Type, types.ErrInexact)
	}
	return nil
}

func floatSize(k types.Kind) int {
	if k == types.Real {
		return 32
	}
	return 64
}

// Checked passes each value that is not NULL to check, which may refuse it.
func Checked(rows connector.Rows, check func(column int, v *types.Vector, row int) error) connector.Rows {
	return &checked{Rows: rows, check: check}
}

type checked struct {
	connector.Rows
	check func(column int, v *types.Vector, row int) error
	read  int64
}

func (c *checked) Read(b *types.Batch) error {
	if err := c.Rows.Read(b); err != nil {
		return err
	}
	for row := range b.Rows {
		c.read++
		for i := range b.Vectors {
			if b.Vectors[i].Nulls[row] {
				continue
			}
			if err := c.check(i, &b.Vectors[i], row); err != nil {
				return &connector.ValueError{Row: c.read, Column: c.Columns()[i].Name, Err: err}
			}
		}
	}
	return nil
}
