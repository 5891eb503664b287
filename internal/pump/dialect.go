package pump

import (
	"context"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/native"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A dialect writes the SQL that a copy needs.
type dialect connector.Dialect

const (
	postgres  = dialect(connector.Postgres)
	mySQL     = dialect(connector.MySQL)
	sqlite    = dialect(connector.SQLite)
	sqlServer = dialect(connector.SQLServer)
)

func (d dialect) quote(parts ...string) string { return native.Quote(connector.Dialect(d), parts...) }

func (d dialect) arg(n int) string { return native.Placeholder(connector.Dialect(d), n) }

func (d dialect) table(name connector.Name) string {
	if d == mySQL {
		return d.quote(name.Database, name.Table)
	}
	return d.quote(name.Schema, name.Table)
}

// list writes columns' names, each after a prefix such as "t.".
func (d dialect) list(prefix string, names []string) string {
	return d.each(names, ", ", prefix+"%")
}

// each writes a pattern once for every name, which takes the place of its % signs.
func (d dialect) each(names []string, separator, pattern string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = strings.ReplaceAll(pattern, "%", d.quote(name))
	}
	return strings.Join(items, separator)
}

// first writes a query for at most one row. The rest is what follows SELECT.
func (d dialect) first(rest string) string {
	if d == sqlServer {
		return "SELECT TOP (1) " + rest
	}
	return "SELECT " + rest + " LIMIT 1"
}

// A transaction is one on the destination.
type transaction struct {
	connector.Tx
	dialect
}

func statement(sql string, args ...string) connector.Statement {
	s := connector.Statement{SQL: sql}
	for _, arg := range args {
		s.Args = append(s.Args, types.NewText(arg))
	}
	return s
}

// run runs statements in order, up to the first that fails.
func (t transaction) run(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := t.Exec(ctx, statement(sql)); err != nil {
			return err
		}
	}
	return nil
}

func (t transaction) rows(ctx context.Context, sql string, args ...string) ([][]types.Value, error) {
	return connector.Collect(t.Query(ctx, statement(sql, args...)))
}

// attempt runs work under a savepoint. If it fails, that is the refusal, and the transaction goes on without it.
func (t transaction) attempt(ctx context.Context, work func() error) (refusal, err error) {
	save, undo, release := "SAVEPOINT executive_try", []string{"ROLLBACK TO executive_try"}, []string{"RELEASE SAVEPOINT executive_try"}
	if t.dialect == sqlServer {
		save, undo, release = "SAVE TRANSACTION executive_try", []string{"ROLLBACK TRANSACTION executive_try"}, nil
	}
	if err := t.run(ctx, save); err != nil {
		return nil, err
	}
	if refusal = work(); refusal != nil && t.run(ctx, undo...) != nil {
		return nil, refusal // it ended the whole transaction
	}
	return refusal, t.run(ctx, release...)
}
