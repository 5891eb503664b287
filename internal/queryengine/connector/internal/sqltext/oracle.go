package sqltext

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// startsPLSQL reports whether the statement that comes next has semicolons of its own.
func (l lexer) startsPLSQL() bool {
	if l.Dialect != connector.Oracle {
		return false
	}
	switch t := l.next(); {
	case t.is("WITH"):
		return l.next().is("FUNCTION", "PROCEDURE")
	case !t.is("CREATE"):
		return t.is("BEGIN", "DECLARE", "<")
	}
	t := l.next()
	for t.is("OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE", "AND", "RESOLVE", "COMPILE", "NOFORCE") {
		t = l.next()
	}
	return t.is("FUNCTION", "PROCEDURE", "PACKAGE", "TRIGGER", "TYPE", "LIBRARY", "JAVA")
}

// isLoneSlash reports whether t is a / with nothing else on its line.
func (l *lexer) isLoneSlash(t token) bool {
	if t.text != "/" {
		return false
	}
	before, after := strings.TrimRight(l.text[:t.start], " \t"), strings.TrimLeft(l.text[t.end():], " \t\r")
	return (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n')
}

// atDatabaseLink reports whether the @ that comes next joins a table's name to a link's.
func (l *lexer) atDatabaseLink() bool {
	return l.Dialect == connector.Oracle && l.at > 0 && (l.text[l.at-1] == '"' || l.nameLength(l.text[l.at-1:l.at]) > 0)
}

var alternativeQuote = regexp.MustCompile(`^[nN]?[qQ]'\S`)

// alternativelyQuoted measures q'[…]'.
func alternativelyQuoted(s string) int {
	start := strings.IndexByte(s, '\'') + 1
	closer, size := utf8.DecodeRuneInString(s[start:])
	if at := strings.IndexRune("[{(<", closer); at >= 0 {
		closer = rune("]})>"[at])
	}
	end := string(closer) + "'"
	body := strings.Index(s[start+size:], end)
	if body < 0 {
		return -1
	}
	return start + size + body + len(end)
}

func oracleBinds(shape *shape) bool {
	return shape.first.is("<") || shape.verb.is("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "BEGIN", "DECLARE")
}
