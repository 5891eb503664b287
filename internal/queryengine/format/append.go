package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// keep plans to carry over what a file holds already. Close what it returns after encoding.
func (e *encoder) keep(ctx context.Context, path string, mode Mode) (io.Closer, error) {
	if e.format == Parquet {
		return nil, errors.New("rows cannot be appended to a Parquet file: replace it, or write another")
	}
	o := e.options
	o.Names, o.Units, o.Footer = nil, keep, keep
	old, err := Open(ctx, path, o)
	switch absent := errors.Is(err, ErrEmpty) || errors.Is(err, connector.ErrNotFound); {
	case e.format == Excel && (absent || err == nil && mode == Replace):
		if old != nil {
			_ = old.Close() // it was only read
		}
		book, err := os.Open(path)
		e.target.Existing = book
		return book, err
	case absent:
		return io.NopCloser(nil), nil
	case err != nil:
		return nil, err
	case mode == Create:
		err = fmt.Errorf("sheet %q: %w", o.Sheet, fs.ErrExist)
	case e.format == Excel:
		err = errors.Join(e.match(old), e.followSheet(ctx, old))
	default:
		err = errors.Join(e.match(old), e.followText(ctx, old))
	}
	if err != nil {
		return nil, errors.Join(err, old.Close())
	}
	return old, nil
}

// match gives the new rows the old file's columns.
func (e *encoder) match(old *File) error {
	if !old.grid() {
		return nil
	}
	if !e.options.header() {
		if len(e.columns) != len(old.names) {
			return fmt.Errorf("the file has %d columns, and the rows have %d", len(old.names), len(e.columns))
		}
		return nil
	}
	columns, sources := make([]types.Column, old.width), slices.Repeat([]int{-1}, old.width)
	for i, c := range e.columns {
		at, err := connector.Match("column", c.Name, old.names)
		if err != nil {
			return fmt.Errorf("%w; the file has %s", err, types.Excerpt(strings.Join(old.names, ", ")))
		}
		if sources[old.places[at]] >= 0 {
			return fmt.Errorf("column %q is given twice", c.Name)
		}
		columns[old.places[at]], sources[old.places[at]] = c, i
	}
	e.columns, e.sources = columns, sources
	return nil
}

func (e *encoder) followSheet(ctx context.Context, old *File) error {
	at, _ := old.book.Find(e.options.Sheet) // it has been opened
	e.target.Sheet, e.target.Existing = old.book.Sheets()[at], io.NewSectionReader(old.content.file, 0, old.content.size)
	p, err := old.start(ctx, nil)
	for r := new(cell.Record); err == nil; {
		if err = p.Scan(r); err == nil && !r.Empty() {
			e.target.After = int(r.Line)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// followText writes on as the old file was written: in its character set, with its delimiter, line ends and decimal mark.
func (e *encoder) followText(ctx context.Context, old *File) error {
	raw, _, err := old.content.bytes(ctx)
	if err != nil {
		return err
	}
	start, _ := raw.Peek(raw.Size()) // a short file gives what it has
	for mark, charset := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			e.charset = charset
		}
	}
	if end := bytes.IndexAny(start, "\r\n"); end >= 0 && start[end] == '\r' {
		e.options.Newline = cmp.Or(e.options.Newline, "crlf")
	}
	e.options.Delimiter, e.zipped = old.dialect.Delimiter, old.content.zipped()
	if e.options.Decimal == "" && old.custom() != cell.PointOnly {
		survey, err := old.surveyed(ctx)
		if err != nil {
			return err
		}
		e.options.Decimal = string(cmp.Or(survey.Mark(), '.'))
	}
	e.before, _, err = old.content.text(ctx, e.options)
	return err
}

// copyLines copies text, and ends its last line if that was left open.
func copyLines(out io.Writer, text io.Reader, newline string) error {
	buffer, last := make([]byte, 64<<10), byte('\n')
	for {
		n, err := text.Read(buffer)
		chunk := buffer[:n]
		if n > 0 {
			last = chunk[n-1]
		}
		if errors.Is(err, io.EOF) && last != '\n' && last != '\r' {
			chunk = append(chunk, newline...)
		}
		if _, failed := out.Write(chunk); failed != nil || errors.Is(err, io.EOF) {
			return failed
		}
		if err != nil {
			return err
		}
	}
}
