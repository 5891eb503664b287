package packages_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/api/packages"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestAPackageBuiltInCodeRunsWithNoDaemon(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	p := packages.Package{
		Name:    "export",
		Servers: map[string]packages.Server{"db": {URL: testdb.SQLite(t)}},
		Params:  map[string]string{"who": "nobody"},
		Steps: []packages.Step{
			{Name: "fill", Server: "db", SQL: "CREATE TABLE IF NOT EXISTS t (name text UNIQUE); INSERT INTO t VALUES (@who)", Timeout: time.Minute},
			{Name: "greet", SQL: "PRINT 'beside'", Needs: []string{}},
			{Name: "export", Copy: &packages.Copy{From: "db:t", To: out, ToOptions: map[string]any{"header": false, "newline": "lf"}}},
		},
	}
	var log strings.Builder
	options := packages.Options{Params: map[string]string{"who": "Ann"}, Log: &log}
	result, err := p.Run(t.Context(), options)
	if written, _ := os.ReadFile(out); err != nil || result.Status != "succeeded" || string(written) != "Ann\n" || !strings.Contains(log.String(), "beside") {
		t.Fatalf("%+v, %v, %q\n%s", result, err, written, &log)
	}
	result, err = p.Run(t.Context(), options)
	if err == nil || result.Status != "failed" || !strings.Contains(err.Error(), "UNIQUE") {
		t.Errorf("a failed run gave %+v, %v", result, err)
	}
	p.Steps[0].More = map[string]any{"retrys": 1}
	if _, err = p.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), "retries") {
		t.Errorf("a misspelt key gave %v", err)
	}
}
