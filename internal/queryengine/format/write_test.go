package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

var edges = map[string][]string{
	"bit": {"0", "1"}, "tinyint": {"0", "255"}, "smallint": {"-32768"}, "int": {"-2147483648", "2147483647"},
	"bigint":         {"-9223372036854775808", "9007199254740993", "1000000000000000000"},
	"decimal(38,10)": {"-9999999999999999999999999999.9999999999", "0.0000000001", "1.250"},
	"decimal(9,3)":   {"-0.001", "1.250"}, "money": {"-922337203685477.5808", "1234567.8901"},
	"real": {"0.1", "3.4e38"}, "float": {"0.30000000000000004", "-1.7976931348623157e308", "5e-324"},
	"date": {"0001-01-01", "1900-02-28", "1900-03-01", "9999-12-31"}, "time(7)": {"00:00:00", "23:59:59.9999999", "12:00:00.5"},
	"datetime": {"1753-01-01 00:00:00.003", "9999-12-31 23:59:59.997"}, "smalldatetime": {"2079-06-06 23:59"},
	"datetime2(6)": {"0001-01-01", "1969-12-31 23:59:59.999999"}, "datetime2(7)": {"2027-03-04 05:06:07.1234567"},
	"datetimeoffset(3)": {"1500-03-01 00:00Z"}, "uniqueidentifier": {"01020304-0506-0708-090a-0b0c0d0e0f10"},
	"varbinary(9)":  {"", "\x00\xff"},
	"nvarchar(max)": {"", " ", " a ", "NULL", `\N`, `\.`, "007", "=1+1", "a,b;c\t|", "\"", "a\r\nb\rc\n", "\ufeff東京😀", "_x0041_", "<&>"},
}

func TestEveryTypeSurvivesEveryFormat(t *testing.T) {
	columns, values := declare(t, "id int"), [][]types.Value{nil}
	for declaration, texts := range edges {
		column := declare(t, fmt.Sprint("c", len(columns), " ", declaration))[0]
		v := types.Vector{Type: column.Type}
		list := []types.Value{{}}
		for i, text := range texts {
			must(t, v.AppendText([]byte(text)))
			list = append(list, v.Value(i))
		}
		columns, values = append(columns, column), append(values, list)
	}
	rows := make([][]types.Value, 16)
	for r := range rows {
		rows[r] = []types.Value{types.NewInt(types.Int, int64(r))}
		for _, list := range values[1:] {
			rows[r] = append(rows[r], list[r%len(list)])
		}
	}
	for _, file := range []string{"a.csv", "a.tsv.gz", "a.jsonl", "a.xlsx", "a.parquet", "a.parquet.gz",
		`a.csv?delimiter=;&decimal=,&date_format=dd.MM.yyyy&null=\N&newline=crlf&encoding=utf-16`} {
		name, query, _ := strings.Cut(file, "?")
		path, o := filepath.Join(t.TempDir(), name), options(t, query)
		_, err := Write(t.Context(), path, connector.RowsOf(columns, rows...), o, Create)
		must(t, err)
		request := Request{Columns: columns}
		if strings.Contains(name, "parquet") {
			request.Columns = nil // the types come back too
		}
		_, got, err := read(t, path, o, request)
		must(t, err)
		for r := range rows {
			if !slices.Equal(got[r], rows[r]) {
				t.Errorf("%s:\n got %q\nwant %q", file, got[r], rows[r])
			}
		}
	}
}

func TestARowOfNullsSurvivesOrIsRefused(t *testing.T) {
	columns := declare(t, "a int; b int")
	rows := [][]types.Value{{types.NewInt(types.Int, 1), {}}, {{}, {}}}
	for file, refused := range map[string]bool{
		"a.csv": true, "a.xlsx": true, "a.txt?widths=3,3": true, "a.jsonl": false, "a.parquet": false,
		`a.csv?null=\N`: false, "a.csv?empty_rows=keep": false, "a.xlsx?empty_rows=keep": false,
	} {
		name, query, _ := strings.Cut(file, "?")
		path, o := filepath.Join(t.TempDir(), name), options(t, query)
		if _, err := Write(t.Context(), path, connector.RowsOf(columns, rows...), o, Create); refused {
			want(t, fmt.Sprint("error: ", err), `error: row 2, column "a": the row is empty`)
		} else {
			want(t, show(t, path, o, Request{Columns: columns}), "a int|b int / 1|NULL / NULL|NULL")
		}
	}
}

func TestAnyTextSurvivesCSV(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a1,;\t|\" \r\n\\.\u00a0")), 0, 5, -1)
	rapid.Check(t, func(r *rapid.T) {
		columns := declare(t, "a nvarchar(max); b nvarchar(max); c nvarchar(max)")[:rapid.IntRange(1, 3).Draw(r, "columns")]
		rows := make([][]types.Value, rapid.IntRange(1, 4).Draw(r, "rows"))
		for i := range rows {
			for c := range columns {
				rows[i] = append(rows[i], types.Value{})
				if c == 1 || rapid.Bool().Draw(r, "filled") {
					rows[i][c] = types.NewText(text.Draw(r, "text"))
				}
			}
		}
		var csv strings.Builder
		_, err := Encode(t.Context(), &csv, "a.csv", connector.RowsOf(columns, rows...), Options{})
		must(t, err)
		_, got, err := read(t, save(t, "a.csv", csv.String()), Options{}, Request{Columns: columns})
		if err != nil || !slices.EqualFunc(got, rows, slices.Equal) {
			r.Fatalf("%q gave %q, %v", csv.String(), got, err)
		}
	})
}

func TestAppendFollowsTheFile(t *testing.T) {
	for _, c := range []struct{ name, options, before, after string }{
		{"a.csv", "", "\ufeffname;note;n\r\nx;;2,5", "\ufeffname;note;n\r\nx;;2,5\r\nZoë;;1,50\r\n"},
		{"a.csv", "", "", "n,name\n1.50,Zoë\n"},
		{"a.csv", "encoding=latin1", "n,name\n1,\xe9\n", "n,name\n1,\xe9\n1.50,Zo\xeb\n"},
		{"a.jsonl", "", "{\"a\":1}", "{\"a\":1}\n{\"n\":1.50,\"name\":\"Zoë\"}\n"},
		{"a.txt", "widths=5,4", "n    name\n", "n    name\n 1.50Zoë \n"},
	} {
		path := save(t, c.name, c.before)
		_, err := Write(t.Context(), path, rowsOf(t, "n decimal(9,2); name nvarchar(9)", "n,name\n1.5,Zoë"), options(t, c.options), Append)
		must(t, err)
		want(t, contentAt(t, path), c.after)
	}
}

func TestAFailedWriteLeavesTheFileAsItWas(t *testing.T) {
	for _, c := range []struct {
		name, options string
		mode          Mode
		expected      string
	}{
		{"a.csv", "", Create, fs.ErrExist.Error()},
		{"a.csv", "", Append, `column "s" not found`},
		{"a.csv", "encoding=latin1", Replace, `row 2, column "s": "東京\x01" cannot be written in latin1`},
		{"a.txt", "widths=2,19", Replace, `row 2, column "s"`},
		{"a.xlsx", "", Replace, "control character"},
		{"a.parquet", "", Replace, "cast the column to datetime2(6)"},
		{"a.parquet", "", Append, "cannot be appended"},
	} {
		path := save(t, c.name, "old\n")
		declared := "s nvarchar(9); d datetime2(0)"
		if c.name == "a.parquet" {
			declared = "d datetime2"
		}
		_, err := Write(t.Context(), path, rowsOf(t, declared, "s,d\na,0001-01-01\n東京\x01,\n"), options(t, c.options), c.mode)
		want(t, fmt.Sprint("error: ", err), "error: "+c.expected)
		if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 || contentAt(t, path) != "old\n" {
			t.Errorf("%s left %v", c.name, left)
		}
	}
}

// meddler changes a file while it is being read from.
type meddler struct {
	connector.Rows
	path string
}

func (m meddler) Read(*types.Batch) error {
	return cmp.Or(os.WriteFile(m.path, []byte("a\n1\n2\n"), 0o600), io.EOF)
}

func TestAppendDoesNotUndoAnotherWriter(t *testing.T) {
	path := save(t, "a.csv", "a\n1\n")
	_, err := Write(t.Context(), path, meddler{rowsOf(t, "a int", "a\n"), path}, Options{}, Append)
	want(t, fmt.Sprint("error: ", err), "error: changed the file meanwhile")
	want(t, contentAt(t, path), "a\n1\n2\n")
}

func BenchmarkOrders(b *testing.B) {
	const count, declared = 200_000, "id bigint; customer int; day date; amount decimal(12,2); status nvarchar(10); note nvarchar(32); at datetime2(6)"
	var csv strings.Builder
	csv.WriteString("id,customer,day,amount,status,note,at\n")
	for i := range count {
		fmt.Fprintf(&csv, "%d,%d,2027-01-%02d,%d.%02d,shipped,%032x,2027-01-02 03:04:05.%06d\n", i, i%99991, i%28+1, i%9973, i%100, uint64(i)*0x9E3779B97F4A7C15, i)
	}
	path := save(b, "orders.csv", csv.String())
	measure := func(name string, work func(*File) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f, err := Open(b.Context(), path, Options{})
				must(b, err)
				must(b, errors.Join(work(f), f.Close()))
			}
			b.ReportMetric(float64(b.N*count*7)/b.Elapsed().Seconds(), "values/s")
		})
	}
	drain := func(use func(connector.Rows) error) func(*File) error {
		return func(f *File) error {
			rows, err := f.Read(b.Context(), Request{Columns: declare(b, declared)})
			must(b, err)
			return use(rows)
		}
	}
	measure("infer", func(f *File) error { _, _, err := f.Describe(b.Context()); return err })
	measure("read", drain(func(rows connector.Rows) error {
		return connector.EachBatch(rows, func(*types.Batch) error { return nil })
	}))
	for _, name := range []string{"a.csv", "a.jsonl", "a.parquet"} {
		measure("read and write "+name, drain(func(rows connector.Rows) error {
			_, err := Encode(b.Context(), io.Discard, name, rows, Options{})
			return err
		}))
	}
}
