package queryengine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// failure is an error on its way out of the statements and frames that it ends.
type failure struct {
	err      *types.Error
	reach    reach
	placed   bool
	reported bool
	raised   bool     // by the script itself, in a rehearsal
	within   tsql.Pos // its place in a computed text, for a caller that has no place of its own
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// reach is how much an error ends when nothing catches it.
type reach int

const (
	endsNothing     reach = iota // RAISERROR, even under XACT_ABORT
	endsStatement                // the next statement runs
	endsScope                    // the procedure or dynamic SQL ends, and its caller goes on
	endsBatch                    // THROW
	endsTransaction              // the batch ends, and the transaction is rolled back
	endsEverything               // the same, and no CATCH block sees it
)

// Numbers for errors that SQL Server has no exact counterpart to.
const (
	notSupported = 40517
	hostError    = 22001
	userError    = 50000
)

var (
	statementErrors = []int{
		201, 220, 232, 242, 266, 512, 515, 517, 535, 536, 537, 544, 545, 547, 2601, 2627, 2628, 2732, 2754, 2812, 3623,
		3701, 3902, 3903, 6401, 8115, 8134, 8143, 8144, 8145, 8152, 8162, 8178, 16905, 16911, 16915, 16916, 16917, 16924, 16950,
	}
	scopeErrors = []int{207, 208, 209, 213, 4104, 8120}
)

// reachOf follows SQL Server where its behaviour is known. Any other error stops the batch, which is the safe side.
func reachOf(e *types.Error) reach {
	switch {
	case slices.Contains(statementErrors, e.Number):
		return endsStatement
	case e.Severity == 15, slices.Contains(scopeErrors, e.Number):
		return endsScope
	}
	return endsTransaction
}

func errorAt(at tsql.Pos, number int, format string, args ...any) *types.Error {
	return types.Errorf(number, format, args...).At(at.Line, at.Column)
}

// asError returns any error as T-SQL raises it.
func asError(err error) *types.Error { return numbered(hostError, err) }

// numbered is asError with the number to use for an error that has none.
func numbered(number int, err error) *types.Error {
	if e, ok := errors.AsType[*types.Error](err); ok {
		return e
	}
	if errors.Is(err, fault.Forbidden) {
		number = 229
	}
	return types.Errorf(number, "%w", err)
}

// unavailable is the error for a part of the Host that is missing.
func unavailable(what string) error {
	return types.Errorf(notSupported, "This session cannot %s: it is not connected to a daemon that offers that.", what)
}

// handle decides what follows an error: the instruction to go on with, or the end of the frame.
func (s *Session) handle(ctx context.Context, f *frame, err error) (int, error) {
	if stop := s.interrupted(ctx); stop != nil {
		return 0, stop
	}
	in := f.current()
	fail, ok := errors.AsType[*failure](err)
	if !ok {
		fail = &failure{err: asError(err)}
		fail.reach = reachOf(fail.err)
	}
	if !fail.placed {
		fail.err, fail.placed = f.place(fail.err, cmp.Or(in.statement.Position(), fail.within)), true
	}
	if s.rehearsal != nil && !s.ownError(in, fail) {
		return s.passOver(f, fail)
	}
	if s.options.xactAbort && fail.reach != endsNothing {
		fail.reach = max(fail.reach, endsTransaction)
	}
	s.lastError, s.rowCount = fail.err.Number, 0

	switch catchable := fail.reach != endsEverything; {
	case catchable && in.try != none:
		s.tx.doomed = s.tx.doomed || s.InTransaction() && (fail.reach == endsTransaction || s.options.xactAbort)
		f.caught[in.try] = fail.err
		return f.program.catches[in.try], nil
	case catchable && f.guarded(), s.out.taker != nil:
		// A statement that takes another's results must not go on with only some of them.
		return 0, fail
	}
	if !fail.reported {
		fail.reported = true
		s.out.report(fail.err)
	}
	if fail.reach >= endsTransaction {
		s.abort(ctx)
	}
	if f.status = 10 - fail.err.Severity; fail.reach > endsStatement {
		return 0, fail
	}
	return in.resume, nil
}

// leaveScope returns what the caller of a procedure or of dynamic SQL sees of the error that ended it.
func leaveScope(err error) error {
	if fail, ok := errors.AsType[*failure](err); ok && fail.reach == endsScope {
		fail.reach = endsStatement
	}
	return err
}
