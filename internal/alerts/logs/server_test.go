package logs

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestPresetsReadRealServersLogs(t *testing.T) {
	for _, c := range []struct {
		kind                     testdb.Kind
		format, password, prefix string
		severity                 int
	}{
		{testdb.KindPostgres, "postgres", testdb.Password, "division by zero\nSTATEMENT: SELECT\n\t1/0", eventlog.Error},
		{testdb.KindMySQL, "mysql", "mistyped", "Access denied for user", eventlog.Warning},
	} {
		t.Run(c.format, func(t *testing.T) {
			t.Parallel()
			server := testdb.Own(t, c.kind, testdb.Options{})
			parse, _ := (&Log{Format: c.format}).parser()
			log := &tail{path: filepath.Join(server.Dir, "log"), parse: parse, allow: func(string) error { return nil }}
			events, at, _, err := log.read(t.Context(), position{})
			address := strings.Replace(server.URL(), testdb.Password, c.password, 1)
			if _, refusal := testdb.Open(t, address).Exec("SELECT\n1/0"); refusal == nil {
				t.Fatal("the statement did not fail")
			}
			isWanted := func(e eventlog.Event) bool { return e.Severity == c.severity && strings.HasPrefix(e.Message, c.prefix) }
			for deadline := time.Now().Add(20 * time.Second); !slices.ContainsFunc(events, isWanted); time.Sleep(stillWriting) {
				var more []eventlog.Event
				if err != nil || time.Now().After(deadline) {
					t.Fatalf("read %+v, %v", events, err)
				}
				more, at, _, err = log.read(t.Context(), at)
				events = append(events, more...)
			}
		})
	}
}
