package mssql

import (
	"errors"
	"fmt"

	mssqldb "github.com/microsoft/go-mssqldb"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

const (
	errNoSuchSession = 6106
	// keptErrors limits how many of one batch's errors are reported.
	keptErrors = 20
)

var causes = map[int32]error{207: connector.ErrChanged, 208: connector.ErrChanged, 4060: connector.ErrNotFound}

func translate(err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[mssqldb.Error](err); ok {
		return serverError(all(e), sqltext.Statement{})
	}
	return session.Lost(err)
}

func all(e mssqldb.Error) []mssqldb.Error {
	if len(e.All) > 0 {
		return e.All
	}
	return []mssqldb.Error{e}
}

// serverError leads with the first error. The last is often just "BACKUP DATABASE is terminating abnormally".
func serverError(list []mssqldb.Error, in sqltext.Statement) *connector.Error {
	first := list[0]
	failure := &connector.Error{Message: message(first, in), TSQL: int(first.Number), State: int(first.State), Cause: causes[first.Number]}
	if first.ProcName != "" {
		failure.Procedure = fmt.Sprintf("%s at line %d", first.ProcName, first.LineNo)
	}
	for i, e := range list {
		if i > 0 {
			failure.Text += fmt.Sprintf("\nthen error %d: %s", e.Number, e.Message)
		}
		if e.Class >= connector.SeverityFatal {
			failure.Cause = connector.ErrConnectionLost
		}
	}
	return failure
}

func message(e mssqldb.Error, in sqltext.Statement) connector.Message {
	m := connector.Message{Number: int(e.Number), Severity: int(e.Class), Text: e.Message, Line: in.Line}
	// Inside a procedure that was called, lines count from that procedure's start.
	if ours := e.ProcName == "" || in.Verb == "CREATE" || in.Verb == "ALTER"; ours && in.Line > 0 && e.LineNo > 0 {
		m.Line += int(e.LineNo) - 1
	}
	return m
}
