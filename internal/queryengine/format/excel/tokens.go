package excel

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

// tokens reads the XML of sheets and shared texts without allocating. With encoding/xml, that was nearly all of a workbook's time.
type tokens struct {
	scanner *bufio.Scanner
	// name is that of the element last opened or closed, without its prefix. rest is its attributes, or else the text last read.
	name, rest []byte
	literal    bool
	// unclosed says that the element last opened is empty, and its closing is still to be told.
	unclosed bool
	depth    int
}

type token uint8

const (
	opening token = iota + 1
	closing
	characters
)

// maxToken is far above the longest text that a cell holds, even with every character escaped.
const maxToken = 4 << 20

func newTokens(r io.Reader) *tokens {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), maxToken)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if n := tokenLength(data); n > 0 {
			return n, data[:n], nil
		} else if atEOF && len(data) > 0 && data[0] == '<' {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	return &tokens{scanner: scanner}
}

const literalStart, literalEnd = "<![CDATA[", "]]>"

// tokenLength measures the text or the markup that data starts with. It is not positive if that goes on past the end.
func tokenLength(data []byte) int {
	switch {
	case len(data) < 2 || data[0] != '<':
		return bytes.IndexByte(data, '<')
	case data[1] == '!' || data[1] == '?':
		for _, ends := range [...][2]string{{"<!--", "-->"}, {literalStart, literalEnd}, {"<?", "?>"}} {
			if rest, ok := bytes.CutPrefix(data, []byte(ends[0])); ok {
				if at := bytes.Index(rest, []byte(ends[1])); at >= 0 {
					return len(ends[0]) + at + len(ends[1])
				}
				return 0
			}
		}
	}
	var quote byte
	for i, c := range data {
		switch {
		case c == '>' && quote == 0:
			return i + 1
		case c != '"' && c != '\'':
		case quote == 0:
			quote = c
		case quote == c:
			quote = 0
		}
	}
	return 0
}

// next returns io.EOF only after the outermost element has been closed.
func (t *tokens) next() (token, error) {
	if t.unclosed {
		t.unclosed, t.depth = false, t.depth-1
		return closing, nil
	}
	for t.scanner.Scan() {
		switch raw := t.scanner.Bytes(); {
		case raw[0] != '<':
			t.rest, t.literal = raw, false
			return characters, nil
		case raw[1] == '/':
			t.setName(raw[2 : len(raw)-1])
			t.depth--
			return closing, nil
		case raw[1] != '!' && raw[1] != '?':
			t.setName(raw[1 : len(raw)-1])
			t.unclosed, t.depth = raw[len(raw)-2] == '/', t.depth+1
			return opening, nil
		case bytes.HasPrefix(raw, []byte(literalStart)):
			t.rest, t.literal = raw[len(literalStart):len(raw)-len(literalEnd)], true
			return characters, nil
		}
	}
	switch err := t.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return 0, fmt.Errorf("a text is longer than the limit of %d MB", maxToken>>20)
	case err != nil:
		return 0, err
	case t.depth != 0:
		return 0, io.ErrUnexpectedEOF
	}
	return 0, io.EOF
}

func (t *tokens) setName(tag []byte) {
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' ' && tag[end] != '/'; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	t.name, t.rest = tag[start:end], tag[end:]
}

// attribute reads the next one of the element last opened, whose value is left as it is written.
func (t *tokens) attribute() (name, value []byte, ok bool) {
	name, rest, _ := bytes.Cut(t.rest, []byte("="))
	if rest = bytes.TrimSpace(rest); len(rest) == 0 {
		return nil, nil, false
	}
	value, t.rest, ok = bytes.Cut(rest[1:], rest[:1])
	return bytes.TrimSpace(name), value, ok
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

// appendText adds the characters last read.
func (t *tokens) appendText(dst []byte) ([]byte, error) {
	text := t.rest
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	for {
		before, after, found := bytes.Cut(text, []byte("&"))
		if !found || t.literal {
			return append(dst, text...), nil
		}
		name, after, _ := bytes.Cut(after, []byte(";"))
		c, base := entities[string(name)], 10
		if digits, isCode := bytes.CutPrefix(name, []byte("#")); isCode {
			if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
				digits, base = hex, 16
			}
			code, _ := strconv.ParseUint(string(digits), base, 31)
			c = rune(code)
		}
		if c == 0 || !utf8.ValidRune(c) {
			return nil, fmt.Errorf("&%.20s stands for no character", name)
		}
		dst, text = utf8.AppendRune(append(dst, before...), c), after
	}
}
