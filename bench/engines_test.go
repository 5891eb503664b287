package bench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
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
	tableName   = regexp.MustCompile(`\b(pg|my)\.(\w+)`)
	dateLiteral = regexp.MustCompile(`DATE ('[^']*')`)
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
	return nativeEngine(b, hub)
}

func freeAddress(b *testing.B) *net.TCPAddr {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	bintest.Must(b, err)
	bintest.Must(b, free.Close())
	return free.Addr().(*net.TCPAddr)
}

// trinoEngine runs one node from the installation that TRINO_HOME names, on the java of JAVA_HOME or the path.
func trinoEngine(b *testing.B, set dataSet) engine {
	home, dir, address := os.Getenv("TRINO_HOME"), b.TempDir(), freeAddress(b)
	if home == "" {
		b.Skip("TRINO_HOME names no Trino server")
	}
	catalog := func(connector, address, database string) string {
		u, _ := url.Parse(address)
		return fmt.Sprintf("connector.name=%s\nconnection-url=jdbc:%[1]s://%s%s\nconnection-user=%s\nconnection-password=%s\n",
			connector, u.Host, database, u.User.Username(), testdb.Password)
	}
	bintest.Must(b, errors.Join(
		os.MkdirAll(dir+"/etc/catalog", 0o700), os.Mkdir(dir+"/plugin", 0o700),
		os.Symlink(home+"/plugin/postgresql", dir+"/plugin/postgresql"), os.Symlink(home+"/plugin/mariadb", dir+"/plugin/mariadb"),
		os.WriteFile(dir+"/etc/catalog/pg.properties", []byte(catalog("postgresql", set.postgres, "/shop")), 0o600),
		os.WriteFile(dir+"/etc/catalog/my.properties", []byte(catalog("mariadb", set.mysql, "")), 0o600),
		os.WriteFile(dir+"/etc/config.properties", fmt.Appendf(nil,
			"node.environment=bench\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\nhttp-server.http.port=%d\ndiscovery.uri=http://%s\n", address.Port, address), 0o600),
	))
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	cmd := exec.Command(peer(b, java), "-Xmx8G", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", home+"/lib/*", "io.trino.server.TrinoServer")
	cmd.Dir = dir
	bintest.Must(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	bintest.Eventually(b, "Trino is ready", func() bool {
		_, err := askTrino(address.String(), "SELECT count(*) FROM my.shop.customers")
		return err == nil
	})
	return func(b *testing.B, query string) [][]any {
		rows, err := askTrino(address.String(), strings.NewReplacer("pg.", "pg.public.", "my.", "my.shop.").Replace(query))
		bintest.Must(b, err)
		return rows
	}
}

func askTrino(host, query string) (rows [][]any, err error) {
	for method, next := "POST", "http://"+host+"/v1/statement"; next != ""; method, query = "GET", "" {
		request, _ := http.NewRequest(method, next, strings.NewReader(query))
		request.Header.Set("X-Trino-User", "bench")
		response, err := bintest.Client.Do(request)
		if err != nil {
			return nil, err
		}
		var page struct {
			NextURI string
			Data    [][]any
			Error   struct{ Message string }
		}
		if err := cmp.Or(json.NewDecoder(response.Body).Decode(&page), response.Body.Close()); err != nil || page.Error.Message != "" {
			return nil, fmt.Errorf("%s: %w", page.Error.Message, err)
		}
		rows, next = append(rows, page.Data...), page.NextURI
	}
	return rows, nil
}
