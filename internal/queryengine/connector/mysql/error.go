package mysql

import (
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

// The server's error numbers that are acted on.
const (
	errDatabaseDenied  = 1044
	errUnknownDatabase = 1049
	errUnknownColumn   = 1054
	errUnknownTable    = 1109
	errDuplicateColumn = 1060
	errSyntax          = 1064
	errUnknownSession  = 1094
	errInTransaction   = 1568
	errUnsafeForBinlog = 1592
)

// tsqlNumbers gives SQL Server's number for the same fault.
var tsqlNumbers = map[int]int{
	1048: 515, 1263: 515, 1364: 515, 1050: 2714, 1054: 207, 1062: 2627, 1064: 102, 1142: 229, 1146: 208, 1205: 1222, 1213: 1205,
	1242: 512, 1264: 8115, 1690: 8115, 1365: 8134, 1406: 8152, 1451: 547, 1452: 547, 3819: 547, 4025: 547, 1644: 50000,
}

var causes = map[int]error{
	1040: session.ErrServerFull, 1203: session.ErrServerFull, errUnknownDatabase: connector.ErrNotFound,
	errUnknownColumn: connector.ErrChanged, 1146: connector.ErrChanged,
	1053: connector.ErrConnectionLost, 1153: connector.ErrConnectionLost, 1927: connector.ErrConnectionLost, 4031: connector.ErrConnectionLost,
}

func translate(err error) error {
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*mysql.MySQLError](err)
	switch {
	case ok:
		return serverError(int(e.Number), strings.TrimRight(string(e.SQLState[:]), "\x00"), e.Message)
	case strings.HasSuffix(err.Error(), "is not registered"):
		failure := serverError(0, "", "LOAD DATA LOCAL may not read the daemon's files: load the file with a copy step")
		failure.Cause = connector.ErrConnectionLost
		return failure
	}
	return session.Lost(err)
}

func serverError(number int, state, text string) *connector.Error {
	return &connector.Error{
		Message: connector.Message{Number: number, SQLState: state, Severity: connector.SeverityError, Text: text},
		TSQL:    tsqlNumbers[number], Cause: causes[number],
	}
}
