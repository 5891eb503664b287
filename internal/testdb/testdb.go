// Package testdb gives tests and benchmarks real database servers.
//
// The first call in a test binary starts a throw-away server on loopback, which
// ends with the process. Every call returns the URL of a new, empty database.
// A test is skipped when the server is not installed, unless
// EXECUTIVE_TEST_REQUIRE=1, which makes that a failure.
//
// EXECUTIVE_TEST_POSTGRES, EXECUTIVE_TEST_MYSQL and EXECUTIVE_TEST_SQLSERVER
// may hold the URL of an existing server, with a login that can create databases.
package testdb

import (
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Kind is a database product, named by its URL scheme.
type Kind string

// The products that tests can ask for.
const (
	KindPostgres  Kind = "postgres"
	KindMySQL     Kind = "mysql"
	KindSQLServer Kind = "sqlserver"
	KindTrino     Kind = "trino"
)

// ErrNotInstalled says that this machine cannot start a server of some kind.
var ErrNotInstalled = errors.New("not installed")

var shared = map[Kind]func() (*Server, error){
	KindPostgres:  sync.OnceValues(func() (*Server, error) { return Start(KindPostgres, Options{}) }),
	KindMySQL:     sync.OnceValues(func() (*Server, error) { return Start(KindMySQL, Options{}) }),
	KindSQLServer: sync.OnceValues(func() (*Server, error) { return Start(KindSQLServer, Options{}) }),
}

// Postgres returns the URL of a new PostgreSQL database, password included.
func Postgres(t testing.TB) string {
	t.Helper()
	return New(t, KindPostgres)
}

// MySQL returns the URL of a new MariaDB or MySQL database, password included.
func MySQL(t testing.TB) string {
	t.Helper()
	return New(t, KindMySQL)
}

// SQLServer returns the URL of a new database on the server that EXECUTIVE_TEST_SQLSERVER
// names. Without that variable the test is always skipped.
func SQLServer(t testing.TB) string {
	t.Helper()
	if os.Getenv(KindSQLServer.variable()) == "" {
		t.Skipf("needs a SQL Server: set %s to its URL", KindSQLServer.variable())
	}
	return New(t, KindSQLServer)
}

// SQLite returns the URL of a new SQLite database in the test's temporary folder.
func SQLite(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return (&url.URL{Scheme: "sqlite", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// New returns the URL of a new database on the test binary's shared server of that kind.
func New(t testing.TB, kind Kind) string {
	t.Helper()
	if admin := os.Getenv(kind.variable()); admin != "" {
		return borrowDatabase(t, kind, admin)
	}
	server, err := shared[kind]()
	require(t, kind, err)
	return server.Database(t)
}

// Own starts a server for one test alone, which may therefore stop and restart it.
func Own(t testing.TB, kind Kind, options Options) *Server {
	t.Helper()
	server, err := Start(kind, options)
	require(t, kind, err)
	t.Cleanup(server.Close)
	return server
}

// Trino starts a Trino server for one test alone. Without TRINO_HOME the test is always skipped, as the server is slow to start.
func Trino(t testing.TB, options Options) *Server {
	t.Helper()
	needTrino(t)
	return Own(t, KindTrino, options)
}

func needTrino(t testing.TB) {
	t.Helper()
	if os.Getenv("TRINO_HOME") == "" {
		t.Skip("needs Trino: set TRINO_HOME to its installation")
	}
}

var sharedTrino = sync.OnceValues(func() (*Server, error) {
	postgres, err := shared[KindPostgres]()
	if err != nil {
		return nil, err
	}
	return Start(KindTrino, Options{Catalogs: map[string]string{"pg": postgres.URL()}})
})

// TrinoSchema returns the URL, with a user of its own, of a new schema in the catalog memory or pg of the test binary's shared Trino.
// EXECUTIVE_TEST_TRINO may name a running one that has those catalogs and tpch.
func TrinoSchema(t testing.TB, catalog string) string {
	t.Helper()
	address := os.Getenv(KindTrino.variable())
	if address == "" {
		needTrino(t)
		server, err := sharedTrino()
		require(t, KindTrino, err)
		address = server.URL()
	}
	u, err := url.Parse(address)
	name := newName()
	if err == nil {
		_, err = AskTrino(address, "CREATE SCHEMA "+catalog+"."+name)
	}
	if err != nil {
		t.Fatal(err)
	}
	u.User, u.Path = url.User(name), "/"+catalog+"/"+name
	return u.String()
}

func require(t testing.TB, kind Kind, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("EXECUTIVE_TEST_REQUIRE") != "1" {
		t.Skipf("needs a %s server: %v", kind, err)
	}
	if err != nil {
		t.Fatalf("start a %s server: %v", kind, err)
	}
}

// borrowDatabase makes a database on someone's lasting server, so it also drops it.
func borrowDatabase(t testing.TB, kind Kind, admin string) string {
	t.Helper()
	name := newName()
	address, err := createDatabase(admin, name)
	if err != nil {
		t.Fatalf("%s: %v", kind.variable(), err)
	}
	drop := map[Kind]string{
		KindPostgres:  "DROP DATABASE " + name + " WITH (FORCE)",
		KindMySQL:     "DROP DATABASE " + name,
		KindSQLServer: "ALTER DATABASE " + name + " SET SINGLE_USER WITH ROLLBACK IMMEDIATE; DROP DATABASE " + name,
	}[kind]
	t.Cleanup(func() { Exec(t, admin, drop) })
	return address
}

func newName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }

func (k Kind) variable() string { return "EXECUTIVE_TEST_" + strings.ToUpper(string(k)) }
