package queryengine

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/scalar"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Severities and sizes as SQL Server has them.
const (
	loggedSeverity = 19 // and above: only WITH LOG
	fatalSeverity  = 20
	maxSeverity    = 25
	maxMessage     = 2047
	firstRaisable  = 13000
)

func (s *Session) raiserror(ctx context.Context, statement *tsql.Raiserror) error {
	e, logged, err := s.composeError(ctx, statement)
	if err != nil {
		return err
	}
	if logged {
		if err := s.logEvent(ctx, e.Number, e.Severity, e.Message); err != nil {
			return err
		}
	}
	switch {
	case e.Severity >= fatalSeverity:
		return &failure{err: e, reach: endsEverything}
	case e.Severity >= errorSeverity:
		return &failure{err: e, reach: endsNothing}
	}
	s.say(statement.Pos, e)
	if s.lastError, s.rowCount = 0, 0; statement.SetError {
		s.lastError = e.Number
	}
	return nil
}

func (s *Session) composeError(ctx context.Context, statement *tsql.Raiserror) (e *types.Error, logged bool, err error) {
	e = &types.Error{Number: userError}
	if e.Severity, err = s.evalInt(ctx, statement.Severity); err != nil {
		return nil, false, err
	}
	if e.State, err = s.evalInt(ctx, statement.State); err != nil {
		return nil, false, err
	}
	args := make([]types.Value, 1+len(statement.Args))
	for i, arg := range append([]tsql.Expr{statement.Message}, statement.Args...) {
		if args[i], _, err = s.data.Eval(ctx, arg); err != nil {
			return nil, false, err
		}
	}
	if args[0].Kind().IsNumeric() {
		number, err := scalar.Convert(args[0], intType)
		if err != nil {
			return nil, false, err
		}
		if e.Number = int(number.Int()); e.Number < firstRaisable || e.Number == userError {
			return nil, false, types.Errorf(2732, "Error number %d is invalid. The number must be from 13000 through 2147483647 and it cannot be 50000.", e.Number)
		}
	}
	message, err := s.formatMessage(ctx, args[0], args[1:])
	if err != nil {
		return nil, false, err
	}
	if e.Severity < 0 {
		e.Severity = message.Severity
	}
	if e.State < 0 {
		e.State = 1
	}
	e.Message, e.Severity, logged = shorten(message.Text), min(e.Severity, maxSeverity), statement.Log || message.Logged
	if e.Severity >= loggedSeverity && !logged {
		return nil, false, types.Errorf(2754, "Error severity levels greater than 18 can only be specified using the WITH LOG option.")
	}
	return e, logged, nil
}

// formatMessage fills in a text, or the message of a number. A number that has no
// message still works, so that an alert can be raised with no preparation.
func (s *Session) formatMessage(ctx context.Context, format types.Value, args []types.Value) (message Object, err error) {
	text, err := scalar.Convert(format, textType)
	if err != nil {
		return message, err
	}
	if message.Text = text.Str(); format.Kind().IsNumeric() {
		stored, err := s.object(ctx, messageKey(text.Str()))
		if err != nil {
			return message, err
		}
		if stored == nil {
			return Object{Severity: 16, Text: defaultMessage(text.Str(), args)}, nil
		}
		message = *stored
	}
	message.Text, err = scalar.FormatMessage(message.Text, args)
	return message, err
}

func defaultMessage(number string, args []types.Value) string {
	if len(args) == 0 {
		return fmt.Sprintf("Error %s was raised.", number)
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.String()
	}
	return fmt.Sprintf("Error %s was raised: %s", number, strings.Join(texts, ", "))
}

func shorten(message string) string {
	if runes := []rune(message); len(runes) > maxMessage {
		return string(runes[:maxMessage-3]) + "..."
	}
	return message
}

func (s *Session) throw(ctx context.Context, statement *tsql.Throw) (err error) {
	if statement.Number == nil {
		return &failure{err: s.frame.handling(), reach: endsBatch, placed: true}
	}
	e := &types.Error{Severity: 16}
	if e.Number, err = s.evalInt(ctx, statement.Number); err != nil {
		return err
	}
	if e.Number < userError {
		return types.Errorf(35100, "Error number %d in the THROW statement is outside the valid range. Specify an error number in the valid range of 50000 to 2147483647.", e.Number)
	}
	if e.Message, err = s.evalText(ctx, statement.Message); err != nil {
		return err
	}
	if e.State, err = s.evalInt(ctx, statement.State); err != nil {
		return err
	}
	return &failure{err: e, reach: endsBatch}
}

func (s *Session) logEvent(ctx context.Context, number, severity int, message string) error {
	if s.host.Events == nil {
		return unavailable("write to the event log")
	}
	event := Event{Number: number, Severity: severity, Message: message}
	if s.options.Database != defaultDatabase || s.options.choseDatabase {
		event.Database = s.options.Database
	}
	return s.host.Events.LogEvent(ctx, event)
}

var eventSeverities = map[string]int{"informational": 0, "warning": 10, "error": 16}

func xpLogEvent(ctx context.Context, s *Session, args arguments) error {
	severity, ok := eventSeverities[strings.ToLower(args.text("@severity"))]
	switch number := args.number("@error_number"); {
	case !ok:
		return types.Errorf(15600, "The severity for xp_logevent is 'informational', 'warning' or 'error'.")
	case number < userError:
		return types.Errorf(15600, "The error number for xp_logevent must be 50000 or more.")
	default:
		return s.logEvent(ctx, number, severity, shorten(args.text("@message")))
	}
}

func messageKey(number string) string { return "message/" + number }

func spAddMessage(ctx context.Context, s *Session, args arguments) error {
	m := Object{Kind: MessageObject, Name: strconv.Itoa(args.number("@msgnum")), Severity: args.number("@severity"), Text: args.text("@msgtext")}
	m.Key = messageKey(m.Name)
	existing, err := s.object(ctx, m.Key)
	switch {
	case err != nil:
		return err
	case args.number("@msgnum") <= userError:
		return types.Errorf(15040, "User-defined error messages must have an ID greater than 50000.")
	case m.Severity < 1 || m.Severity > maxSeverity:
		return types.Errorf(15041, "User-defined error messages must have a severity level between 1 and 25.")
	case args.text("@lang") != "" && !isEnglish(args.text("@lang")):
		return types.Errorf(15033, "Messages are kept in one language: leave @lang out.")
	case existing != nil && !strings.EqualFold(args.text("@replace"), "replace"):
		return types.Errorf(15043, "You must specify 'REPLACE' to overwrite an existing message.")
	}
	if m.Logged, err = args.flag("@with_log"); err != nil {
		return err
	}
	return s.change(ctx, change{m.Key, &m})
}

func spDropMessage(ctx context.Context, s *Session, args arguments) error {
	key := messageKey(strconv.Itoa(args.number("@msgnum")))
	switch existing, err := s.object(ctx, key); {
	case err != nil:
		return err
	case existing == nil:
		return types.Errorf(15179, "The message number %d does not exist.", args.number("@msgnum"))
	}
	return s.change(ctx, change{key: key})
}
