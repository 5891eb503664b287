package measure

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/mssql"
	"github.com/executive-sql/executive/internal/queryengine/connector/mysql"
	"github.com/executive-sql/executive/internal/queryengine/connector/postgres"
	"github.com/executive-sql/executive/internal/testdb"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t *testing.T, address string) connector.Source {
	source := must(connector.Drivers{postgres.Driver, mysql.Driver, mssql.Driver}.Open(connector.Config{URL: address}))(t)
	t.Cleanup(func() { _ = source.Close() })
	return source
}

// await takes readings, as a check does, until one is as wanted.
func await(t *testing.T, source connector.Source, ready string, wanted func(float64, error) bool) {
	t.Helper()
	// InnoDB refreshes its tables only after 100 ms without a reader.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(150 * time.Millisecond) {
		value, err := readReady(t.Context(), source, &Spec{Ready: ready})
		if wanted(value, err) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s is still %v, %v", ready, value, err)
		}
	}
}

func between(least, most float64) func(float64, error) bool {
	return func(value float64, err error) bool { return err == nil && least <= value && value <= most }
}

func failsWith(text string) func(float64, error) bool {
	return func(_ float64, err error) bool { return err != nil && strings.Contains(err.Error(), text) }
}

var products = map[string]func(testing.TB) string{"postgres": testdb.Postgres, "mysql": testdb.MySQL, "sqlserver": testdb.SQLServer}

func TestReadyChecksSeeTroubleOnRealServers(t *testing.T) {
	for name, create := range products {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := create(t)
			source, db := open(t, address), testdb.Open(t, address)
			testdb.Exec(t, address, "CREATE TABLE t (n int PRIMARY KEY, m int)", "INSERT INTO t VALUES (1, 1)")
			await(t, source, Unreachable, between(0, 0))
			await(t, source, "connections", between(0.001, 50))
			await(t, source, "space", between(0.001, 1000))
			await(t, source, "blocking", between(0, 0))
			await(t, source, replicationLag, failsWith("is not set up"))

			holder := must(db.BeginTx(t.Context(), &sql.TxOptions{}))(t)
			must(holder.Exec("UPDATE t SET m = 2"))(t)
			waited := make(chan error)
			go func() {
				_, err := db.ExecContext(context.Background(), "UPDATE t SET m = 3")
				waited <- err
			}()
			await(t, source, "blocking", between(1, 30))
			await(t, source, "long_transactions", between(1, 30))
			must(0, holder.Commit())(t)
			must(0, <-waited)(t)
			await(t, source, "blocking", between(0, 0))
		})
	}
}

func TestAQueryGivesANumberOrSaysWhyNot(t *testing.T) {
	for name, create := range products {
		t.Run(name, func(t *testing.T) {
			source := open(t, create(t))
			for text, wanted := range map[string]func(float64, error) bool{
				"SELECT 12.5, 'x'": between(12.5, 12.5),
				"SELECT AVG(n / 7.0) FROM (SELECT 1 AS n UNION ALL SELECT 1) AS t": between(0.14, 0.15),
				"SELECT '42'":               between(42, 42),
				"SELECT 'many'":             failsWith("not a number"),
				"SELECT NULLIF(1, 1)":       failsWith("COALESCE"),
				"SELECT 1 WHERE 1 = 0":      failsWith("no row"),
				"SELECT n FROM never_there": failsWith("never_there"),
			} {
				if value, err := query(t.Context(), source, "", text); !wanted(value, err) {
					t.Errorf("%s gave %v, %v", text, value, err)
				}
			}
		})
	}
}

func asUser(t *testing.T, address, user string) string {
	u := must(url.Parse(address))(t)
	u.User = url.UserPassword(user, testdb.Password)
	return u.String()
}

func TestLagAndLossAreSeenOnAPostgresStandby(t *testing.T) {
	t.Parallel()
	primary := testdb.Own(t, testdb.KindPostgres, testdb.Options{})
	testdb.Exec(t, primary.URL(), "CREATE TABLE t (n int)", "CREATE USER blind PASSWORD '"+testdb.Password+"'")
	await(t, open(t, asUser(t, primary.URL(), "blind")), "long_transactions", failsWith("pg_monitor"))

	standby := testdb.Own(t, testdb.KindPostgres, testdb.Options{Settings: []string{
		fmt.Sprintf("primary_conninfo=host=127.0.0.1 port=%d user=postgres password=%s", primary.Port, testdb.Password),
	}})
	primary.Stop()
	standby.Stop()
	data := filepath.Join(standby.Dir, "data")
	must(0, os.RemoveAll(data))(t)
	must(exec.Command("cp", "-pR", filepath.Join(primary.Dir, "data"), data).CombinedOutput())(t)
	must(0, os.WriteFile(filepath.Join(data, "standby.signal"), nil, 0o666))(t)
	must(0, os.Chmod(filepath.Join(data, "standby.signal"), 0o666))(t)
	must(0, primary.Resume())(t)
	must(0, standby.Resume())(t)

	ahead, behind := open(t, primary.URL()), open(t, standby.URL())
	testdb.Exec(t, primary.URL(), "INSERT INTO t VALUES (1)")
	await(t, ahead, replicationLag, between(0.0000001, 1))
	await(t, behind, replicationLag, between(0, 0))
	testdb.Exec(t, standby.URL(), "SELECT pg_wal_replay_pause()")
	testdb.Exec(t, primary.URL(), "INSERT INTO t VALUES (2)")
	await(t, behind, replicationLag, between(1, 30))
	standby.Stop()
	await(t, behind, Unreachable, failsWith(""))
	await(t, ahead, replicationLag, failsWith("stopped"))
}

func TestLagAndLossAreSeenOnAMariaDBReplica(t *testing.T) {
	t.Parallel()
	primary := testdb.Own(t, testdb.KindMySQL, testdb.Options{Settings: []string{"log-bin=log", "server-id=1"}})
	replica := testdb.Own(t, testdb.KindMySQL, testdb.Options{Settings: []string{"server-id=2"}})
	testdb.Exec(t, replica.URL(), "CREATE USER blind IDENTIFIED BY '"+testdb.Password+"'", "GRANT SELECT ON mysql.* TO blind")
	await(t, open(t, asUser(t, replica.URL(), "blind")), "connections", failsWith("PROCESS"))

	testdb.Exec(t, replica.URL(), fmt.Sprintf("CHANGE MASTER TO master_host = '127.0.0.1', master_port = %d, "+
		"master_user = 'admin', master_password = '%s', master_delay = 600", primary.Port, testdb.Password), "START REPLICA")
	testdb.Exec(t, primary.URL(), "CREATE DATABASE late")
	behind := open(t, replica.URL())
	await(t, behind, replicationLag, between(1, 120))
	testdb.Exec(t, replica.URL(), "STOP REPLICA")
	await(t, behind, replicationLag, failsWith("stopped"))
	replica.Stop()
	await(t, behind, Unreachable, failsWith(""))
}
