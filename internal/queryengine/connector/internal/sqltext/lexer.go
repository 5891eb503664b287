package sqltext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

type tokenKind int

const (
	endOfText  tokenKind = iota
	word                 // a keyword, a bare name or a number
	literal              // a string
	quotedName           // a name in quotes, brackets or backticks
	variable             // @name
	directive            // a comment that the server reads: a hint, or MySQL's /*! … */
	delimiter            // what ends a statement
	symbol               // any other character
	unclosed             // a string, name or comment that never ends
)

type token struct {
	kind        tokenKind
	text        string
	start, line int
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) is(words ...string) bool {
	for _, w := range words {
		if strings.EqualFold(t.text, w) {
			return true
		}
	}
	return false
}

// lexer knows just enough of each dialect to tell code from strings and comments. A copy of it looks ahead.
type lexer struct {
	Syntax
	text      string
	delimiter string
	at, line  int
}

func newLexer(syntax Syntax, text string) lexer {
	return lexer{Syntax: syntax, text: text, delimiter: ";", line: 1}
}

func (l lexer) peek() token { return l.next() }

func (l *lexer) next() token {
	for l.at < len(l.text) {
		kind, size := l.scan(l.text[l.at:])
		if size < 0 {
			kind, size = unclosed, len(l.text)-l.at
		}
		t := token{kind: kind, text: l.text[l.at : l.at+size], start: l.at, line: l.line}
		l.skip(size)
		if kind != endOfText {
			return t
		}
	}
	return token{start: l.at, line: l.line}
}

func (l *lexer) skip(size int) {
	l.line += strings.Count(l.text[l.at:l.at+size], "\n")
	l.at += size
}

// restOfLine consumes the line, and returns it without its break.
func (l *lexer) restOfLine() string {
	line, _, _ := strings.Cut(l.text[l.at:], "\n")
	l.skip(min(len(line)+1, len(l.text)-l.at))
	return strings.TrimSuffix(line, "\r")
}

// scan measures what s starts with. Spaces and comments have the kind endOfText, and a negative size means unclosed.
func (l *lexer) scan(s string) (tokenKind, int) {
	postgres, mysql := l.Dialect == connector.Postgres, l.Dialect == connector.MySQL
	switch c := s[0]; {
	case c <= ' ':
		return endOfText, 1
	case strings.HasPrefix(s, l.delimiter):
		return delimiter, len(l.delimiter)
	case strings.HasPrefix(s, "--") && (!mysql || len(s) == 2 || s[2] <= ' '), c == '#' && mysql:
		return endOfText, l.lineComment(s)
	case strings.HasPrefix(s, "/*+") && postgres, mysql && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")):
		return directive, l.blockComment(s)
	case strings.HasPrefix(s, "/*"):
		return endOfText, l.blockComment(s)
	case c == '\'', c == '"' && mysql:
		return literal, quoted(s, 1, c, l.Backslash)
	case postgres && (strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'")):
		return literal, quoted(s, 2, '\'', true)
	case c == '"', c == '`' && (mysql || l.Dialect == connector.SQLite):
		return quotedName, quoted(s, 1, c, false)
	case l.Dialect == connector.Oracle && alternativeQuote.MatchString(s):
		return literal, alternativelyQuoted(s)
	case c == '[' && (l.Dialect == connector.SQLServer || l.Dialect == connector.SQLite):
		return quotedName, quoted(s, 1, ']', false)
	case c == '$' && postgres:
		return dollar(s)
	case strings.HasPrefix(s, "@@"):
		return word, 2 + l.nameLength(s[2:])
	case c == '@':
		return l.variable(s)
	}
	if size := l.nameLength(s); size > 0 {
		return word, size
	}
	return symbol, 1
}

func (l *lexer) variable(s string) (tokenKind, int) {
	size := 1 + l.nameLength(s[1:])
	// In MySQL, 'name'@host is an account.
	account := l.Dialect == connector.MySQL && l.at > 0 && strings.IndexByte("'\"`", l.text[l.at-1]) >= 0
	if size == 1 || account || l.atDatabaseLink() {
		return symbol, size
	}
	return variable, size
}

func (l *lexer) nameLength(s string) int {
	for i, r := range s {
		inName := r == '_' || r == '$' || r >= utf8.RuneSelf || unicode.IsLetter(r) || unicode.IsDigit(r) ||
			l.Dialect == connector.SQLServer && (r == '#' || r == '@') || l.Dialect == connector.Oracle && r == '#'
		if !inName || strings.HasPrefix(s[i:], l.delimiter) {
			return i
		}
	}
	return len(s)
}

func (l *lexer) lineComment(s string) int {
	breaks := "\n"
	if l.Dialect == connector.Postgres {
		breaks = "\r\n"
	}
	if size := strings.IndexAny(s, breaks); size >= 0 {
		return size
	}
	return len(s)
}

func (l *lexer) blockComment(s string) int {
	nests := l.Dialect == connector.Postgres || l.Dialect == connector.SQLServer
	depth := 1
	for i := 2; i+1 < len(s); i++ {
		switch pair := s[i : i+2]; {
		case pair == "/*" && nests:
			depth, i = depth+1, i+1
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			depth, i = depth-1, i+1
		}
	}
	return -1
}

func quoted(s string, from int, closer byte, backslash bool) int {
	for i := from; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslash, s[i] == closer && i+1 < len(s) && s[i+1] == closer:
			i++
		case s[i] == closer:
			return i + 1
		}
	}
	return -1
}

// dollar reads PostgreSQL's $tag$ … $tag$, or just the $ of a $1.
func dollar(s string) (tokenKind, int) {
	size := 1 + strings.IndexFunc(s[1:], func(r rune) bool {
		return r != '_' && r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if size == 0 || s[size] != '$' || unicode.IsDigit(rune(s[1])) {
		return symbol, 1
	}
	tag := s[:size+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return literal, -1
	}
	return literal, body + 2*len(tag)
}
