package delimited

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
)

// usual are the delimiters that Sniff tries. Commas come last, as they also stand in names and numbers.
const usual = "\t;|,"

var sepLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n"])"?[\r\n]`)

// Sniff completes a dialect from the start of a file. Where no delimiter splits its rows, fallback does.
// It also reports whether the first line is Excel's sep= line, which is no part of the table.
func Sniff(head []byte, d Dialect, fallback string) (_ Dialect, hasSepLine bool) {
	if match := sepLine.FindSubmatch(head); match != nil {
		d.Delimiter, hasSepLine = cmp.Or(d.Delimiter, string(match[1])), true
	}
	candidates := []string{d.Delimiter}
	if d.Delimiter == "" {
		d.Delimiter, candidates = fallback, nil
		for _, c := range usual {
			candidates = append(candidates, string(c))
		}
	}
	var best fit
	for _, delimiter := range candidates {
		trial := Dialect{Delimiter: delimiter, Quote: d.Quote}
		f := measure(head, trial)
		if trial.Spaced = f.spaced && len(candidates) > 1; trial.Spaced {
			f = measure(head, trial)
		}
		if f.fields > 1 && cmp.Or(f.rows-best.rows, f.fields-best.fields) > 0 {
			best, d = f, trial
		}
	}
	return d, hasSepLine
}

// fit says how well a dialect suits some text: how many rows have its usual number of fields.
type fit struct {
	rows, fields int
	// spaced says that a space follows every delimiter, in the first row that has one and in most others.
	spaced bool
}

func measure(head []byte, d Dialect) (f fit) {
	var counts []int
	var r cell.Record
	splitRows, spacedRows, firstSpaced := 0, 0, false
	for s := NewScanner(bytes.NewReader(head), d, 1); len(counts) < 100 && s.Scan(&r) == nil; {
		if r.Fault != nil || r.Empty() {
			continue
		}
		if counts = append(counts, len(r.Cells)); len(r.Cells) > 1 {
			if splitRows++; !slices.ContainsFunc(r.Cells[1:], unspaced) {
				spacedRows, firstSpaced = spacedRows+1, firstSpaced || splitRows == 1
			}
		}
	}
	if len(counts) == 0 {
		return f
	}
	f.fields = cell.UsualWidth(counts)
	for _, n := range counts {
		if n == f.fields {
			f.rows++
		}
	}
	f.spaced = spacedRows*2 >= splitRows && firstSpaced && d.Delimiter != " "
	return f
}

func unspaced(c cell.Cell) bool { return c.Kind == cell.Quoted || len(c.Text) > 0 && c.Text[0] != ' ' }
