package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
)

// Source is the part of a connector.Source that needs no catalogue. It is also a Writer and a Scripter.
type Source struct {
	server Server
	// Scripts and the engine have a pool each. The engine's has no limit, since one query may read
	// many tables at once and would otherwise wait for itself.
	scripts, engine *pool
}

// Server is what a connector tells New.
type Server struct {
	Dialect connector.Dialect
	Dial    func(context.Context, Target) (Conn, error)
	// Version is a query for the product and its version.
	Version string
	// LabelsAtLogin says that a connection's label cannot change.
	LabelsAtLogin bool
}

// How many connections may be starting, or on statements that have only just begun.
// Fewer would cost less to open, but share each of the server's disk syncs among fewer commits.
const (
	youngScripts = 16
	youngQueries = 32
)

// New returns a source that connects on first use.
func New(config connector.Config, server Server) *Source {
	size := connector.DefaultPoolSize
	if config.PoolSize > 0 {
		size = config.PoolSize
	}
	idle := cmp.Or(config.IdleTimeout, connector.DefaultIdleTimeout)
	return &Source{
		server:  server,
		scripts: &pool{dial: server.Dial, idleTimeout: idle, size: size, slots: make(chan struct{}, size), young: make(chan struct{}, youngScripts)},
		engine: &pool{dial: server.Dial, idleTimeout: idle, size: size/2 + 1, young: make(chan struct{}, youngQueries),
			patience: connector.DefaultConnectTimeout},
	}
}

// Dialect implements connector.Source.
func (s *Source) Dialect() connector.Dialect { return s.server.Dialect }

// Close implements connector.Source.
func (s *Source) Close() error {
	s.scripts.close()
	s.engine.close()
	return nil
}

// Ping implements connector.Source.
func (s *Source) Ping(ctx context.Context) (string, error) {
	rows, err := s.Texts(ctx, "", s.server.Version)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", errors.New("the server did not tell its version")
	}
	return rows[0][0], nil
}

// Describe implements connector.Source.
func (s *Source) Describe(ctx context.Context, query connector.Statement) (columns []connector.Column, err error) {
	err = s.with(ctx, query.Database, query.Label, func(l *lease) (err error) {
		l.note(query.SQL)
		columns, err = l.Describe(ctx, query)
		return err
	})
	return columns, err
}

// Query implements connector.Source.
func (s *Source) Query(ctx context.Context, query connector.Statement) (connector.Rows, error) {
	l, err := s.lease(ctx, s.engine, query.Database, query.Label)
	if err != nil {
		return nil, err
	}
	return startQuery(ctx, l, query, true, func(error) { l.release() })
}

// Exec implements connector.Writer.
func (s *Source) Exec(ctx context.Context, statement connector.Statement) (count int64, err error) {
	err = s.with(ctx, statement.Database, statement.Label, func(l *lease) (err error) {
		l.note(statement.SQL)
		if count, err = l.Exec(ctx, statement); err == nil && l.altered {
			err = l.refuseOpenTransaction(ctx)
		}
		return err
	})
	return count, err
}

// Texts runs one of the connector's own small queries, and returns its rows as text, with "" for NULL.
func (s *Source) Texts(ctx context.Context, database, sql string, args ...string) (rows [][]string, err error) {
	err = s.with(ctx, database, connector.Label{}, func(l *lease) (err error) {
		rows, err = Texts(ctx, l, sql, args...)
		return err
	})
	return rows, err
}

// With lends one of the engine's connections.
func (s *Source) With(ctx context.Context, database string, work func(Conn) error) error {
	return s.with(ctx, database, connector.Label{}, func(l *lease) error { return work(l.Conn) })
}

func (s *Source) with(ctx context.Context, database string, label connector.Label, work func(*lease) error) error {
	l, err := s.lease(ctx, s.engine, database, label)
	if err != nil {
		return err
	}
	defer l.release()
	return l.do(ctx, func() error { return work(l) })
}

func (s *Source) lease(ctx context.Context, from *pool, database string, label connector.Label) (*lease, error) {
	target := Target{Database: database, Script: from == s.scripts}
	if s.server.LabelsAtLogin {
		target.Label = label
	}
	l, err := from.lease(ctx, target)
	if err != nil {
		return nil, err
	}
	if err := l.SetLabel(ctx, label); err != nil {
		l.broken = true
		l.release()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("label the connection: %w", err))
	}
	return l, nil
}

// Texts is Source.Texts on a given connection.
func Texts(ctx context.Context, conn Conn, sql string, args ...string) ([][]string, error) {
	statement := sqltext.Statement{Text: sql}
	for i, value := range args {
		statement.Args = append(statement.Args, sqltext.Arg{Name: "p" + strconv.Itoa(i+1), Value: value})
	}
	var sink TextSink
	err := conn.Run(ctx, statement, nil, &sink)
	return sink.Rows, err
}

// TextSink keeps a small result as text, with "" for NULL.
type TextSink struct {
	connector.Discard
	Rows [][]string
}

// Row implements connector.Sink.
func (s *TextSink) Row(values [][]byte) {
	row := make([]string, len(values))
	for i, value := range values {
		row[i] = string(value)
	}
	s.Rows = append(s.Rows, row)
}
