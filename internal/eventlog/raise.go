package eventlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// The limits of events from outside.
const (
	MaxBatch   = 10_000   // events in one call
	MaxMessage = 32 << 10 // bytes
	MaxName    = 256      // bytes of a source, server or database
)

// Raise adds events from outside, all or none, and returns once they and their
// consequences are on disk. It returns the slice that it was given, with ids and times filled in.
func (l *Log) Raise(ctx context.Context, p auth.Principal, batch ...Event) ([]Event, error) {
	if err := p.Require(auth.Operator, "raise an event"); err != nil {
		return nil, err
	}
	if len(batch) > MaxBatch {
		return nil, fault.Invalid.Errorf("%d events are more than the limit of %d at a time", len(batch), MaxBatch)
	}
	for i := range batch {
		if err := batch[i].checkOutsider(); err != nil && len(batch) == 1 {
			return nil, fault.Invalid.Errorf("%w", err)
		} else if err != nil {
			return nil, fault.Invalid.Errorf("event %d: %w", i+1, err)
		}
	}
	l.clean(batch)
	if err := l.db.Update(ctx, func(tx *store.Tx) error { return l.append(tx, batch) }); err != nil {
		return nil, err
	}
	return batch, nil
}

func (e *Event) checkOutsider() error {
	source := strings.TrimSpace(e.Source)
	switch {
	case e.Number == 0 && e.Message == "":
		return errors.New("an event needs a number or a message")
	case e.Number < 0 || e.Number > math.MaxInt32:
		return fmt.Errorf("number %d is not between 0 and %d", e.Number, math.MaxInt32)
	case IsOwnNumber(e.Number):
		return fmt.Errorf("number %d is kept for Executive's own events; use 50000 or above", e.Number)
	case e.Severity < Information || e.Severity > MaxSeverity:
		return fmt.Errorf("severity %d is not between 0 and %d", e.Severity, MaxSeverity)
	case len(e.Message) > MaxMessage:
		return fmt.Errorf("the message is longer than the limit of %d KB", MaxMessage>>10)
	case !isName(e.Source) || !isName(e.Server) || !isName(e.Database):
		return fmt.Errorf("a source, server or database is UTF-8 text of at most %d bytes", MaxName)
	case source != "" && slices.ContainsFunc(OwnSources, func(own string) bool { return strings.EqualFold(own, source) }):
		return fmt.Errorf("source %q is kept for Executive's own events; name your program instead", e.Source)
	case e.Task != "" || e.Run != 0 || len(e.Cause) > 0:
		return errors.New("only Executive sets an event's task, run and cause")
	}
	return nil
}

func isName(text string) bool { return len(text) <= MaxName && utf8.ValidString(text) }
