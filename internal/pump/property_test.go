package pump

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A sample is a T-SQL type, with values that every store must hold, and values that one may refuse.
type sample struct {
	declared     string
	usual, edges []string
}

var samples = []sample{
	{"bit", []string{"0", "1"}, nil},
	{"tinyint", []string{"0", "255"}, nil},
	{"smallint", []string{"-32768", "32767"}, nil},
	{"int", []string{"-2147483648", "2147483647"}, nil},
	{"bigint", []string{"-9223372036854775808", "9223372036854775807", "9007199254740993"}, nil},
	{"decimal(12,2)", []string{"-9999999999.99", "0.01", "0", "1.10"}, nil},
	{"decimal(38,0)", []string{"9223372036854775807"}, []string{strings.Repeat("9", 38)}},
	{"decimal(38,37)", []string{"-1.5"}, []string{"0." + strings.Repeat("0", 36) + "1", "9." + strings.Repeat("9", 37)}},
	{"money", []string{"1234567.8901"}, []string{"-922337203685477.5808"}},
	{"smallmoney", []string{"-214748.3648"}, nil},
	{"real", []string{"0.1", "16777216", "1.2345678", "3.4028235e38", "1e-45"}, nil},
	{"float", []string{"0.1", "0.30000000000000004", "-1.7976931348623157e308", "5e-324", "123456789012345680"}, nil},
	{"nvarchar(max)", []string{
		"", " ", "NULL", `\N`, `\.`, "a\tb", "a\r\nb\n", `"q",'s';`, `back\`, "007", "1e5", "=1+1", "東京 😀 é", "trail  ", "\uFEFFbom", strings.Repeat("long ", 20_000),
	}, []string{"nul\x00"}},
	{"varchar(5)", []string{"", "é😀é😀é", "x", "X"}, nil},
	{"nchar(3)", []string{"a  ", "abc"}, nil},
	{"varbinary(max)", []string{"", "\x00\xff\\\t\n", "0x41"}, nil},
	{"binary(2)", []string{"\x00\x00", "a "}, nil},
	{"uniqueidentifier", []string{"01020304-0506-0708-090a-0b0c0d0e0f10", "00000000-0000-0000-0000-000000000000"}, nil},
	{"date", []string{"0001-01-01", "1582-10-10", "9999-12-31"}, nil},
	{"time(6)", []string{"00:00:00", "23:59:59.999999"}, nil},
	{"time(7)", []string{"12:00:00.5"}, []string{"23:59:59.9999999"}},
	{"smalldatetime", []string{"1900-01-01 00:00", "2079-06-06 23:59"}, nil},
	{"datetime", []string{"1753-01-01 00:00:00", "9999-12-31 23:59:59.997"}, nil},
	{"datetime2(6)", []string{"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "2027-03-28 02:30:00", "1969-12-31 23:59:59.999999"}, nil},
	{"datetime2(7)", []string{"2027-01-01 10:00:00.25"}, []string{"2027-01-01 10:00:00.1234567", "9999-12-31 23:59:59.9999999"}},
	{"datetimeoffset(6)", []string{"1500-03-01 00:00:00+02:00", "2027-06-01 12:00:00.000001-09:30"}, nil},
}

// sampleRows has a column for each sample, and deals its values and some NULLs in a seeded order.
func sampleRows(t *testing.T, random *rand.Rand, chosen []sample) ([]types.Column, [][]types.Value) {
	const count = 20
	columns, rows := []types.Column{{Name: "id", Type: types.Of(types.Int)}}, make([][]types.Value, count)
	for i := range rows {
		rows[i] = []types.Value{types.NewInt(types.Int, int64(i))}
	}
	for c, s := range chosen {
		typ, err := types.Parse(s.declared)
		values := types.Vector{Type: typ}
		for _, text := range s.usual {
			err = errors.Join(err, values.AppendText([]byte(text)))
		}
		if err != nil {
			t.Fatal(err)
		}
		for values.Len() < count {
			values.AppendNull()
		}
		columns = append(columns, types.Column{Name: fmt.Sprintf("%d %s", c, s.declared), Type: typ, Nullable: true})
		for row, i := range random.Perm(count) {
			rows[row] = append(rows[row], values.Value(i))
		}
	}
	return columns, rows
}

// A tour takes rows from memory into one store, from there into another, and back into the first.
type tour struct {
	*rig
	columns []types.Column
	rows    [][]types.Value
	made    int
}

var stores = []string{"postgres", "mysql", "sqlite", "csv", "parquet"}

func (t *tour) newEnd(store string) string {
	if t.made++; databases[store] == nil {
		return t.path(fmt.Sprintf("t%d.%s", t.made, store))
	}
	return fmt.Sprintf("%s:t%d", store, t.made)
}

// The tour is also a source, whose one table holds its rows.
type tourSource struct {
	connector.WithoutSQL
	*tour
}

func (tourSource) Ping(context.Context) (string, error)                      { return "", nil }
func (tourSource) Tables(context.Context, string) ([]connector.Entry, error) { return nil, nil }
func (tourSource) Close() error                                              { return nil }

func (s tourSource) Table(_ context.Context, name connector.Name) (*connector.Table, error) {
	table := &connector.Table{Name: name}
	for _, c := range s.columns {
		table.Columns = append(table.Columns, connector.Column{Column: c})
	}
	return table, nil
}

func (s tourSource) Scan(context.Context, *connector.Table, []types.Column) (connector.Rows, error) {
	return connector.RowsOf(s.columns, s.rows...), nil
}

// move copies to a new table or file. CSV has no types, so its reader is told them.
func (t *tour) move(from, store string) (string, error) {
	s := spec{From: from, To: t.newEnd(store)}
	if strings.HasSuffix(from, ".csv") {
		s.FromOptions.Types = map[string]string{}
		for _, c := range t.columns {
			s.FromOptions.Types[c.Name] = c.Type.String()
		}
	}
	_, err := Run(t.t.Context(), t.Host, s)
	return s.To, err
}

// check reads an end back as the types that set out, and compares each value. Offsets count only as instants.
func (t *tour) check(route, end string) {
	path, err := end, error(nil)
	if !copyspec.ParseEnd(end).IsFile() {
		path, err = t.move(end, "csv")
	}
	var file *format.File
	if err == nil {
		file, err = format.Open(t.t.Context(), path, format.Options{})
	}
	if err != nil {
		t.t.Fatalf("%s: %v", route, err)
	}
	got, err := connector.Collect(file.ReadAndClose(t.t.Context(), format.Request{Columns: t.columns}))
	if err != nil || len(got) != len(t.rows) {
		t.t.Errorf("%s: %d rows, %v", route, len(got), err)
		return
	}
	for _, row := range got {
		for c, want := range t.rows[row[0].Int()] {
			if sameInstant := want.Kind() == types.DateTimeOffset && !row[c].IsNull() && row[c].Ticks() == want.Ticks(); row[c] != want && !sameInstant {
				t.t.Errorf("%s, column %s: got %.50q, want %.50q", route, t.columns[c].Name, row[c], want)
			}
		}
	}
}

// goRound goes from each store to so many of the others.
func (t *tour) goRound(random *rand.Rand, others int, mayRefuse bool) {
	refused := func(route string, err error) bool {
		isUnfit := errors.Is(err, types.ErrRange) || errors.Is(err, types.ErrInexact) || isAboutData(err)
		if err != nil && (!mayRefuse || !isUnfit || !strings.Contains(err.Error(), "column") && !strings.Contains(err.Error(), "line")) {
			t.t.Errorf("%s: %v", route, err)
		}
		return err != nil
	}
	for _, first := range stores {
		start, err := t.move("memory://#t", first)
		if refused(first, err) {
			continue
		}
		seconds := slices.DeleteFunc(slices.Clone(stores), func(s string) bool { return s == first })
		for _, i := range random.Perm(len(seconds))[:others] {
			second := seconds[i]
			route := first + " to " + second
			there, err := t.move(start, second)
			if refused(route, err) {
				continue
			}
			if back, err := t.move(there, first); !refused(route+" and back", err) {
				t.check(route+" and back", back)
			}
		}
	}
}

func TestEveryTypeGoesRoundEachPairExactlyOrIsRefused(t *testing.T) {
	t.Parallel()
	tour, random := &tour{rig: newRig(t)}, rand.New(rand.NewPCG(6, 1))
	tour.Drivers = append(slices.Clone(drivers), connector.Driver{
		Schemes: []string{"memory"}, Open: func(connector.Config) (connector.Source, error) { return tourSource{tour: tour}, nil },
	})
	for kind := range databases {
		tour.link(kind, kind)
	}
	tour.columns, tour.rows = sampleRows(t, random, samples)
	tour.goRound(random, len(stores)-1, false)
	for _, s := range samples {
		for _, edge := range s.edges {
			tour.columns, tour.rows = sampleRows(t, random, []sample{{declared: s.declared, usual: []string{edge}}})
			tour.goRound(random, len(stores)-1, true)
		}
	}
}
