package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/testdb"
)

// An engine answers queries in which pg.T and my.T name the two servers' tables, and DATE '…' is a date.
type engine func(b *testing.B, query string) [][]any

var (
	pointedWhere = regexp.MustCompile(`WHERE \S+ = \d`)
	tableName    = regexp.MustCompile(`\b(pg|my)\.(\w+)`)
	dateLiteral  = regexp.MustCompile(`DATE ('[^']*')`)
)

func executiveEngine(b *testing.B, set dataSet) engine {
	d := bintest.Start(b)
	d.Apply("servers: {pg: {url: %q}, my: {url: %q}}", set.postgres, set.mysql)
	return func(_ *testing.B, query string) [][]any {
		return ask(d, dateLiteral.ReplaceAllString(tableName.ReplaceAllString(query, "$1...$2"), "$1"))
	}
}

// ask runs T-SQL through the API, and returns the rows of its first result.
func ask(d *bintest.Daemon, query string) [][]any {
	body, _ := json.Marshal(map[string]string{"sql": query})
	var reply struct{ Results []struct{ Rows [][]any } }
	if d.Call("POST", "/query", string(body), &reply); len(reply.Results) == 0 {
		return nil
	}
	return reply.Results[0].Rows
}

func nativeEngine(b *testing.B, address string) engine {
	db := testdb.Open(b, address)
	return func(b *testing.B, query string) (all [][]any) {
		rows, err := db.Query(query)
		bintest.Must(b, err)
		defer rows.Close()
		columns, _ := rows.Columns()
		for rows.Next() {
			row, into := make([]any, len(columns)), make([]any, len(columns))
			for i := range row {
				into[i] = &row[i]
			}
			bintest.Must(b, rows.Scan(into...))
			all = append(all, row)
		}
		bintest.Must(b, rows.Err())
		return all
	}
}

// wrapperEngine is a third database that reads both servers through postgres_fdw and mysql_fdw.
func wrapperEngine(b *testing.B, set dataSet) engine {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/lib/mysql_fdw.so"); len(found) == 0 {
		b.Skip("mysql_fdw is not installed")
	}
	hub := strings.Replace(set.postgres, "/shop", "/hub", 1)
	testdb.Exec(b, set.postgres, "DROP DATABASE IF EXISTS hub WITH (FORCE)", "CREATE DATABASE hub")
	for _, s := range []struct{ name, address, wrapper, options, user, schema string }{
		{"pg", set.postgres, "postgres_fdw", "dbname 'shop', use_remote_estimate 'true'", "user", "public"},
		{"my", set.mysql, "mysql_fdw", "use_remote_estimate 'true'", "username", "shop"},
	} {
		u, _ := url.Parse(s.address)
		testdb.Exec(b, hub, "CREATE EXTENSION "+s.wrapper, "CREATE SCHEMA "+s.name,
			fmt.Sprintf("CREATE SERVER %s FOREIGN DATA WRAPPER %s OPTIONS (host '127.0.0.1', port '%s', fetch_size '10000', %s)", s.name, s.wrapper, u.Port(), s.options),
			fmt.Sprintf("CREATE USER MAPPING FOR CURRENT_USER SERVER %s OPTIONS (%s '%s', password '%s')", s.name, s.user, u.User.Username(), testdb.Password),
			fmt.Sprintf("IMPORT FOREIGN SCHEMA %s FROM SERVER %s INTO %[2]s", s.schema, s.name))
	}
	testdb.Exec(b, hub, "ALTER DATABASE hub SET work_mem = '256MB'", "ALTER DATABASE hub SET statement_timeout = '60s'")
	// Left to itself, the planner asks a server once for each of a large join's rows, and takes many minutes.
	free, hashing := nativeEngine(b, hub), nativeEngine(b, hub+"?enable_nestloop=off&enable_mergejoin=off")
	return func(b *testing.B, query string) [][]any {
		if pointedWhere.MatchString(query) {
			return free(b, query)
		}
		return hashing(b, query)
	}
}

func freeAddress(b *testing.B) *net.TCPAddr {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	bintest.Must(b, err)
	bintest.Must(b, free.Close())
	return free.Addr().(*net.TCPAddr)
}

func trinoEngine(b *testing.B, set dataSet) engine {
	server := testdb.Trino(b, testdb.Options{Durable: true, Catalogs: map[string]string{"pg": set.postgres, "my": set.mysql}})
	return func(b *testing.B, query string) [][]any {
		rows, err := testdb.AskTrino(server.URL(), strings.NewReplacer("pg.", "pg.public.", "my.", "my.shop.").Replace(query))
		bintest.Must(b, err)
		return rows
	}
}
