package execute

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/sqlgen"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// How long a table's description is believed. A view may name hundreds of tables, of which a query needs one.
const (
	tableLife       = 2 * time.Second
	tableLifeInView = time.Minute
	maxDescriptions = 20_000
)

// descriptions remembers what servers have said of their tables.
type descriptions struct {
	mu    sync.Mutex
	known map[descriptionKey]description
}

type descriptionKey struct {
	source connector.Source
	name   connector.Name
}

type description struct {
	key   descriptionKey
	table *connector.Table
	read  time.Time
	// remembered says that it was read before the present statement.
	remembered, inView bool
}

func (ds *descriptions) get(ctx context.Context, key descriptionKey, inView bool) (description, error) {
	if key.source.Dialect() == connector.NoSQL {
		// A file may be replaced at any moment, and nothing would show it.
		table, err := key.source.Table(ctx, key.name)
		return description{key: key, table: table}, err
	}
	ds.mu.Lock()
	d, known := ds.known[key]
	ds.mu.Unlock()
	d.remembered, d.inView = true, inView
	if age := time.Since(d.read); known && (age < tableLife || inView && age < tableLifeInView) {
		return d, nil
	}
	table, err := key.source.Table(ctx, key.name)
	switch {
	case err == nil:
		d = description{key: key, table: table, inView: inView}
	case !known || !inView || errors.Is(err, connector.ErrNotFound) || ctx.Err() != nil:
		return d, err
	}
	// A member of a view that is down keeps its last description, and fails only the queries that need it.
	d.read = time.Now()
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.known == nil || len(ds.known) >= maxDescriptions {
		ds.known = map[descriptionKey]description{}
	}
	ds.known[key] = d
	return d, nil
}

func (ds *descriptions) forget(key descriptionKey) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	delete(ds.known, key)
}

func (ds *descriptions) forgetAll() {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	clear(ds.known)
}

func siteAt(server Server, database string) *plan.Site {
	site := &plan.Site{
		Server: server.Name, Source: server.Source, Dialect: server.Source.Dialect(),
		CollationCompatible: server.CollationCompatible, Timeout: server.QueryTimeout,
	}
	if site.Dialect == connector.Postgres {
		site.Database = database
	}
	return site
}

func (st *statement) remoteTable(server Server, name connector.Name, inView bool) (*plan.Table, error) {
	d, err := st.describe(descriptionKey{server.Source, name}, inView)
	if errors.Is(err, connector.ErrNotFound) {
		return nil, types.Errorf(208, "Invalid object name '%s': %w.", title(server, name), err)
	} else if err != nil {
		return nil, fromServer(server.Name, err)
	}
	table := &plan.Table{Table: *d.table, Title: title(server, d.table.Name), Site: siteAt(server, d.table.Name.Database)}
	putIn(&st.described, table, &d)
	return table, nil
}

// describe does not read a table again once the transaction has used its server, where its own locks could be in the way.
func (st *statement) describe(key descriptionKey, inView bool) (description, error) {
	if st.tx == nil || st.tx.implicit {
		return st.engine.descriptions.get(st.ctx, key, inView)
	}
	if d, ok := st.tx.described[key]; ok && st.tx.uses(key.source) {
		d.remembered = false
		return d, nil
	}
	d, err := st.engine.descriptions.get(st.ctx, key, inView)
	if err == nil {
		putIn(&st.tx.described, key, d)
	}
	return d, err
}

func title(server Server, name connector.Name) string {
	return tsql.Name{Server: server.Name, Database: name.Database, Schema: name.Schema, Object: name.Table}.String()
}

// CheckView reports why a view's query could not run.
func (s *Session) CheckView(ctx context.Context, view *tsql.Query) error {
	return s.attempt(ctx, view, func(st *statement) error {
		st.describeAll(view)
		_, err := st.binder.Select(view)
		return err
	})
}

// describeAll reads the descriptions of a view's tables at the same time. The binder meets any error again, and places it.
func (st *statement) describeAll(view *tsql.Query) {
	var group errgroup.Group
	group.SetLimit(maxAtOnce)
	if st.inViews == nil {
		st.inViews = map[tsql.TableSource]bool{}
	}
	tsql.Inspect(view, func(n tsql.Node) bool {
		if table, ok := n.(*tsql.Table); ok && table.Name.Server != "" && !st.inViews[table] {
			st.inViews[table] = true
			if server, name, _, err := st.address(table); err == nil && !st.tx.uses(server.Source) {
				group.Go(func() error {
					_, err := st.engine.descriptions.get(st.ctx, descriptionKey{server.Source, name}, true)
					return err
				})
			}
		}
		return true
	})
	_ = group.Wait()
}

func (st *statement) passThrough(server Server, text string) (*plan.Table, error) {
	if err := st.mayChange(server.Name); err != nil {
		return nil, err
	}
	site := siteAt(server, "")
	if tx, err := st.connection(site, false); err != nil {
		return nil, err
	} else if tx != nil {
		return st.readNow(tx, text)
	}
	columns, err := server.Source.Describe(st.ctx, connector.Statement{SQL: text, Label: st.settings.Label})
	if err != nil {
		return nil, fromServer(server.Name, err)
	}
	if len(columns) == 0 {
		return nil, types.Errorf(7357, "The query for linked server '%s' returns no columns.", server.Name)
	}
	return &plan.Table{Table: connector.Table{Columns: columns}, Title: "OPENQUERY(" + server.Name + ")", Site: site, Text: text}, nil
}

// readNow runs a pass-through query at once, because only the transaction's own connection could describe it.
func (st *statement) readNow(tx *enlisted, text string) (table *plan.Table, err error) {
	err = limited(st.ctx, tx.site, func(ctx context.Context) error {
		rows, err := tx.Query(ctx, connector.Statement{SQL: text})
		if err != nil {
			return err
		}
		defer rows.Close()
		held := st.newSpool(rows.Columns())
		held.keep, table = true, held.table()
		defer held.end(nil)
		return connector.EachBatch(rows, func(batch *types.Batch) error { return held.add(copyOf(batch, held.columns)) })
	})
	return table, err
}

// Confirm costs one round trip, where reading the whole description costs several.
func (st *statement) Confirm(table *plan.Table) error {
	d := st.described[table]
	if d == nil || !d.remembered || d.inView || st.tx.uses(table.Site.Source) {
		return nil
	}
	sql, err := sqlgen.Everything(table)
	if err != nil {
		return err
	}
	columns, err := table.Site.Source.Describe(st.ctx, connector.Statement{Database: table.Site.Database, SQL: sql, Label: st.settings.Label})
	if err != nil || !slices.EqualFunc(columns, table.Columns, func(a, b connector.Column) bool { return a.Name == b.Name }) {
		return fmt.Errorf("%s: %w", table.Title, connector.ErrChanged)
	}
	d.remembered = false
	return nil
}

var simpleQuery = regexp.MustCompile(`(?is)^\s*select\s+(.+?)\s+from\s+(\S+?)(?:\s+where\s+(.+?))?[\s;]*$`)

func (st *statement) Writable(source tsql.TableSource) (*plan.Table, []string, error) {
	server, _, text, err := st.address(source)
	if err != nil || text == "" {
		table, err := st.Resolve(source)
		return table, nil, err
	}
	refused := types.Errorf(16955, "A pass-through query can be written to only if it has the form SELECT columns FROM table [WHERE condition].")
	parts := simpleQuery.FindStringSubmatch(text)
	if parts == nil {
		return nil, nil, refused
	}
	name, err := foreignName(server, parts[2])
	if err != nil {
		return nil, nil, refused
	}
	var shown []string
	for item := range strings.SplitSeq(parts[1], ",") {
		if column, err := foreignName(server, item); err == nil {
			shown = append(shown, column.Object)
		} else if parts[1] != "*" {
			return nil, nil, refused
		}
	}
	if server.Source.Dialect() == connector.MySQL {
		name.Database, name.Schema = name.Schema, ""
	}
	table, err := st.remoteTable(server, connector.Name{Database: name.Database, Schema: name.Schema, Table: name.Object}, false)
	if err == nil {
		table.Where = parts[3]
	}
	return table, shown, err
}

// foreignName reads a name as a server's own dialect writes it.
func foreignName(server Server, text string) (tsql.Name, error) {
	if server.Source.Dialect() == connector.Oracle && !strings.Contains(text, `"`) {
		text = strings.ToUpper(text)
	}
	if server.Source.Dialect() == connector.Postgres && !strings.Contains(text, `"`) {
		text = strings.ToLower(text)
	}
	return tsql.ParseName(strings.ReplaceAll(text, "`", `"`))
}

// fromServer makes a T-SQL error of one that a connector returned.
func fromServer(server string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	e, ok := errors.AsType[*types.Error](err)
	if _, badValue := errors.AsType[*connector.ValueError](err); badValue && errors.Is(err, types.ErrRange) {
		e = types.Errorf(8115, "Arithmetic overflow error at %w.", err)
	} else if !ok || badValue {
		e = types.Errorf(7399, "%w", err)
	}
	named := *e
	named.Server = server
	return &named
}

// limited applies a server's query timeout to work.
func limited(ctx context.Context, site *plan.Site, work func(context.Context) error) error {
	if site.Timeout <= 0 {
		return fromServer(site.Server, work(ctx))
	}
	timed, cancel := context.WithTimeout(ctx, site.Timeout)
	defer cancel()
	err := work(timed)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("the server's query timeout of %s expired", site.Timeout)
	}
	return fromServer(site.Server, err)
}
