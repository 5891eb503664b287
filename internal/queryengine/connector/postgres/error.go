package postgres

import (
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// tsqlNumbers gives SQL Server's number for the same fault.
var tsqlNumbers = map[string]int{
	"22001": 8152, "22003": 8115, "22007": 241, "22008": 242, "22012": 8134, "22P02": 245, "21000": 512,
	"23502": 515, "23503": 547, "23505": 2627, "23514": 547,
	"40P01": 1205, "42501": 229, "42601": 102, "42703": 207, "42P01": 208, "42P07": 2714, "55P03": 1222, "P0001": 50000,
}

func serverError(e *pgconn.PgError) *connector.Error {
	failure := &connector.Error{Message: message(e), TSQL: tsqlNumbers[e.Code]}
	if e.Where != "" {
		failure.Text += "\nCONTEXT: " + e.Where
	}
	switch {
	case failure.Severity == connector.SeverityFatal:
		failure.Cause = connector.ErrConnectionLost
	case e.Code == "42703", e.Code == "42P01", e.Code == "42883", e.Code == "42804":
		failure.Cause = connector.ErrChanged
	}
	return failure
}

func message(e *pgconn.PgError) connector.Message {
	m := connector.Message{SQLState: e.Code, Text: e.Message}
	switch e.SeverityUnlocalized {
	case "WARNING":
		m.Severity = connector.SeverityWarning
	case "ERROR":
		m.Severity = connector.SeverityError
	case "FATAL", "PANIC":
		m.Severity = connector.SeverityFatal
	}
	if e.Detail != "" {
		m.Text += "\nDETAIL: " + e.Detail
	}
	if e.Hint != "" {
		m.Text += "\nHINT: " + e.Hint
	}
	return m
}

// linesBefore counts the line breaks before an error's position, which counts characters from 1.
func linesBefore(text string, position int32) int {
	for at := range text {
		if position--; position <= 0 {
			return strings.Count(text[:at], "\n")
		}
	}
	return strings.Count(text, "\n")
}
