package sqltext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Placeholder returns the dialect's marker for the nth argument, counting from 1.
func Placeholder(dialect connector.Dialect, n int) string {
	switch dialect {
	case connector.Postgres:
		return "$" + strconv.Itoa(n)
	case connector.SQLServer:
		return "@p" + strconv.Itoa(n)
	case connector.Oracle:
		return ":" + strconv.Itoa(n)
	}
	return "?"
}

// Quote writes a name, or the parts of one that are not empty, as an identifier of the dialect.
func Quote(dialect connector.Dialect, parts ...string) string {
	opener, closer := "`", "`" // SQLite would read an unknown name in double quotes as a string
	switch dialect {
	case connector.Postgres, connector.Oracle, connector.Trino, connector.ODBC:
		opener, closer = `"`, `"`
	case connector.SQLServer:
		opener, closer = "[", "]"
	}
	var quoted []string
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, opener+strings.ReplaceAll(part, closer, closer+closer)+closer)
		}
	}
	return strings.Join(quoted, ".")
}

func (p *splitter) lookUp(t token) (Arg, bool) {
	if t.kind != variable {
		return Arg{}, false
	}
	arg, ok := p.params[strings.ToLower(t.text[1:])]
	return arg, ok
}

// parameterIn finds a declared parameter in t: the token itself, or one in the string that is a PostgreSQL routine's body.
func (p *splitter) parameterIn(t token, shape *shape) (token, bool) {
	if len(p.params) == 0 {
		return t, false
	}
	isBody := t.kind == literal && p.Dialect == connector.Postgres &&
		(shape.verb.is("DO") || shape.defines(routines...) && shape.last.is("AS"))
	if !isBody {
		_, ok := p.lookUp(t)
		return t, ok
	}
	body := newLexer(p.Syntax, unquote(t.text))
	body.line = t.line
	for inner := body.next(); inner.kind != endOfText; inner = body.next() {
		if _, ok := p.lookUp(inner); ok {
			return inner, true
		}
	}
	return t, false
}

func unquote(s string) string {
	if s[0] == '$' {
		tag := strings.IndexByte(s[1:], '$') + 2
		return s[tag : len(s)-tag]
	}
	return strings.ReplaceAll(s[strings.IndexByte(s, '\'')+1:len(s)-1], "''", "'")
}

// bind returns the text from start to end with placeholders in place of the uses of parameters.
func (p *splitter) bind(start, end int, shape *shape, uses []token) (string, []Arg, error) {
	stored := shape.defines(routines...) || shape.defines("VIEW", "RULE")
	switch {
	case len(uses) == 0:
		return p.text[start:end], nil, nil
	case p.Dialect == connector.SQLServer && stored:
		// These are the routine's own variables. The server refuses one that it does not declare.
		return p.text[start:end], nil, nil
	case stored || p.Dialect == connector.Postgres && !postgresBinds(shape) || p.Dialect == connector.Oracle && !oracleBinds(shape):
		return "", nil, p.unbindable(uses[0], shape)
	}
	var text strings.Builder
	var args []Arg
	for _, use := range uses {
		arg, _ := p.lookUp(use)
		text.WriteString(p.text[start:use.start])
		start = use.end()
		if p.Dialect != connector.SQLServer {
			args = append(args, arg)
			// The space keeps LIMIT@n from becoming one word.
			text.WriteString(" " + Placeholder(p.Dialect, len(args)))
			continue
		}
		// T-SQL binds by name. A server may mind letter case, so the first spelling is used throughout.
		at := slices.IndexFunc(args, func(a Arg) bool { return strings.EqualFold(a.Name, arg.Name) })
		if at < 0 {
			at, args = len(args), append(args, Arg{use.text[1:], arg.Value})
		}
		text.WriteString("@" + args[at].Name)
	}
	text.WriteString(p.text[start:end])
	return text.String(), args, nil
}

func postgresBinds(shape *shape) bool {
	return shape.verb.is("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "VALUES", "WITH", "TABLE", "CALL", "EXPLAIN", "DECLARE") ||
		shape.verb.is("CREATE") && shape.defines("TABLE")
}

func (p *splitter) unbindable(use token, shape *shape) error {
	place := strings.ToUpper(strings.TrimSpace(shape.verb.text + " " + shape.object.text))
	advice := "pass it as an argument when the routine is called, or put it in a table first"
	if p.Dialect == connector.Postgres {
		name := "executive." + strings.ToLower(use.text[1:])
		advice = "run SELECT set_config('" + name + "', " + use.text + ", false) first, and read it with current_setting('" + name + "')"
	}
	return fault(use.line, "parameter %s cannot be bound in a %s statement: %s", use.text, place, advice)
}
