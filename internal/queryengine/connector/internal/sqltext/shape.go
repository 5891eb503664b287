package sqltext

import "github.com/executive-sql/executive/internal/queryengine/connector"

// shape follows a statement's tokens, to tell what it is and whether a semicolon ends it.
type shape struct {
	count       int
	first, last token
	verb        token
	// object is the kind of thing that a CREATE or ALTER names.
	object token
	// blocks counts open BEGIN … END blocks.
	blocks, parentheses   int
	returning, readsInput bool
	// plsql says that it is a PL/SQL unit, which no semicolon ends.
	plsql bool
}

var (
	routines = []string{"FUNCTION", "PROCEDURE", "PROC", "TRIGGER", "EVENT"}
	objects  = append([]string{"TABLE", "VIEW", "INDEX", "RULE", "TYPE", "SCHEMA", "DATABASE", "SEQUENCE", "ROLE", "USER"}, routines...)
)

func (s *shape) nested() bool { return s.blocks > 0 || s.parentheses > 0 }

func (s *shape) defines(kinds ...string) bool { return s.object.is(kinds...) }

// add takes the next token, with a lexer that stands just after it.
func (s *shape) add(t token, ahead lexer) {
	postgres := ahead.Dialect == connector.Postgres
	if s.count == 0 {
		s.first = t
	}
	switch {
	case t.text == "(" && postgres:
		s.parentheses++
	case t.text == ")" && s.parentheses > 0:
		s.parentheses--
	case t.kind != word:
	case s.verb.text == "":
		s.verb = t
	case s.verb.is("CREATE", "ALTER") && s.object.text == "" && t.is(objects...) && !s.last.is("@"):
		s.object = t
	case t.is("RETURNING"):
		s.returning = true
	case postgres && t.is("STDIN") && s.last.is("FROM") && s.verb.is("COPY") && !s.nested():
		s.readsInput = true
	}
	if t.kind == word && s.opensBlock(t, ahead) {
		s.blocks++
	} else if t.kind == word && s.closesBlock(t, ahead) {
		s.blocks--
	}
	s.last = t
	s.count++
}

func (s *shape) opensBlock(t token, ahead lexer) bool {
	if !t.is("BEGIN") || s.last.is(".", ",", "(") {
		return false
	}
	next := ahead.peek()
	switch ahead.Dialect {
	case connector.Postgres:
		return s.defines(routines...) && next.is("ATOMIC")
	case connector.SQLite:
		return s.defines("TRIGGER") && s.blocks == 0 && next.kind == word
	case connector.MySQL:
		// BEGIN is not reserved, so it may be a column's name.
		isName := next.kind == symbol || next.kind == delimiter || next.is("FROM", "AS")
		return !isName && (s.defines(routines...) || s.blocks > 0 || next.is("NOT"))
	}
	return false
}

// closesBlock tells a block's END, which follows a whole statement, from that of a CASE expression.
func (s *shape) closesBlock(t token, ahead lexer) bool {
	return s.blocks > 0 && t.is("END") && (s.last.kind == delimiter || s.last.is("BEGIN", "ATOMIC")) &&
		!ahead.peek().is("IF", "LOOP", "WHILE", "REPEAT", "CASE", "FOR")
}
