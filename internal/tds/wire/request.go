package wire

import (
	"slices"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A Call is one call of a procedure in an RPC message.
type Call struct {
	Procedure string
	Params    []Param
}

// A Param is an argument of a call.
type Param struct {
	Name            string // with its @, or empty if it is given by position
	Type            types.Type
	Value           types.Value
	Output, Default bool
}

// Limits of one RPC message, since a parameter takes far more room in memory than in the message.
const (
	maxParams        = 1 << 15
	maxMessageParams = 1 << 20
)

// numberedProcedures are those that a call may name by number, from 1.
var numberedProcedures = []string{
	"sp_cursor", "sp_cursoropen", "sp_cursorprepare", "sp_cursorexecute", "sp_cursorprepexec", "sp_cursorunprepare", "sp_cursorfetch",
	"sp_cursoroption", "sp_cursorclose", "sp_executesql", "sp_prepare", "sp_execute", "sp_prepexec", "sp_prepexecrpc", "sp_unprepare",
}

// unsupported is the error for a sound request that cannot be served. The connection can go on after it.
func unsupported(format string, args ...any) error { return types.Errorf(40517, format, args...) }

// body returns a cursor past a request's headers, which only repeat what the server knows.
func body(data []byte, v Version) *cursor {
	c := &cursor{rest: data}
	if v >= Version72 {
		c.take(c.number(4) - 4)
	}
	return c
}

// ParseBatch returns the text of a batch.
func ParseBatch(data []byte, v Version) (string, error) {
	c := body(data, v)
	text := c.utf16(len(c.rest))
	return text, c.err
}

// ParseCalls returns the calls of an RPC message. An error is ErrMalformed or a *types.Error.
func ParseCalls(data []byte, v Version) (calls []Call, err error) {
	const output, useDefault = 1, 2
	separator := byte(0xFF)
	if v < Version72 {
		separator = 0x80
	}
	c, room := body(data, v), maxMessageParams
	for more := true; more; more = len(c.rest) > 0 {
		call := Call{Procedure: c.procedure()}
		c.take(2) // options, all of which are hints
		for len(c.rest) > 0 && c.rest[0] != separator && len(call.Params) <= maxParams {
			p := Param{Name: c.text(1)}
			status := c.number(1)
			p.Output, p.Default = status&output != 0, status&useDefault != 0
			p.Type, p.Value = c.typedValue()
			call.Params = append(call.Params, p)
		}
		if room -= 1 + len(call.Params); room < 0 || len(call.Params) > maxParams {
			c.fail(types.Errorf(8003, "The request has too many parameters: the limits are %d in a call, and %d in all.", maxParams, maxMessageParams))
		}
		c.take(min(1, len(c.rest)))
		calls = append(calls, call)
	}
	return calls, c.err
}

func (c *cursor) procedure() string {
	length := c.number(2)
	if length != 0xFFFF {
		return c.utf16(2 * length)
	}
	number := c.number(2)
	if number < 1 || number > len(numberedProcedures) {
		c.fail(malformed("no procedure has the number %d", number))
		return ""
	}
	return numberedProcedures[number-1]
}

// A TransactionRequest is a message to the transaction manager.
type TransactionRequest struct {
	// End is COMMIT, ROLLBACK, SAVE or empty, and Name is what it applies to.
	End, Name string
	// Begin asks for a transaction after that, named NewName, at the level Isolation unless that is empty.
	Begin              bool
	NewName, Isolation string
}

var (
	transactionEnds = map[int]string{7: "COMMIT", 8: "ROLLBACK", 9: "SAVE"}
	isolationLevels = []string{"", "READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "SNAPSHOT"}
)

// ParseTransaction reads a message to the transaction manager. An error is ErrMalformed or a *types.Error.
func ParseTransaction(data []byte, v Version) (TransactionRequest, error) {
	const begin = 5
	c := body(data, v)
	kind := c.number(2)
	r := TransactionRequest{End: transactionEnds[kind], Begin: kind == begin}
	if r.End != "" {
		r.Name = c.utf16(c.number(1))
	} else if !r.Begin {
		c.fail(unsupported("Distributed transactions are not supported."))
	}
	if slices.Contains([]string{"COMMIT", "ROLLBACK"}, r.End) {
		r.Begin = c.number(1)&1 != 0
	}
	if r.Begin {
		level := c.number(1)
		if level >= len(isolationLevels) {
			return r, unsupported("There is no isolation level %d.", level)
		}
		r.Isolation, r.NewName = isolationLevels[level], c.utf16(c.number(1))
	}
	return r, c.err
}
