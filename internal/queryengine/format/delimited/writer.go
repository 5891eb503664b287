package delimited

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Writer writes rows, with quotes around just the fields that would be misread without them.
type Writer struct {
	Dialect
	Printer       cell.Printer
	Null, Newline string
	Out           io.Writer

	text, field []byte
}

var errNeedsQuotes = errors.New("the value cannot be written without quotes, and the option quote is none")

// Write writes a batch.
func (w *Writer) Write(b *types.Batch) error {
	var special [256]bool
	special['\r'], special['\n'], special[w.Delimiter[0]], special[w.Quote] = true, true, true, w.Quote != 0
	for _, c := range []byte(usual) {
		// A lone column has no delimiter to show that another is none.
		special[c] = special[c] || len(b.Vectors) == 1 && w.Quote != 0
	}
	// Most delimiters cannot occur in a number or a date, which then need no look.
	figuresFit := w.Null == "" && w.Printer == cell.Printer{} && len(b.Vectors) > 1 && w.Quote == '"' && strings.Contains(usual, w.Delimiter[:1])
	text := w.text[:0]
	for row := range b.Rows {
		for column := range b.Vectors {
			if column > 0 {
				text = append(text, w.Delimiter...)
			}
			v := &b.Vectors[column]
			if v.Nulls[row] {
				text = append(text, w.Null...)
				continue
			}
			start := len(text)
			if text = w.Printer.Append(text, v, row); figuresFit && !v.Type.Kind.IsText() || !w.needsQuotes(text[start:], &special) {
				continue
			}
			if w.Quote == 0 {
				return &cell.Refusal{Row: row, Column: column, Err: errNeedsQuotes}
			}
			w.field = append(w.field[:0], text[start:]...)
			text = w.appendQuoted(text[:start], w.field)
		}
		text = append(text, w.Newline...)
	}
	w.text = text
	_, err := w.Out.Write(text)
	return err
}

func (w *Writer) needsQuotes(field []byte, special *[256]bool) bool {
	for _, c := range field {
		if special[c] {
			return true
		}
	}
	if string(field) == w.Null {
		return true
	}
	// PostgreSQL ends its input at a bare \. and spaces or a byte-order mark at the edge are often dropped.
	return w.Quote != 0 && (len(field) == 0 || field[0] <= ' ' || field[0] >= 0xC2 && startsUnseen(field) ||
		field[len(field)-1] == ' ' || string(field) == `\.`)
}

func startsUnseen(field []byte) bool {
	return bytes.HasPrefix(field, []byte("\ufeff")) || len(bytes.TrimSpace(field)) == 0
}

func (w *Writer) appendQuoted(dst, field []byte) []byte {
	dst = append(dst, w.Quote)
	for {
		end := bytes.IndexByte(field, w.Quote)
		if end < 0 {
			return append(append(dst, field...), w.Quote)
		}
		dst, field = append(append(dst, field[:end+1]...), w.Quote), field[end+1:]
	}
}

// Finish has nothing left to write.
func (w *Writer) Finish() error { return nil }
