package servers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// primaryQueries give 1 on a primary and 0 on a standby, and need no privilege.
var primaryQueries = map[connector.Dialect]string{
	connector.Postgres: "SELECT CASE WHEN pg_is_in_recovery() THEN 0 ELSE 1 END",
	// Newer MariaDB has words for read_only. Aurora marks its readers with innodb_read_only.
	connector.MySQL: "SELECT CASE WHEN CAST(@@global.read_only AS char) IN ('0', 'OFF') AND CAST(@@global.innodb_read_only AS char) IN ('0', 'OFF') THEN 1 ELSE 0 END",
	// A secondary that is not readable, a mirror and a database that is restoring refuse the connection instead.
	connector.SQLServer: "SELECT CASE WHEN DATABASEPROPERTYEX(DB_NAME(), 'Updateability') = 'READ_WRITE' THEN 1 ELSE 0 END",
	connector.Oracle:    "SELECT CASE WHEN SYS_CONTEXT('USERENV', 'DATABASE_ROLE') = 'PRIMARY' THEN 1 ELSE 0 END FROM dual",
}

const (
	// choiceLife is how long work that does not insist on the primary keeps to one answer.
	choiceLife = time.Second
	// rivalWait is how long the other hosts have, once a primary is found, to say that they are one too.
	rivalWait   = 2 * time.Second
	roleTimeout = 20 * time.Second
)

type choice struct {
	source connector.Source
	at     time.Time
}

// Any returns the primary or, while there is none, the first standby that answers.
func (h *Hosts) Any(ctx context.Context) (connector.Source, error) {
	if len(h.all) == 1 {
		return h.all[0].source, nil
	}
	if recent := h.recent.Load(); recent != nil && time.Since(recent.at) < choiceLife {
		return recent.source, nil
	}
	found := h.survey(ctx, "")
	source, err := found.primary(ctx)
	if len(found.primaries) == 0 && len(found.standbys) > 0 && ctx.Err() == nil {
		source, err = found.standbys[0].source, nil
	}
	if err == nil {
		h.recent.Store(&choice{source, time.Now()})
	}
	return source, err
}

// Primary returns the host that now says that it is the primary of a database, or of the default one.
func (h *Hosts) Primary(ctx context.Context, database string) (connector.Source, error) {
	if only := h.all[0].source; primaryQueries[only.Dialect()] == "" {
		return only, nil
	}
	return h.survey(ctx, database).primary(ctx)
}

// For returns the host for a step that uses the named server.
func (h *Hosts) For(ctx context.Context, name string, spec *step.Spec) (source connector.Source, err error) {
	switch {
	case spec.Primary && store.Fold(name) == store.Fold(spec.Server):
		source, err = h.Primary(ctx, spec.Database)
	case spec.Primary && len(h.all) > 1:
		source, err = h.Primary(ctx, "")
	default:
		source, err = h.Any(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("server %q: %w", name, err)
	}
	return source, nil
}

// A survey is what the hosts said of themselves, in their order.
type survey struct {
	primaries, standbys []*host
	notes               []string
}

// primary refuses two, since writing to the one that should have stepped down would lose the work.
func (s survey) primary(ctx context.Context) (connector.Source, error) {
	switch len(s.primaries) {
	case 0:
		return nil, s.failure(ctx, "no host is the primary")
	case 1:
		return s.primaries[0].source, nil
	}
	return nil, s.failure(ctx, "more than one host takes writes, so it is not known which is the primary")
}

func (s survey) failure(ctx context.Context, what string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fmt.Errorf("%s (%s)", what, strings.Join(s.notes, "; "))
}

var errSilent = errors.New("no answer")

// survey asks all hosts at once. With a primary in hand, it does not wait for a host that was down.
func (h *Hosts) survey(ctx context.Context, database string) (s survey) {
	type answer struct {
		at      int
		primary bool
		err     error
	}
	answers, arrived := make([]answer, len(h.all)), make(chan answer, len(h.all))
	for i, one := range h.all {
		answers[i] = answer{at: i, err: errSilent}
		go func() {
			primary, err := one.isPrimary(database)
			arrived <- answer{i, primary, err}
		}()
	}
	awaited := func(a answer) bool { return errors.Is(a.err, errSilent) && !h.all[a.at].down.Load() }
	var enough <-chan time.Time
	for left := len(h.all); left > 0 && (enough == nil || slices.ContainsFunc(answers, awaited)); left-- {
		select {
		case a := <-arrived:
			if answers[a.at] = a; a.primary && enough == nil {
				enough = time.After(rivalWait)
			}
		case <-enough:
			left = 0
		case <-ctx.Done():
			left = 0
		}
	}
	for i, one := range h.all {
		switch a := answers[i]; {
		case a.err != nil:
			s.notes = append(s.notes, fmt.Sprintf("%s: %v", one.name, a.err))
		case a.primary:
			s.primaries, s.notes = append(s.primaries, one), append(s.notes, one.name+" takes writes")
		default:
			s.standbys, s.notes = append(s.standbys, one), append(s.notes, one.name+" is read-only")
		}
	}
	return s
}

// isPrimary shares one question among all who ask at once. It outlasts them, so that a host which comes back is noticed.
func (one *host) isPrimary(database string) (bool, error) {
	question := connector.Statement{SQL: primaryQueries[one.source.Dialect()], Columns: []types.Column{{Name: "is_primary", Type: types.Of(types.Int)}}}
	if one.source.Dialect() == connector.SQLServer {
		question.Database = database
	}
	answer, err, _ := one.asking.Do(question.Database, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), roleTimeout)
		defer cancel()
		late := time.AfterFunc(rivalWait, func() { one.down.Store(true) })
		rows, err := connector.Collect(one.source.Query(ctx, question))
		late.Stop()
		if err == nil {
			one.down.Store(false)
		}
		return err == nil && len(rows) == 1 && rows[0][0].Int() == 1, err
	})
	return answer.(bool), err
}
