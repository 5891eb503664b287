package types

import (
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"
)

// exactTexts holds a type, a source's text, the value as shown and, if it is not that in quotes, its JSON.
var exactTexts = [][4]string{
	{"bit", "t", "1", "1"},
	{"smallint", "-1", "-1", "-1"},
	{"bigint", "-9223372036854775808", "-9223372036854775808", "-9223372036854775808"},
	{"money", "1234567.8901", "1234567.8901"},
	{"decimal(5,2)", "-.5", "-0.50"},
	{"decimal(5,2)", "1.2300", "1.23"},
	{"decimal(38,0)", "-" + strings.Repeat("9", 38), "-" + strings.Repeat("9", 38)},
	{"real", "0.1", "0.1", "0.1"},
	{"float", "1e+21", "1E+21", "1E+21"},
	{"nvarchar(9)", `東"京`, `東"京`, `"東\"京"`},
	{"varbinary(9)", "\x00\xff", "0x00FF"},
	{"varbinary(9)", "", "0x"},
	{"uniqueidentifier", "01020304-0506-0708-090a-0b0c0d0e0f10", "01020304-0506-0708-090A-0B0C0D0E0F10"},
	{"date", "0001-01-01", "0001-01-01"},
	{"time(3)", "23:59:59.5", "23:59:59.500"},
	{"datetime", "1753-01-01 00:00:00.003", "1753-01-01 00:00:00.003", `"1753-01-01T00:00:00.003"`},
	{"datetime2", "9999-12-31T23:59:59.9999999", "9999-12-31 23:59:59.9999999", `"9999-12-31T23:59:59.9999999"`},
	{"datetimeoffset(0)", "1500-03-01 00:00:00+02", "1500-03-01 00:00:00 +02:00", `"1500-03-01T00:00:00+02:00"`},
	{"datetimeoffset(0)", "1880-01-01 00:53:28+00:53:28", "1880-01-01 00:00:00 +00:00", `"1880-01-01T00:00:00+00:00"`},
}

func TestASourcesTextArrivesExactlyAndWithoutAllocating(t *testing.T) {
	for _, c := range exactTexts {
		v, text := Vector{Type: mustParse(t, c[0])}, []byte(c[1])
		allocations := testing.AllocsPerRun(10, func() {
			v.Reset()
			v.AppendNull()
			if err := v.AppendText(text); err != nil {
				t.Fatal(err)
			}
		})
		if c[3] == "" {
			c[3] = `"` + c[2] + `"`
		}
		got := v.Value(1)
		if got.String() != c[2] || string(got.AppendJSON(nil)) != c[3] || !v.Value(0).IsNull() || allocations > 0 {
			t.Errorf("%s %q = %v, in JSON %s, with %v allocations", c[0], c[1], got, got.AppendJSON(nil), allocations)
		}
		b := NewBatch([]Column{{Type: v.Type}})
		if b.AppendRow(got); b.Len() != 1 || !slices.Equal(b.Row(0), []Value{got}) {
			t.Errorf("%v comes out of a batch as %v", got, b.Row(0))
		}
	}
}

func TestWhatATypeCannotHoldIsRefused(t *testing.T) {
	for _, c := range []struct {
		to, text string
		want     error
	}{
		{"decimal(10,2)", "NaN", ErrSyntax},
		{"decimal(10,2)", "", ErrSyntax},
		{"decimal(10,2)", "1.005", ErrInexact},
		{"decimal(4,2)", "100", ErrRange},
		{"decimal(38,0)", strings.Repeat("9", 60), ErrRange},
		{"tinyint", "-1", ErrRange},
		{"int", "2.5", ErrInexact},
		{"bit", "12", ErrSyntax},
		{"float", "NaN", ErrSyntax},
		{"float", "Infinity", ErrRange},
		{"nvarchar(5)", "\xff", ErrSyntax},
		{"date", "0000-00-00", ErrSyntax},
		{"date", "2027-02-29", ErrSyntax},
		{"date", "0044-03-15 BC", ErrSyntax},
		{"date", "2027-01-01 10:00", ErrInexact},
		{"time", "24:00:00", ErrSyntax},
		{"datetime", "1600-01-01", ErrRange},
		{"datetime2", "2027-01-01 00:00:00.00000001", ErrInexact},
		{"datetime2", "2027-01-01 00:00:00+02", ErrSyntax},
	} {
		v := Vector{Type: mustParse(t, c.to)}
		if err := v.AppendText([]byte(c.text)); !errors.Is(err, c.want) || v.Len() > 0 {
			t.Errorf("%q as %s: %v, want %v", c.text, c.to, err, c.want)
		}
	}
}

func TestATimeKeepsItsClockAndItsOffset(t *testing.T) {
	at := time.Date(1500, 3, 1, 0, 0, 0, 100, time.FixedZone("", 7200))
	for to, want := range map[Kind]string{
		DateTime2: "1500-03-01 00:00:00.0000001", DateTimeOffset: "1500-03-01 00:00:00.0000001 +02:00", Time: "00:00:00.0000001",
	} {
		v := Vector{Type: Of(to)}
		if err := v.AppendTime(at); err != nil || v.Value(0).String() != want || v.Value(0) != NewTime(v.Type, at) {
			t.Errorf("as %s: %v, %v", to, v, err)
		}
	}
	if got := NewTime(Of(DateTimeOffset), at).Time(); !got.Equal(at) {
		t.Errorf("%v comes back as %v", at, got)
	}
}

func TestABatchOfLongValuesFillsEarly(t *testing.T) {
	b := NewBatch([]Column{{Type: Of(VarChar)}})
	long := NewText(strings.Repeat("x", 1<<20))
	for !b.Full() {
		b.AppendRow(long)
	}
	if b.Len() != 4 {
		t.Errorf("full at %d rows of 1 MiB", b.Len())
	}
}

func FuzzDecimalsAgreeWithExactFractions(f *testing.F) {
	f.Add("-12345678901234567890123.455", uint8(2))
	f.Add("0000000000000000000000.5", uint8(38))
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		scale := int(n) % (MaxPrecision + 1)
		x, err := ParseDecimal(text, scale)
		if errors.Is(err, ErrSyntax) {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		want, _ := new(big.Rat).SetString(exact.FloatString(scale))
		digits := strings.TrimLeft(strings.Replace(want.FloatString(scale), ".", "", 1), "-0")
		if tooLong := len(digits) > MaxPrecision; tooLong != errors.Is(err, ErrRange) {
			t.Fatalf("%q at scale %d: %v", text, scale, err)
		} else if got := string(x.Append(nil, scale)); !tooLong && (got != want.FloatString(scale) || (err == nil) != (exact.Cmp(want) == 0)) {
			t.Fatalf("%q at scale %d = %s, %v", text, scale, got, err)
		}
	})
}

func FuzzAppendedTextReadsBack(f *testing.F) {
	for _, c := range exactTexts {
		f.Add(c[1])
	}
	f.Fuzz(func(t *testing.T, text string) {
		for k := Char; k <= DateTimeOffset; k++ {
			v := Vector{Type: Of(k)}
			if v.AppendText([]byte(text)) != nil {
				continue
			}
			if err := v.AppendText(v.Value(0).Append(nil)); err != nil || v.Value(0) != v.Value(1) {
				t.Fatalf("%q as %s is %v, which does not read back: %v", text, k, v.Value(0), err)
			}
		}
	})
}

func BenchmarkAppendText(b *testing.B) {
	for to, text := range map[string]string{"int": "1234567", "decimal(12,2)": "12345.67", "datetime2": "2027-03-05 10:20:30.123456"} {
		v, text := Vector{Type: mustParse(b, to)}, []byte(text)
		b.Run(to, func(b *testing.B) {
			for b.Loop() {
				if v.Len() == BatchRows {
					v.Reset()
				}
				if err := v.AppendText(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
