package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// RunScript implements connector.Scripter.
func (s *Source) RunScript(ctx context.Context, script connector.Script, sink connector.Sink) error {
	l, err := s.lease(ctx, s.scripts, script.Database, script.Label)
	if err != nil {
		return err
	}
	defer func() {
		l.altered = l.altered || !l.Clean()
		l.release()
	}()
	statements, err := l.Syntax().Split(script.Text, script.Params)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(statements, needsDatabaseToItself) {
		for _, p := range []*pool{s.scripts, s.engine} {
			p.closeIdle(func(idleConn) bool { return true })
		}
	}
	return l.do(ctx, func() error {
		err := runAll(ctx, l, statements, sink)
		if ctx.Err() != nil || errors.Is(err, connector.ErrConnectionLost) {
			return err
		}
		// If the connection breaks only now, a transaction may have been lost with it, so that fails the script too.
		if ending := l.refuseOpenTransaction(ctx); err == nil {
			return ending
		}
		return err
	})
}

func runAll(ctx context.Context, conn Conn, statements []sqltext.Statement, sink connector.Sink) error {
	for i, statement := range statements {
		for range statement.Times {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := conn.Run(ctx, statement, statements[i+1:], sink)
			if failure, ok := errors.AsType[*connector.Error](err); ok && failure.Line == 0 {
				failure.Line = statement.Line
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// needsDatabaseToItself spots statements that our own idle connections would make fail.
func needsDatabaseToItself(s sqltext.Statement) bool {
	return slices.Contains([]string{"CREATE", "ALTER", "DROP", "RESTORE", "USE", "IF"}, s.Verb) &&
		strings.Contains(strings.ToUpper(s.Text), "DATABASE")
}
