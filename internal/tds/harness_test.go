package tds_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/testdb"
)

// A gateway is a daemon with the endpoint, two servers and a task.
type gateway struct {
	*apptest.Daemon
	t     *testing.T
	sales string // that server's URL
}

func start(t *testing.T, config app.TDSConfig) *gateway {
	t.Parallel()
	config.Listen = "127.0.0.1:0"
	g := &gateway{t: t, sales: testdb.SQLite(t)}
	g.Daemon = apptest.StartWith(t, app.Config{Dir: datadir.Dir(filepath.Join(t.TempDir(), "data")), TDS: config})
	crm := testdb.SQLite(t)
	testdb.Exec(t, g.sales, "CREATE TABLE orders (id integer PRIMARY KEY, customer integer, amount integer); INSERT INTO orders VALUES (1, 1, 70), (2, 1, 50), (3, 2, 20)")
	testdb.Exec(t, crm, "CREATE TABLE customers (id integer PRIMARY KEY, name text); INSERT INTO customers VALUES (1, 'Zoë'), (2, 'Bob')")
	g.Apply(fmt.Sprintf("servers: {sales: {url: %q}, crm: {url: %q}}\ntasks: {nightly: {steps: [{sql: PRINT 1}]}}", g.sales, crm))
	return g
}

// crossServer lacks the value to compare the customer's name with.
const crossServer = "SELECT SUM(o.amount) AS total FROM sales...orders o JOIN crm...customers c ON c.id = o.customer WHERE c.name = "

// open connects with options in the form of a URL's query.
func (g *gateway) open(token, options string) *sql.DB {
	address := url.URL{Scheme: "sqlserver", User: url.UserPassword("anyone", token), Host: g.TDSAddress(), RawQuery: options}
	db, err := sql.Open("sqlserver", address.String())
	must(g.t, err)
	g.t.Cleanup(func() { _ = db.Close() })
	return db
}

func (g *gateway) verified() string {
	return "encrypt=true&certificate=" + url.QueryEscape(g.Dir.TDSCertificate())
}

// session returns one connection of the administrator's.
func (g *gateway) session() *sql.Conn {
	conn, err := g.open(g.Token, g.verified()).Conn(g.t.Context())
	must(g.t, err)
	g.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

type querier interface {
	QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error)
}

// ask returns every result, with | between values, ; between rows, and / between results.
func ask(ctx context.Context, q querier, text string, args ...any) (string, error) {
	rows, err := q.QueryContext(ctx, text, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var results []string
	for more := true; more; more = rows.NextResultSet() {
		var lines []string
		columns, _ := rows.Columns()
		for rows.Next() {
			values, targets := make([]string, len(columns)), make([]any, len(columns))
			for i := range values {
				targets[i] = shown{&values[i]}
			}
			if err := rows.Scan(targets...); err != nil {
				return "", err
			}
			lines = append(lines, strings.Join(values, "|"))
		}
		results = append(results, strings.Join(lines, ";"))
	}
	return strings.Join(results, "/"), rows.Err()
}

type shown struct{ text *string }

func (s shown) Scan(value any) error {
	text := sql.NullString{}
	err := text.Scan(value)
	if *s.text = text.String; !text.Valid {
		*s.text = "NULL"
	}
	return err
}

func want(t *testing.T, q querier, want, text string, args ...any) {
	t.Helper()
	if got, err := ask(t.Context(), q, text, args...); err != nil || got != want {
		t.Errorf("%.200s\ngave %.200q, %v; want %.200q", text, got, err, want)
	}
}

func wantError(t *testing.T, q querier, number int32, text string, args ...any) (line int32) {
	t.Helper()
	_, err := ask(t.Context(), q, text, args...)
	e, _ := errors.AsType[mssql.Error](err)
	if e.Number != number {
		t.Errorf("%.200s\ngave error %d, %v; want %d", text, e.Number, err, number)
	}
	return e.LineNo
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
