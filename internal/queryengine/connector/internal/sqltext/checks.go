package sqltext

// Checks returns the conditions of the CHECK constraints in a CREATE TABLE statement.
func (s Syntax) Checks(definition string) (conditions []string) {
	l := newLexer(s, definition)
	for t := l.next(); t.kind != endOfText; t = l.next() {
		if !t.is("CHECK") || !l.peek().is("(") {
			continue
		}
		start := l.next().end()
		for depth := 1; depth > 0; {
			switch t = l.next(); {
			case t.kind == endOfText:
				return conditions
			case t.is("("):
				depth++
			case t.is(")"):
				depth--
			}
		}
		conditions = append(conditions, definition[start:t.start])
	}
	return conditions
}
