package testdb

import "testing"

func TestDatabasesAreSeparateAndSurviveARestart(t *testing.T) {
	for _, kind := range []Kind{KindPostgres, KindMySQL} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			server := Own(t, kind, Options{})
			first, second := server.Database(t), server.Database(t)
			Exec(t, first, "CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
			Exec(t, second, "CREATE TABLE t (n int); INSERT INTO t VALUES (2)")
			if err := server.Restart(); err != nil {
				t.Fatal(err)
			}
			if got := Value(t, first, "SELECT sum(n) FROM t"); got != "1" {
				t.Errorf("the first database holds %s, want 1", got)
			}
		})
	}
}
