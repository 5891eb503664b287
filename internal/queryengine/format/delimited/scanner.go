// Package delimited reads and writes CSV and its kin. Unlike encoding/csv, it tells
// an empty field from an empty string in quotes, which is how NULL survives.
package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
)

// Dialect says how fields are set apart.
type Dialect struct {
	Delimiter string
	// Quote is 0 if fields are never enclosed.
	Quote byte
	// Spaced says that spaces after a delimiter belong to it.
	Spaced bool
}

// Scanner reads records. A line may end in LF, CRLF or CR.
type Scanner struct {
	Dialect
	source io.Reader
	ended  bool
	// rest is the part of buffer that is still to be read.
	buffer, rest []byte
	unescaped    []byte
	line         int64
	stops        [256]bool
}

var errAfterQuote = errors.New("text follows a field's closing quote: double the quotes inside a field, or set the option quote to none")

// NewScanner starts reading UTF-8 text whose first line has the given number.
func NewScanner(r io.Reader, d Dialect, line int64) *Scanner {
	s := &Scanner{Dialect: d, source: r, buffer: make([]byte, 256<<10), line: line}
	s.stops['\r'], s.stops['\n'], s.stops[d.Delimiter[0]] = true, true, true
	return s
}

// Scan reads the next record.
func (s *Scanner) Scan(r *cell.Record) error {
	for {
		if s.ended && len(s.rest) == 0 {
			return io.EOF
		}
		switch whole := s.parse(r); {
		case len(r.Cells) > cell.MaxColumns:
			return fmt.Errorf("line %d: %w", r.Line, cell.ErrWideRow)
		case whole:
			return nil
		case s.ended:
			return fmt.Errorf("line %d: a quote is never closed; if quotes are plain text here, set the option quote to none", r.Line)
		}
		if err := s.fill(); err != nil {
			return err
		}
	}
}

// fill always fills the buffer, and doubles it for a long record, so that parsing that again stays linear.
func (s *Scanner) fill() error {
	if len(s.rest) >= cell.MaxRowBytes {
		return fmt.Errorf("line %d: %w, or a quote is never closed", s.line, cell.ErrLongRow)
	}
	if len(s.rest) == len(s.buffer) {
		s.buffer = make([]byte, 2*len(s.buffer))
	}
	size := copy(s.buffer, s.rest)
	for size < len(s.buffer) && !s.ended {
		n, err := s.source.Read(s.buffer[size:])
		if size, s.ended = size+n, errors.Is(err, io.EOF); err != nil && !s.ended {
			return err
		}
	}
	s.rest = s.buffer[:size]
	return nil
}

// parse reads one record from the buffer, unless that holds only a part of it.
func (s *Scanner) parse(r *cell.Record) bool {
	r.Line, r.Cells, r.Fault, s.unescaped = s.line, r.Cells[:0], nil, s.unescaped[:0]
	text, lines := s.rest, int64(1)
	for len(r.Cells) <= cell.MaxColumns {
		if s.Spaced {
			text = bytes.TrimLeft(text, " ")
		}
		field := cell.Cell{Kind: cell.Bare}
		if len(text) > 0 && text[0] == s.Quote && s.Quote != 0 {
			if field, text = s.quoted(text[1:]); field.Kind != cell.Quoted {
				return false
			}
			lines += int64(bytes.Count(field.Text, []byte("\n")))
		}
		end := s.fieldEnd(text)
		if field.Kind == cell.Bare {
			field.Text = text[:end]
		} else if end > 0 && len(bytes.TrimSpace(text[:end])) > 0 {
			r.Fault, field.Text = errAfterQuote, fmt.Appendf(nil, "%c%s%[1]c%[3]s", s.Quote, field.Text, text[:end])
		}
		r.Cells, text = append(r.Cells, field), text[end:]
		switch {
		case len(text) < 2 && !s.ended:
			return false
		case len(text) == 0:
		case text[0] == s.Delimiter[0]:
			text = text[len(s.Delimiter):]
			continue
		case text[0] == '\r' && len(text) > 1 && text[1] == '\n':
			text = text[2:]
		default:
			text = text[1:]
		}
		s.rest, s.line = text, s.line+lines
		return true
	}
	return false
}

func (s *Scanner) fieldEnd(text []byte) int {
	for i, c := range text {
		if s.stops[c] && (len(s.Delimiter) == 1 || c != s.Delimiter[0] || bytes.HasPrefix(text[i:], []byte(s.Delimiter))) {
			return i
		}
	}
	return len(text)
}

// quoted reads a field from after its opening quote. It returns no field if the closing one is missing.
func (s *Scanner) quoted(text []byte) (field cell.Cell, rest []byte) {
	for start := len(s.unescaped); ; {
		end := bytes.IndexByte(text, s.Quote)
		switch {
		case end < 0:
			return field, nil
		case end+1 < len(text) && text[end+1] == s.Quote:
			s.unescaped, text = append(s.unescaped, text[:end+1]...), text[end+2:]
		case start == len(s.unescaped):
			return cell.Cell{Text: text[:end], Kind: cell.Quoted}, text[end+1:]
		default:
			s.unescaped = append(s.unescaped, text[:end]...)
			return cell.Cell{Text: s.unescaped[start:], Kind: cell.Quoted}, text[end+1:]
		}
	}
}
