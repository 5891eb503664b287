package testdb

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"  // registers "pgx"
	_ "github.com/mattn/go-sqlite3"     // registers "sqlite3"
	_ "github.com/microsoft/go-mssqldb" // registers "sqlserver"
)

// Open connects with the product's plain driver, so that a test can prepare and inspect
// a database without the code under test. It is closed when the test ends.
func Open(t testing.TB, address string) *sql.DB {
	t.Helper()
	db, err := Connect(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Exec runs each text in turn, and fails the test on an error. A text may hold several statements.
func Exec(t testing.TB, address string, texts ...string) {
	t.Helper()
	if err := execute(address, texts...); err != nil {
		t.Fatal(err)
	}
}

// Value returns the first value of a query's first row as text, and "NULL" for a null.
func Value(t testing.TB, address, query string) string {
	t.Helper()
	db, err := Connect(address)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var value sql.NullString
	if err := db.QueryRow(query).Scan(&value); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	if !value.Valid {
		return "NULL"
	}
	return value.String
}

// Connect is Open for programs that are not tests.
func Connect(address string) (*sql.DB, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	switch Kind(u.Scheme) {
	case KindPostgres, "postgresql":
		return sql.Open("pgx", address)
	case KindSQLServer:
		return sql.Open("sqlserver", address)
	case KindMySQL:
		config := mysql.NewConfig()
		config.Net, config.Addr, config.DBName = "tcp", u.Host, strings.TrimPrefix(u.Path, "/")
		config.User = u.User.Username()
		config.Passwd, _ = u.User.Password()
		config.TLSConfig = u.Query().Get("tls")
		config.MultiStatements = true
		config.Logger = &mysql.NopLogger{}
		return sql.Open("mysql", config.FormatDSN())
	case "sqlite":
		return sql.Open("sqlite3", "file:"+u.EscapedPath()+"?_busy_timeout=10000")
	}
	return nil, fmt.Errorf("no test client for %s URLs", u.Scheme)
}

func execute(address string, texts ...string) error {
	db, err := Connect(address)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	for _, text := range texts {
		if _, err := db.Exec(text); err != nil {
			return fmt.Errorf("%.200s: %w", text, err)
		}
	}
	return nil
}

func createDatabase(admin, name string) (string, error) {
	u, err := url.Parse(admin)
	if err != nil {
		return "", err
	}
	if Kind(u.Scheme) == KindSQLServer {
		query := u.Query()
		query.Set("database", name)
		u.RawQuery = query.Encode()
	} else {
		u.Path = "/" + name
	}
	return u.String(), execute(admin, "CREATE DATABASE "+name)
}
