package tsql

import "slices"

// Unread is a statement that the parser could not read, under Options.Lenient.
type Unread struct {
	Pos
	Text string
	Err  *Error
}

func (*Unread) statement() {}

// starters are the words that begin a statement, or end the one before.
var starters = setOf(`ALTER BACKUP BEGIN BREAK CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE DELETE DENY DROP ELSE END
	EXEC EXECUTE FETCH GOTO GRANT IF INSERT OPEN PRINT RAISERROR RECONFIGURE RETURN REVOKE ROLLBACK SELECT SET THROW TRUNCATE
	UPDATE USE WAITFOR WHILE`)

// orUnread reads a statement by rule. A lenient parser passes over one that it cannot read.
func (p *parser) orUnread(rule func() Statement) (statement Statement) {
	if !p.lenient {
		return rule()
	}
	before := *p
	before.ahead = slices.Clone(p.ahead)
	var err error
	func() {
		defer catch(&err)
		statement = rule()
	}()
	fault, failed := err.(*Error) //nolint:errorlint // catch sets nothing else
	if !failed {
		return statement
	}
	if fault.Number == 191 || before.tok.kind == tokEnd {
		panic(fault) // reading again at each level of a text that is past the limits would take too long
	}
	*p = before
	first := p.tok
	if p.at("IF") || p.at("WHILE") {
		if p.skipStatement(first.Pos); p.tok.kind == tokEnd || !fault.before(p.tok.Pos) {
			panic(fault) // the fault is not in the condition
		}
		return p.unreadTest(first, fault)
	}
	p.skipStatement(fault.Pos)
	return &Unread{Pos: first.Pos, Text: p.lexer.src[first.offset:p.tok.offset], Err: fault}
}

// unreadTest keeps what an unreadable condition governs, under a condition that fails when it is tested.
func (p *parser) unreadTest(first token, fault *Error) Statement {
	condition, _ := ParseCondition("[a condition that cannot be read] = 1")
	if first.key == "WHILE" {
		p.flow.loops++
		defer func() { p.flow.loops-- }()
		p.controlled()
		return &Unread{Pos: first.Pos, Text: p.lexer.src[first.offset:p.tok.offset], Err: fault}
	}
	s := &If{Pos: first.Pos, Cond: condition, Then: p.controlled()}
	if p.accept("ELSE") {
		s.Else = p.controlled()
	}
	return s
}

func (p Pos) before(q Pos) bool { return p.Line < q.Line || p.Line == q.Line && p.Column < q.Column }

// skipStatement moves to the first statement that begins after a place. A module takes the rest of its batch.
func (p *parser) skipStatement(after Pos) {
	verb := p.take().key
	if verb == "CREATE" || verb == "ALTER" {
		p.accept("OR", "ALTER")
		if p.acceptAny("PROC", "PROCEDURE", "FUNCTION", "TRIGGER", "VIEW") != "" {
			for p.tok.kind != tokEnd {
				p.take()
			}
		}
	}
	// These have words such as SELECT and SET within them, so they end only with their line.
	byLine := slices.Contains([]string{"GRANT", "DENY", "REVOKE", "ALTER", ":"}, verb)
	for depth := 0; p.tok.kind != tokEnd; p.take() {
		key, at := p.tok.key, p.tok.Pos
		switch {
		case key == "(", key == "CASE":
			depth++
		case depth > 0 && (key == ")" || key == "END"):
			depth--
		case depth > 0 || at.before(after):
		case key == ";", starters[key] && (!byLine || at.Line > p.prev.Line):
			return
		case p.tok.kind == tokWord && at.Line > p.prev.Line && p.peek(1).key == ":" && p.peek(1).Line == at.Line:
			return
		}
	}
}
