package trino

import (
	"fmt"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// A failure is an error as the coordinator reports it.
type failure struct {
	Message   string
	ErrorCode int
	ErrorName string
}

// Trino's codes.
const (
	errNotFound        = 5
	errNotSupported    = 13
	errCatalogNotFound = 44
)

// tsqlNumbers gives SQL Server's number for the same fault.
var tsqlNumbers = map[string]int{
	"SYNTAX_ERROR": 102, "COLUMN_NOT_FOUND": 207, "TABLE_NOT_FOUND": 208, "SCHEMA_NOT_FOUND": 208, "CATALOG_NOT_FOUND": 208, "PERMISSION_DENIED": 229,
	"INVALID_CAST_ARGUMENT": 245, "SUBQUERY_MULTIPLE_ROWS": 512, "CONSTRAINT_VIOLATION": 515, "TABLE_ALREADY_EXISTS": 2714,
	"NUMERIC_VALUE_OUT_OF_RANGE": 8115, "DIVISION_BY_ZERO": 8134,
}

func (f *failure) translate() *connector.Error {
	e := &connector.Error{
		Message: connector.Message{Number: f.ErrorCode, Severity: connector.SeverityError, Text: fmt.Sprintf("%s: %s", f.ErrorName, f.Message)},
		TSQL:    tsqlNumbers[f.ErrorName],
	}
	if e.TSQL == 207 || e.TSQL == 208 {
		e.Cause = connector.ErrChanged
	}
	return e
}
