package wire

import (
	"cmp"
	"slices"
)

// The tokens of a reply.
const (
	tokenReturnStatus = 0x79
	tokenColumns      = 0x81
	tokenError        = 0xAA
	tokenInfo         = 0xAB
	tokenReturnValue  = 0xAC
	tokenLoginAck     = 0xAD
	tokenRow          = 0xD1
	tokenEnvChange    = 0xE3
	tokenDone         = 0xFD
)

// What a change of environment is about.
const (
	envDatabase   = 1
	envLanguage   = 2
	envPacketSize = 4
	envCollation  = 7
	envBegin      = 8
	envCommit     = 9
	envRollback   = 10
	envReset      = 18
)

// Done ends a statement, a call or, unless More is set, a reply.
type Done struct {
	Of     Scope
	Status Status
	// Result says that the statement returned rows, so that Count is not of rows changed.
	Result bool
	Count  int64
}

// Scope is what a Done ends.
type Scope byte

// The scopes.
const (
	OfStatement Scope = iota
	OfCall
	OfStatementInCall
)

// Status holds the bits of a Done.
type Status uint16

// The bits of a Status.
const (
	More      Status = 0x01
	Failed    Status = 0x02
	Counted   Status = 0x10
	Cancelled Status = 0x20
)

// Done appends the token.
func (w *Writer) Done(d Done) {
	// Drivers tell a query's count from a change's by the kind of statement.
	const selected, updated, executed = 0xC1, 0xC5, 0xE0
	var command uint16
	switch {
	case d.Of == OfCall:
		command = executed
	case d.Result:
		command = selected
	case d.Status&Counted != 0:
		command = updated
	}
	w.out = le.AppendUint16(le.AppendUint16(append(w.out, tokenDone+byte(d.Of)), uint16(d.Status)), command)
	w.out = appendNumber(w.out, d.Count, w.widened(4))
}

// widened returns the size of a field that version 7.2 doubled.
func (w *Writer) widened(size int) int {
	if w.Version >= Version72 {
		return 2 * size
	}
	return size
}

// A Notice is an error or, below severity 11, information.
type Notice struct {
	Number, Severity, State, Line int
	Text, Server, Procedure       string
}

// Notice appends the token, or several if the text is too long for one.
func (w *Writer) Notice(n Notice) {
	const longest, leastError = 8000, 11
	token := byte(tokenInfo)
	if n.Severity >= leastError {
		token = tokenError
	}
	parts := slices.Collect(slices.Chunk([]rune(n.Text), longest))
	if len(parts) == 0 {
		parts = append(parts, nil)
	}
	for _, part := range parts {
		data := append(appendNumber(nil, int64(n.Number), 4), byte(cmp.Or(n.State, 1)), byte(n.Severity))
		data = appendCounted(appendCounted(appendCounted(data, string(part), 2), n.Server, 1), n.Procedure, 1)
		w.token(token, appendNumber(data, int64(n.Line), w.widened(2)))
	}
}

// ReturnStatus appends a procedure's return code.
func (w *Writer) ReturnStatus(status int) {
	w.out = appendNumber(append(w.out, tokenReturnStatus), int64(status), 4)
}

// DatabaseChanged tells the client which database it is in.
func (w *Writer) DatabaseChanged(now, before string) { w.textChanged(envDatabase, now, before) }

// SessionReset confirms a reset.
func (w *Writer) SessionReset() {
	if w.Version >= Version72 {
		w.textChanged(envReset, "", "")
	}
}

// TransactionBegan gives the client the number of its transaction.
func (w *Writer) TransactionBegan(id uint64) {
	if w.Version >= Version72 {
		w.token(tokenEnvChange, append(le.AppendUint64([]byte{envBegin, 8}, id), 0))
	}
}

// TransactionEnded tells the client how its transaction ended.
func (w *Writer) TransactionEnded(id uint64, committed bool) {
	how := byte(envRollback)
	if committed {
		how = envCommit
	}
	if w.Version >= Version72 {
		w.token(tokenEnvChange, le.AppendUint64([]byte{how, 0, 8}, id))
	}
}

func (w *Writer) textChanged(what byte, now, before string) {
	w.token(tokenEnvChange, appendCounted(appendCounted([]byte{what}, now, 1), before, 1))
}

func (w *Writer) token(token byte, data []byte) {
	w.out = append(le.AppendUint16(append(w.out, token), uint16(len(data))), data...)
}
