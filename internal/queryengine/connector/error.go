package connector

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Error is an error that a server reported, or one at a known line of a script.
// In an error's chain it also stands for a *types.Error with the T-SQL number.
type Error struct {
	Message
	// TSQL is the number that SQL Server gives the same fault, or 0 if none is obvious.
	TSQL int
	// State and Procedure are SQL Server's.
	State     int
	Procedure string
	// Row is the place, from 1, of the row that a bulk load failed on, or 0 if the server does not tell.
	Row int64
	// Cause may be ErrChanged or ErrConnectionLost.
	Cause error
}

// ErrChanged says that a table is not as it was when the statement was planned. Read it again, and plan again.
var ErrChanged = errors.New("the table or query has changed since it was described")

// ErrConnectionLost says that the outcome of the statement that was running is unknown.
var ErrConnectionLost = errors.New("the connection to the server was lost")

// linkedServerError is SQL Server's number for an error that a linked server reported.
const linkedServerError = 7399

// Error writes the line, the server's text and its codes.
func (e *Error) Error() string {
	var codes []string
	if e.Number != 0 {
		codes = append(codes, fmt.Sprintf("error %d", e.Number))
	}
	if e.SQLState != "" {
		codes = append(codes, "SQLSTATE "+e.SQLState)
	}
	if e.State != 0 {
		codes = append(codes, fmt.Sprintf("severity %d, state %d", e.Severity, e.State))
	}
	if e.Procedure != "" {
		codes = append(codes, "in "+e.Procedure)
	}
	text := e.Text
	if e.Line > 0 {
		text = fmt.Sprintf("line %d: %s", e.Line, text)
	}
	if len(codes) > 0 {
		text += " (" + strings.Join(codes, ", ") + ")"
	}
	return text
}

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }

// As lets errors.As find the error as T-SQL would catch it.
func (e *Error) As(target any) bool {
	into, ok := target.(**types.Error)
	if !ok {
		return false
	}
	text := e.Error()
	if e.TSQL == e.Number && e.Number != 0 {
		text = e.Text
	}
	*into = &types.Error{
		Number: cmp.Or(e.TSQL, linkedServerError), Severity: e.Severity, State: max(e.State, 1),
		Message: text, Procedure: e.Procedure, Cause: e.Cause,
	}
	return true
}

// ValueError is a value that could not be read or written exactly.
type ValueError struct {
	// Row counts from 1.
	Row    int64
	Column string
	// Texts holds the whole row as text, if it was a query that could not read it.
	Texts []types.Value
	// Err wraps types.ErrRange, types.ErrInexact or types.ErrSyntax where one applies.
	Err error
}

// Error names the row, the column and the cause.
func (e *ValueError) Error() string {
	return fmt.Sprintf("row %d, column %q: %v", e.Row, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *ValueError) Unwrap() error { return e.Err }
