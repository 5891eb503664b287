package queryengine

import (
	"context"
	"errors"
	"strconv"

	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A Client is a Sink that also follows the session's statements and transactions, as a driver's protocol does.
type Client interface {
	Sink
	// StatementEnded may stop the script, which then returns context.Canceled and keeps its transaction.
	StatementEnded() (stop bool)
	TransactionBegan()
	TransactionEnded(committed bool)
}

// A CallArgument is one argument of Call.
type CallArgument struct {
	Name            string // with its @, or empty if it is given by position
	Type            types.Type
	Value           types.Value
	Output, Default bool
}

// Call runs a procedure as EXEC would, and leaves the values of its output parameters in args. Its errors are as Run's.
func (s *Session) Call(ctx context.Context, procedure string, args []CallArgument, sink Sink) (status int, err error) {
	// The statement has no place, which lets errors keep theirs in the text of sp_executesql.
	exec := &tsql.Exec{Status: "@status"}
	batch := &program{
		code:     []instruction{{statement: exec, resume: 1, try: none, catch: none}},
		declared: []declaration{{name: exec.Status, variable: variable{typ: intType}}},
		repeat:   1, quotedIdentifierOff: s.options.quotedIdentifierOff,
	}
	holder := func(i int) string { return "@" + strconv.Itoa(i) }
	for i, arg := range args {
		var value tsql.Expr = &tsql.Variable{Name: holder(i)}
		if arg.Default && !arg.Output {
			value = &tsql.Default{}
		}
		batch.declared = append(batch.declared, declaration{name: holder(i), variable: variable{typ: arg.Type, value: arg.Value}})
		exec.Args = append(exec.Args, tsql.Arg{Name: arg.Name, Value: value, Output: arg.Output})
	}
	s.attach(ctx, sink)
	defer func() { s.out = nil }()
	if exec.Name, err = tsql.ParseName(procedure); err != nil {
		s.out.report(types.Errorf(2812, "Could not find stored procedure '%s'.", types.Excerpt(procedure)))
		return 1, s.out.first
	}
	if exec.Name.Server != "" {
		exec.Status = ""
	}
	err = s.runBatches(ctx, []*program{batch}, func(ctx context.Context, f *frame) error {
		err := s.runFrame(ctx, f)
		status = int(f.variables["@status"].value.Int())
		for i := range args {
			args[i].Value = f.variables[holder(i)].value
		}
		return err
	})
	return status, err
}

// ServerName is the value of @@SERVERNAME.
func (e *Engine) ServerName() string { return e.options.ServerName }

// client returns the sink if it is a Client, and otherwise one that hears nothing.
func (o *output) client() Client {
	if c, ok := o.sink.(Client); ok {
		return c
	}
	return noClient{}
}

type noClient struct{ Discard }

func (noClient) StatementEnded() bool  { return false }
func (noClient) TransactionBegan()     {}
func (noClient) TransactionEnded(bool) {}

func (o *output) statementEnded() {
	if o.taker == nil && o.client().StatementEnded() {
		o.note(context.Canceled)
	}
}

// settle deals with the transaction of a script that was stopped from outside.
// A Client that cancels expects its transaction to go on. If that work is lost, one that can only
// be rolled back takes its place, so that what the client sends next does not commit by itself.
func (s *Session) settle(ctx context.Context, why error) error {
	_, isClient := s.out.sink.(Client)
	switch {
	case !isClient || !s.InTransaction() || !errors.Is(why, context.Canceled):
		return s.rollback(ctx)
	case ctx.Err() == nil && !s.options.xactAbort:
		return nil
	}
	s.tx = transaction{count: s.tx.count, name: s.tx.name, doomed: true, cancelled: true}
	defer s.data.Begin()
	return s.data.Rollback(context.WithoutCancel(ctx))
}
