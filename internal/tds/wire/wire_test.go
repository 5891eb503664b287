package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// call is an RPC message of version 7.4 for sp_executesql, with one parameter.
func call(typeAndValue []byte) []byte {
	return append([]byte{4, 0, 0, 0, 0xFF, 0xFF, 10, 0, 0, 0, 0, 0}, typeAndValue...)
}

func packets(kind Kind, data []byte) []byte {
	var sent bytes.Buffer
	w := NewWriter(&sent)
	w.kind, w.packetSize = kind, minPacketSize
	w.Append(data...)
	_ = w.End() // a buffer takes all
	return sent.Bytes()
}

// encode writes a type and a value as a result has them, which is also how a parameter does.
func encode(t types.Type, value types.Value) []byte {
	f, v := formatOf("", t, Version74), types.Vector{Type: t}
	v.Append(value)
	return f.appendValue(f.appendType(nil), &v, 0)
}

func samples(t testing.TB) (all []Param) {
	for _, sample := range [][2]string{
		{"bit", "1"}, {"tinyint", "255"}, {"smallint", "-32768"}, {"int", "-1"}, {"bigint", "-9223372036854775808"}, {"real", "0.5"}, {"float", "1e-300"},
		{"decimal(38,2)", "-999999999999999999999999999999999999.99"}, {"money", "-922337203685477.5808"}, {"smallmoney", "-214748.3648"},
		{"date", "9999-12-31"}, {"time(2)", "23:59:59.99"}, {"smalldatetime", "2079-06-06 23:59:00"}, {"datetime", "1753-01-01 00:00:00.003"},
		{"datetime", "9999-12-31 23:59:59.997"}, {"datetime2", "0001-01-01 00:00:00.0000001"}, {"datetimeoffset(3)", "2027-01-01 00:00:00.123+14:00"},
		{"uniqueidentifier", "01234567-89ab-cdef-0123-456789abcdef"}, {"nvarchar(3)", "😀é😀"}, {"nvarchar(max)", ""}, {"nvarchar(max)", strings.Repeat("é", 600)},
	} {
		typ, err := types.Parse(sample[0])
		v := types.Vector{Type: typ}
		if err := errors.Join(err, v.AppendText([]byte(sample[1]))); err != nil {
			t.Fatal(err)
		}
		all = append(all, Param{Type: typ, Value: v.Value(0)}, Param{Type: typ})
	}
	return all
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	for _, p := range samples(t) {
		m, err := ReadMessage(bytes.NewReader(packets(KindRPC, call(encode(p.Type, p.Value)))), MaxLoginSize)
		if err != nil {
			t.Fatal(err)
		}
		if calls, err := ParseCalls(m.Data, Version74); err != nil || calls[0].Params[0].Value != p.Value {
			t.Errorf("the %s %v came back as %v, %v", p.Type, p.Value, calls, err)
		}
	}
}

func TestAValueOutOfRangeIsRefusedAndABrokenOneEndsTheConnection(t *testing.T) {
	for what, data := range map[string][]byte{
		"a date past 9999":    {typeDate, 3, 0xFF, 0xFF, 0xFF},
		"a time past a day":   {typeTime, 0, 3, 0xFF, 0xFF, 0xFF},
		"too many digits":     {typeDecimal, 5, 2, 0, 5, 1, 100, 0, 0, 0},
		"infinity":            {typeFloat, 4, 4, 0, 0, 0x80, 0x7F},
		"a day that wraps up": {typeDateTime, 8, 8, 0xFF, 0xFF, 0xFF, 0x7F, 0, 0, 0, 0},
	} {
		if _, err := ParseCalls(call(data), Version74); types.ErrorNumber(err) != 8023 {
			t.Errorf("%s gave %v", what, err)
		}
	}
	for what, data := range map[string][]byte{
		"an int of three bytes": {typeInt, 4, 3, 1, 2, 3},
		"half a character":      slices.Concat([]byte{typeNVarChar, 8, 0}, collation, []byte{1, 0, 'a'}),
		"a chunk of 4 GB":       {typeVarBinary, 0xFF, 0xFF, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF},
	} {
		if _, err := ParseCalls(call(data), Version74); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s gave %v", what, err)
		}
	}
}

func TestAValueLongerThanItsTypeIsAnErrorRatherThanABrokenStream(t *testing.T) {
	columns := []types.Column{{Name: "code", Type: types.Sized(types.VarChar, 1)}}
	w, batch := NewWriter(io.Discard), types.NewBatch(columns)
	batch.AppendRow(types.NewText("abc"))
	err := w.Columns(columns)
	before := len(w.out)
	if err = errors.Join(err, w.Rows(batch)); types.ErrorNumber(err) != 8152 || len(w.out) != before {
		t.Error(err, w.out[before:])
	}
}

func FuzzReadMessage(f *testing.F) {
	for _, p := range samples(f) {
		f.Add(packets(KindRPC, call(encode(p.Type, p.Value))))
	}
	f.Add(packets(KindLogin, make([]byte, 94)))
	f.Add(packets(KindPrelogin, []byte{1, 0, 6, 0, 1, 0xFF, 1}))
	f.Add(packets(KindTransaction, []byte{4, 0, 0, 0, 7, 0, 0, 1, 2, 2, 'a', 0}))
	f.Fuzz(func(t *testing.T, stream []byte) {
		m, err := ReadMessage(bytes.NewReader(stream), MaxLoginSize)
		if err != nil {
			m.Data = stream
		}
		check := func(_ any, err error) {
			if err != nil && !errors.Is(err, ErrMalformed) && types.ErrorNumber(err) == 0 {
				t.Fatal("an error of no known kind:", err)
			}
		}
		check(ParsePrelogin(m.Data))
		check(ParseLogin(m.Data))
		for _, v := range []Version{Version71, Version74} {
			check(ParseBatch(m.Data, v))
			check(ParseTransaction(m.Data, v))
			calls, err := ParseCalls(m.Data, v)
			if check(calls, err); err != nil {
				continue
			}
			for _, p := range calls[0].Params {
				again, err := ParseCalls(call(encode(p.Type, p.Value)), Version74)
				if err != nil || again[0].Params[0].Value.String() != p.Value.String() {
					t.Fatalf("the %s %v came back as %v, %v", p.Type, p.Value, again, err)
				}
			}
		}
	})
}
