package queryengine

import "github.com/executive-sql/executive/internal/queryengine/types"

// Sink receives what a script produces, in order and never concurrently.
// An error from it ends the script, and no CATCH block sees it.
type Sink interface {
	// Columns starts a result set.
	Columns(columns []types.Column) error
	// Rows continues it. The batch is valid only during the call.
	Rows(batch *types.Batch) error
	// Count follows a statement that returned or changed rows, unless NOCOUNT is on.
	Count(rows int64) error
	// Message receives PRINT, warnings, and every error that is not caught.
	Message(m Message) error
}

// Message is something that a script says besides rows. A PRINT has only its Text and place.
type Message struct {
	Number    int    `json:"number"`
	Severity  int    `json:"severity"`
	State     int    `json:"state"`
	Text      string `json:"text"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	Server    string `json:"server,omitempty"`
	Procedure string `json:"procedure,omitempty"`
}

// errorSeverity is the least severity of an error; anything below is information.
const errorSeverity = 11

// IsError reports whether the message is an error rather than information.
func (m Message) IsError() bool { return m.Severity >= errorSeverity }

// String gives an error with its number and place, and information as its bare text.
func (m Message) String() string {
	if !m.IsError() {
		return m.Text
	}
	return (&types.Error{
		Number: m.Number, Severity: m.Severity, State: m.State, Message: m.Text,
		Line: m.Line, Column: m.Column, Server: m.Server, Procedure: m.Procedure,
	}).Error()
}

func messageOf(e *types.Error) Message {
	return Message{
		Number: e.Number, Severity: e.Severity, State: e.State, Text: e.Message,
		Line: e.Line, Column: e.Column, Server: e.Server, Procedure: e.Procedure,
	}
}

// Discard is a Sink that drops everything.
type Discard struct{}

// Columns drops a result's heading.
func (Discard) Columns([]types.Column) error { return nil }

// Rows drops rows.
func (Discard) Rows(*types.Batch) error { return nil }

// Count drops a count.
func (Discard) Count(int64) error { return nil }

// Message drops a message.
func (Discard) Message(Message) error { return nil }
