package format

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
)

// Units below a header and totals at a table's foot would spoil its types and double its sums.
// Either may be data all the same, so they are bad rows until an option says which they are.
var (
	errUnits  = errors.New("the row looks like units below the header: set the option units to skip, or to keep if it is data")
	errFooter = errors.New("the row looks like totals or a note at the table's foot: set the option footer to skip, or to keep if it is data")
)

// The values of the options empty_rows, units and footer.
const (
	skip = "skip"
	keep = "keep"
)

// isUnits reports whether the first of these rows has only words, and those only above columns of numbers or dates.
func isUnits(rows []cell.Record) bool {
	if len(rows) < 3 || len(rows[1].Cells) < 2 {
		return false
	}
	for i, c := range rows[0].Cells {
		if c.Blank() {
			continue
		}
		var below []cell.Cell
		for _, r := range rows[1:] {
			if i < len(r.Cells) && !r.Cells[i].Blank() {
				below = append(below, r.Cells[i])
			}
		}
		if isValue(c) || len(below) < 2 || slices.ContainsFunc(below, cell.IsLabel) {
			return false
		}
	}
	return len(filled(rows[0])) > 0
}

var totalWords = []string{
	"total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "total général", "total general", "total geral",
	"totale", "totaal", "totalt", "summa", "suma", "razem", "итого", "всего", "合計", "総計", "合计", "总计", "합계",
}

// isTotals reports whether a row sums the cells above it, or is a word such as Total followed by figures.
func isTotals(r *cell.Record) bool {
	const longestWord = 20
	first := slices.IndexFunc(r.Cells, func(c cell.Cell) bool { return len(c.Text) > 0 })
	if r.Sums || first < 0 {
		return r.Sums
	}
	word := bytes.TrimSuffix(bytes.TrimSpace(r.Cells[first].Text), []byte(":"))
	if len(word) < len("sum") || len(word) > longestWord || word[0] < 'A' ||
		!slices.ContainsFunc(totalWords, func(w string) bool { return len(w) == len(word) && strings.EqualFold(w, string(word)) }) {
		return false
	}
	figures := filled(*r)[1:]
	return len(figures) > 0 && !slices.ContainsFunc(figures, func(c cell.Cell) bool { return !bytes.ContainsAny(c.Text, "0123456789") })
}

// isNote reports whether a row is one text, in a table of several columns.
func (f *File) isNote(r *cell.Record) bool {
	cells := filled(*r)
	return len(f.places) > 2 && len(cells) == 1 && cell.IsLabel(cells[0])
}

// inFooter reports whether a row that is not empty lies in the table's foot. Only one that may begin it costs a look ahead.
func (f *File) inFooter(p *pass, r *cell.Record) (bool, error) {
	if p.foot == 0 && f.mayBeginFooter(p, r) {
		f.footMutex.Lock()
		defer f.footMutex.Unlock()
		if f.foot == 0 {
			var err error
			if f.foot, err = f.findFooter(p.ctx); err != nil {
				return false, err
			}
		}
		p.foot = f.foot
	}
	return p.foot > 0 && r.Line >= p.foot, nil
}

func (f *File) mayBeginFooter(p *pass, r *cell.Record) bool {
	return p.rows > 0 && (isTotals(r) || p.afterGap && f.isNote(r))
}

// findFooter returns the line from which there are only totals and notes, or -1.
func (f *File) findFooter(ctx context.Context) (int64, error) {
	p, err := f.start(ctx, nil)
	if err != nil {
		return 0, err
	}
	foot := int64(-1)
	for r := new(cell.Record); ; {
		switch empty, err := f.advance(p, r); {
		case errors.Is(err, io.EOF):
			return foot, nil
		case err != nil:
			return 0, err
		case empty:
		case foot < 0 && f.mayBeginFooter(p, r):
			foot = r.Line
		case foot > 0 && !isTotals(r) && !f.isNote(r):
			foot = -1
		}
	}
}
