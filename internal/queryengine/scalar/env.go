package scalar

import (
	"cmp"
	"time"
)

// Env holds the settings of a connection that change what functions return. The zero Env, and a nil one,
// have SQL Server's defaults. Funcs read it when they are called, so change it only between statements.
type Env struct {
	// Now gives the time for GETDATE and its kin, in the server's zone. It defaults to time.Now.
	Now func() time.Time
	// DateFirst is the first day of the week, from 1 (Monday) to 7 (Sunday, the default).
	DateFirst int
	// DateFormat is the order of the parts of a date in figures: mdy (the default), dmy, ymd, ydm, myd or dym.
	DateFormat string
	// ConcatNullAsEmpty is SET CONCAT_NULL_YIELDS_NULL OFF. It is read by Resolve.
	ConcatNullAsEmpty bool
	// Message finds the text of a numbered message for FORMATMESSAGE.
	Message func(number int) (text string, ok bool)

	random generator
}

func (e *Env) now() time.Time {
	if e == nil || e.Now == nil {
		return time.Now()
	}
	return e.Now()
}

func (e *Env) dateFirst() int {
	if e == nil {
		return 7
	}
	return cmp.Or(e.DateFirst, 7)
}

func (e *Env) dateFormat() string {
	if e == nil {
		return "mdy"
	}
	return cmp.Or(e.DateFormat, "mdy")
}
