package tsql

import (
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits on a text. They keep every recursion over a tree far from the end of the stack.
const (
	// MaxSize is the size of a script in bytes.
	MaxSize = 32 << 20
	// MaxNesting is the depth of parentheses, calls, subqueries and blocks.
	MaxNesting = 500
	// MaxChain is the length of one chain of operators, joins or UNIONs.
	MaxChain = 10_000
)

// Options say how to read a text. The zero value is SQL Server's usual setting.
type Options struct {
	// QuotedIdentifierOff makes "text" a string. SET QUOTED_IDENTIFIER changes
	// it for the rest of the batch.
	QuotedIdentifierOff bool
	// Line is the line of the script on which the text begins, if not the first.
	Line int
	// Unplaced leaves every Pos zero, for a stored text whose places would be mistaken for the script's.
	Unplaced bool
	// Lenient makes an Unread of each statement that cannot be read, and goes on.
	Lenient bool
}

// Parse reads one batch, all of it or none. The error is an *Error.
func Parse(text string, options Options) ([]Statement, error) {
	return parse(text, options, (*parser).batch)
}

// ParseCondition reads a lone condition, such as @region = 'EU'.
func ParseCondition(text string) (Expr, error) { return parse(text, Options{}, (*parser).condition) }

// ParseExpr reads a lone value.
func ParseExpr(text string) (Expr, error) { return parse(text, Options{}, (*parser).value) }

// ParseName reads an object's name of up to four parts, as OBJECT_ID takes it.
func ParseName(text string) (Name, error) { return parse(text, Options{}, (*parser).name) }

// ParseParams reads parameter declarations, as sp_executesql takes them.
func ParseParams(text string) ([]*Param, error) { return parse(text, Options{}, (*parser).params) }

func parse[T any](text string, options Options, rule func(*parser) T) (_ T, err error) {
	defer catch(&err)
	checkSize(text)
	p := &parser{
		lexer:        lexer{src: text, pos: Pos{max(options.Line, 1), 1}},
		lenient:      options.Lenient,
		doubleQuotes: options.QuotedIdentifierOff,
		unplaced:     options.Unplaced,
	}
	p.take()
	tree := rule(p)
	if p.tok.kind != tokEnd {
		p.unexpected()
	}
	if p.links > MaxChain {
		walk(reflect.ValueOf(tree), 0, func(n Node, depth int) bool {
			if depth > MaxChain {
				failChain(n.Position())
			}
			return true
		})
	}
	return tree, nil
}

func failChain(at Pos) {
	fail(at, 191, "A chain of operators, joins or UNIONs is longer than %d.", MaxChain)
}

// link counts one more operator of a chain, and refuses a chain that is far too long before its whole tree is built.
func (p *parser) link(length int) {
	if p.links++; length > 2*MaxChain {
		failChain(p.tok.Pos)
	}
}

func checkSize(text string) {
	if len(text) > MaxSize {
		fail(Pos{1, 1}, 191, "The text is larger than %d MB.", MaxSize>>20)
	}
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// parser descends recursively and never backs up, so its time is linear.
type parser struct {
	lexer        lexer
	tok, prev    token
	ahead        []token
	doubleQuotes bool // "text" is a string
	unplaced     bool
	lenient      bool
	depth        int
	links        int // how many chained nodes were made: only that many can be too deep
	windows      []windowUse
	inWindows    bool
	flow         flow
}

// take moves on, and returns the token that it leaves.
func (p *parser) take() token {
	p.prev = p.tok
	if len(p.ahead) > 0 {
		p.tok = p.ahead[0]
		p.ahead = append(p.ahead[:0], p.ahead[1:]...)
	} else {
		p.tok = p.lexer.next()
	}
	if p.unplaced {
		p.tok.Pos = Pos{}
	}
	if p.tok.kind == tokDoubleQuoted {
		p.tok.kind = tokQuoted
		if p.doubleQuotes {
			p.tok.kind, p.tok.literal = tokLiteral, StringLiteral
		}
	}
	return p.prev
}

// peek returns the nth token after the current one.
func (p *parser) peek(n int) token {
	for len(p.ahead) < n {
		p.ahead = append(p.ahead, p.lexer.next())
	}
	return p.ahead[n-1]
}

// at reports whether these words and symbols come next.
func (p *parser) at(keys ...string) bool {
	if p.tok.key != keys[0] {
		return false
	}
	for i, key := range keys[1:] {
		if p.peek(i+1).key != key {
			return false
		}
	}
	return true
}

// accept takes these words and symbols if they all come next.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		return false
	}
	for range keys {
		p.take()
	}
	return true
}

// acceptAny takes and returns the next token if it is one of keys.
func (p *parser) acceptAny(keys ...string) string {
	for _, key := range keys {
		if p.accept(key) {
			return key
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		p.expectAny(key)
	}
}

func (p *parser) expectAny(keys ...string) string {
	key := p.acceptAny(keys...)
	if key == "" {
		p.expected("'" + strings.Join(keys, "' or '") + "'")
	}
	return key
}

func (p *parser) unexpected() { p.syntaxError("") }

func (p *parser) expected(what string) { p.syntaxError(" Expected " + what + ".") }

func (p *parser) syntaxError(advice string) {
	t := p.tok
	switch {
	case t.kind == tokEnd:
		if p.prev.Line > 0 {
			t.Pos = p.prev.Pos
		}
		fail(t.Pos, 102, "Incorrect syntax: the text ends too soon.%s", advice)
	case t.isString():
		// The text is left out of the message: it may be a password.
		fail(t.Pos, 102, "Incorrect syntax near a string.%s", advice)
	case reserved[t.key]:
		fail(t.Pos, 156, "Incorrect syntax near the keyword '%s'.%s", t.text, advice)
	}
	fail(t.Pos, 102, "Incorrect syntax near '%.128s'.%s", t.text, advice)
}

// unsupported refuses T-SQL that is well formed but beyond the engine.
func unsupported(at Pos, what string) {
	fail(at, 40510, "%s is not supported by the built-in engine. To run it on a server, use EXEC ('…') AT that server.", what)
}

// descend counts a level of nesting; the caller defers ascend.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxNesting {
		fail(p.tok.Pos, 191, "Some part of the statement is nested more than %d levels deep.", MaxNesting)
	}
}

func (p *parser) ascend() { p.depth-- }

// list reads one or more items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// inParens reads an item between parentheses.
func inParens[T any](p *parser, item func() T) T {
	p.expect("(")
	v := item()
	p.expect(")")
	return v
}

// listInParens reads a list between parentheses.
func listInParens[T any](p *parser, item func() T) []T {
	return inParens(p, func() []T { return list(p, item) })
}

func (t token) isString() bool {
	return t.kind == tokLiteral && (t.literal == StringLiteral || t.literal == NStringLiteral)
}

func (t token) isInteger() bool { return t.kind == tokLiteral && t.literal == IntegerLiteral }

func (t token) isIdentifier() bool {
	return t.kind == tokQuoted || t.kind == tokWord && !reserved[t.key]
}

// atOptionalName reports whether an identifier follows that does not begin the
// next statement, as a label or THROW would.
func (p *parser) atOptionalName() bool {
	return p.tok.isIdentifier() && !p.at("THROW") && !p.atShape() && p.peek(1).key != ":"
}

func (p *parser) identifier() string {
	if !p.tok.isIdentifier() {
		p.expected("a name")
	}
	return p.anyWord()
}

// anyWord reads a name where a reserved word can mean nothing else, as after a dot.
func (p *parser) anyWord() string {
	switch {
	case p.tok.kind != tokWord && p.tok.kind != tokQuoted:
		p.expected("a name")
	case p.tok.text == "":
		fail(p.tok.Pos, 1038, "An object or column name is missing or empty.")
	case utf8.RuneCountInString(p.tok.text) > maxIdentifier:
		fail(p.tok.Pos, 103, "The identifier that starts with '%.20s' is too long. Maximum length is %d.", p.tok.text, maxIdentifier)
	}
	return p.take().text
}

func (p *parser) identifiers() []string { return listInParens(p, p.identifier) }

func (p *parser) variable() string {
	if p.tok.kind != tokVariable {
		p.expected("a variable")
	}
	return p.take().text
}

// atString also takes "text" for a string, whatever QUOTED_IDENTIFIER says, for the places where no name can stand.
func (p *parser) atString() bool {
	return p.tok.isString() || p.tok.kind != tokEnd && p.lexer.src[p.tok.offset] == '"'
}

func (p *parser) stringConstant() string {
	if !p.atString() {
		p.expected("a string")
	}
	return p.take().text
}

func (p *parser) integer() int64 {
	n, err := strconv.ParseInt(p.tok.text, 10, 64)
	if err != nil || !p.tok.isInteger() {
		p.expected("a whole number")
	}
	p.take()
	return n
}

func (p *parser) signedInteger() int64 {
	if p.acceptAny("-", "+") == "-" {
		return -p.integer()
	}
	return p.integer()
}

// dotted reads a name's parts, of which the inner ones may be empty. It stops before ".*".
func (p *parser) dotted() []string {
	parts := []string{p.identifier()}
	for p.at(".") && p.peek(1).key != "*" {
		p.take()
		if p.at(".") {
			parts = append(parts, "")
		} else {
			parts = append(parts, p.anyWord())
		}
	}
	return parts
}

func (p *parser) name() Name {
	at := p.tok.Pos
	return nameOf(at, p.dotted())
}

func nameOf(at Pos, parts []string) Name {
	if len(parts) > 4 {
		fail(at, 117, "The object name '%.300s' contains more than the maximum number of prefixes. The maximum is 3.", strings.Join(parts, "."))
	}
	var full [4]string
	copy(full[4-len(parts):], parts)
	return Name{Pos: at, Server: full[0], Database: full[1], Schema: full[2], Object: full[3]}
}

// tableName reads a name or a table variable.
func (p *parser) tableName() Name {
	if p.tok.kind == tokVariable {
		t := p.take()
		return Name{Pos: t.Pos, Object: t.text}
	}
	return p.name()
}

func (p *parser) typeName() TypeName {
	t := TypeName{Pos: p.tok.Pos}
	p.accept("SYS", ".")
	switch {
	case p.accept("DOUBLE", "PRECISION"):
		t.Name = "double precision"
	case p.accept("NATIONAL"):
		t.Name = "national " + strings.ToLower(p.identifier())
	default:
		t.Name = strings.ToLower(p.identifier())
	}
	if p.accept("VARYING") {
		t.Name += " varying"
	}
	if name, ok := typeSynonyms[t.Name]; ok {
		t.Name = name
	}
	if p.at("(") && !p.at("(", "SELECT") {
		t.Args = listInParens(p, func() int {
			if p.accept("MAX") {
				return Max
			}
			return int(min(p.integer(), 1<<30))
		})
	}
	return t
}
