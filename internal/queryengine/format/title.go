package format

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
)

// titleRows returns how many of a file's first rows, none of them empty, stand above its header.
// Taking a header for a title would lose a row unseen, so any doubt leaves the first row the header.
func titleRows(rows []cell.Record) int {
	counts := make([]int, len(rows))
	for i, r := range rows {
		counts[i] = len(filled(r))
	}
	usual := max(cell.UsualWidth(counts), 2)
	if len(rows) < 8 {
		// Too few rows for the usual width to show: the last is the table's.
		usual = max(usual, counts[len(rows)-1])
	}
	at := slices.IndexFunc(counts, func(n int) bool { return n >= usual })
	// A header often leaves out the name of a first column that labels the rows.
	if corner := rows[0].Cells; at <= 0 || counts[0] > 1 && counts[0] == usual-1 && len(corner) == usual && corner[0].Blank() {
		return 0
	}
	header := filled(rows[at])
	var (
		widest   = slices.Max(counts[:at])
		labelled = !slices.ContainsFunc(header, isValue)
		setApart = rows[at].Line > rows[at-1].Line+1
		typed    = slices.ContainsFunc(rows[at+1:], func(r cell.Record) bool { return slices.ContainsFunc(filled(r), isValue) })
	)
	switch {
	case labelled && typed,
		labelled && setApart && widest <= 2,
		widest == 1 && cell.IsLabel(header[0]) && (setApart || len(header) > 2):
		return at
	}
	return 0
}

func filled(r cell.Record) []cell.Cell {
	return slices.DeleteFunc(slices.Clone(r.Cells), cell.Cell.Blank)
}

func isValue(c cell.Cell) bool { return !cell.IsLabel(c) }
