package tds

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/tds/wire"
)

// A reply turns what the engine produces for one request into tokens. It is a queryengine.Client.
type reply struct {
	*connection
	request *request
	scope   wire.Scope // of its statements

	statement wire.Done // what is known of the running statement
	// held is the end of the last statement or call, which waits until it is known whether more follows.
	held    wire.Done
	holding bool
	unsent  error // why rows could not be sent
}

func (c *connection) newReply() *reply { return &reply{connection: c, request: &request{}} }

func (r *reply) Columns(columns []types.Column) error {
	r.endStatement()
	r.release()
	if r.unsent = r.out.Columns(columns); r.unsent == nil {
		r.statement.Result = true
	}
	return r.unsent
}

func (r *reply) Rows(batch *types.Batch) error {
	if !r.request.cancelled.Load() {
		r.unsent = r.socket.hold(func() error { return r.out.Rows(batch) })
	}
	return r.unsent
}

func (r *reply) Count(rows int64) error {
	r.statement.Status, r.statement.Count = r.statement.Status|wire.Counted, rows
	r.endStatement()
	return nil
}

// Message sends information at once, since scripts report their progress with it.
func (r *reply) Message(m queryengine.Message) error {
	r.release()
	r.out.Notice(wire.Notice{
		Number: m.Number, Severity: m.Severity, State: m.State, Line: m.Line, Text: r.server.Secrets.Mask(m.Text),
		Server: cmp.Or(m.Server, r.server.SQL.Engine.ServerName()), Procedure: m.Procedure,
	})
	if !m.IsError() {
		return r.out.Flush()
	}
	r.statement.Status |= wire.Failed
	return nil
}

func (r *reply) StatementEnded() (stop bool) {
	r.endStatement()
	return r.request.cancelled.Load()
}

func (r *reply) TransactionBegan() {
	r.release()
	r.transactions++
	r.inTransaction.Store(true)
	r.out.TransactionBegan(r.transactions)
}

func (r *reply) TransactionEnded(committed bool) {
	r.release()
	r.inTransaction.Store(false)
	r.out.TransactionEnded(r.transactions, committed)
}

// conclude follows a script or a call, and reports the errors that the engine has not.
func (r *reply) conclude(err error) {
	_, reported := errors.AsType[*types.Error](err)
	switch {
	case r.unsent != nil:
		r.fail(r.unsent)
		r.unsent = nil
	case err != nil && r.request.cancelled.Load():
		r.statement.Status |= wire.Failed
	case !reported:
		r.fail(err)
	}
	r.endStatement()
}

// fail reports an error, if there is one.
func (r *reply) fail(err error) {
	if err == nil {
		return
	}
	e, ok := errors.AsType[*types.Error](err)
	if !ok {
		e = types.Errorf(protocolError, "The request was ended: %w.", err)
	}
	_ = r.Message(queryengine.Message{Number: e.Number, Severity: e.Severity, State: e.State, Text: e.Message}) // an error is only gathered
}

func (r *reply) noteDatabase(database string) {
	const databaseChanged = 5701
	if database == r.database {
		return
	}
	if r.held.Of != wire.OfCall {
		r.release()
	}
	r.out.DatabaseChanged(database, r.database)
	if r.database = database; !r.request.Reset {
		r.out.Notice(wire.Notice{Number: databaseChanged, Text: fmt.Sprintf("Changed database context to '%s'.", database)})
	}
}

// endStatement holds the end of the running statement, if that had anything to show.
func (r *reply) endStatement() {
	if r.statement != (wire.Done{}) {
		r.statement.Of = r.scope
		r.hold(r.statement)
		r.statement = wire.Done{}
	}
}

func (r *reply) endCall(failed bool) {
	done := wire.Done{Of: wire.OfCall}
	if failed {
		done.Status = wire.Failed
	}
	r.hold(done)
}

func (r *reply) hold(done wire.Done) {
	r.release()
	r.held, r.holding = done, true
}

// release writes what is held, since more follows.
func (r *reply) release() {
	if r.holding {
		r.held.Status |= wire.More
		r.out.Done(r.held)
		r.held, r.holding = wire.Done{}, false
	}
}

func (r *reply) end() error {
	r.endStatement()
	r.out.Done(r.held)
	return r.out.End()
}
