package cell

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Lines reads text a line at a time, whether lines end in LF, CRLF or CR.
type Lines struct {
	scanner *bufio.Scanner
	// Number is that of the line last read.
	Number int64
}

// NewLines starts reading r.
func NewLines(r io.Reader) *Lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxRowBytes)
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line := splitLine(data, searched, atEOF)
		if searched = 0; advance == 0 {
			searched = max(len(data)-1, 0)
		}
		return advance, line, nil
	})
	return &Lines{scanner: scanner}
}

// Next returns the next line without its end, or io.EOF.
func (l *Lines) Next() ([]byte, error) {
	l.Number++
	found := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: %w", l.Number, ErrLongRow)
	case err != nil:
		return nil, err
	case !found:
		return nil, io.EOF
	}
	return l.scanner.Bytes(), nil
}

func splitLine(data []byte, from int, atEOF bool) (advance int, line []byte) {
	end := from + lineEnd(data[from:])
	switch {
	case end < from && atEOF && len(data) > 0:
		return len(data), data
	case end < from, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end]
	}
	return end + 1, data[:end]
}

// lineEnd is bytes.IndexAny for the two line ends, several times faster. It looks a stretch at a time, as text may have only one of them.
func lineEnd(text []byte) int {
	const stretch = 512
	for start := 0; start < len(text); start += stretch {
		part := text[start:min(start+stretch, len(text))]
		feed := bytes.IndexByte(part, '\n')
		if feed >= 0 {
			part = part[:feed]
		}
		if back := bytes.IndexByte(part, '\r'); back >= 0 {
			return start + back
		} else if feed >= 0 {
			return start + feed
		}
	}
	return -1
}
