package sqlite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/connectortest"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/testdb"
)

func fresh(t *testing.T, setup ...string) (*Source, string) {
	address := testdb.SQLite(t)
	testdb.Exec(t, address, setup...)
	return connectortest.Open(t, Open, connector.Config{URL: address}), address
}

func TestAMissingFileIsCreatedOnlyOnRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new file.db")
	for _, options := range []string{"", "?mode=ro", "?mode=rwc"} {
		_, err := connectortest.Open(t, Open, connector.Config{URL: "sqlite:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") + options}).Ping(t.Context())
		_, missing := os.Stat(path)
		if asked := options == "?mode=rwc"; (missing == nil) != asked || (err == nil) != asked || !asked && !strings.Contains(err.Error(), "mode=rwc") {
			t.Errorf("%q gave %v, and the file is %v", options, err, missing)
		}
	}
}

func TestARefusedFolderIsOutOfReachOfEveryStatement(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	private := filepath.Join(dir, "private")
	if err := errors.Join(os.MkdirAll(filepath.Join(private, "inner"), 0o700), os.WriteFile(filepath.Join(private, "state.db"), nil, 0o600),
		os.Symlink(filepath.Join(private, "inner"), filepath.Join(dir, "link")), os.Symlink(filepath.Join(private, "new.db"), filepath.Join(dir, "dangling"))); err != nil {
		t.Skipf("needs symbolic links: %v", err)
	}
	t.Chdir(dir)
	source := connectortest.Open(t, Open, connector.Config{URL: testdb.SQLite(t), AllowFile: func(path string) error {
		if strings.HasPrefix(path, private) {
			return errors.New("that folder is private")
		}
		return nil
	}})
	params := map[string]string{"bad": "private/state.db", "good": "copy.db"}
	for script, want := range map[string]string{
		"ATTACH 'private/state.db' AS s":              "folder is private",
		"ATTACH 'file:private/state.db?mode=ro' AS s": "folder is private",
		"ATTACH 'file:%70rivate/state.db' AS s":       "plain path",
		"ATTACH 'link/../state.db' AS s":              "folder is private",
		"ATTACH 'priv' || 'ate/state.db' AS s":        "plain string",
		"ATTACH @bad AS s":                            "folder is private",
		"VACUUM INTO 'priv' || 'ate/new.db'":          "folder is private",
		"VACUUM INTO 'dangling'":                      "is a link",
		"ATTACH 'typo.db' AS s":                       "does not exist",
	} {
		if got := connectortest.Output(t, source, connector.Script{Text: script, Params: params}); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", script, got, want)
		}
	}
	if got := connectortest.Output(t, source, connector.Script{Text: "VACUUM; VACUUM INTO @good; ATTACH @good AS s; ATTACH ':memory:' AS m; ATTACH 'file:new.db?mode=rwc' AS n", Params: params}); got != "" {
		t.Errorf("allowed files gave %q", got)
	}
	if entries, _ := os.ReadDir(private); len(entries) != 2 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestCollationsAndUntypedViewColumnsAreFoundOut(t *testing.T) {
	source, _ := fresh(t, "CREATE TABLE t (a text, b text COLLATE NOCASE, c text COLLATE RTRIM); INSERT INTO t VALUES ('x', 'x', 'x')",
		"CREATE VIEW v AS SELECT a, b, c, length(a) AS n, upper(a) AS u FROM t")
	view, err := source.Table(t.Context(), connector.Name{Table: "v"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range view.Columns {
		got = append(got, c.Type.String()+c.NativeCollation)
	}
	if want := "nvarchar(max)BINARY nvarchar(max)NOCASE nvarchar(max)RTRIM bigint nvarchar(max)BINARY"; strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

func TestADecimalThatSQLiteWouldRoundIsRefused(t *testing.T) {
	source, _ := fresh(t, "CREATE TABLE t (d decimal(19,4))")
	table, err := source.Table(t.Context(), connector.Name{Table: "t"})
	if err != nil {
		t.Fatal(err)
	}
	tx, err := source.Begin(t.Context(), "", connector.Label{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback(t.Context()) }()
	rows := connector.RowsOf([]types.Column{{Name: "d", Type: types.Of(types.NVarChar)}}, []types.Value{types.NewText("123456789012345.6789")})
	if _, err := tx.Insert(t.Context(), table, rows); !errors.Is(err, types.ErrInexact) {
		t.Errorf("got %v", err)
	}
}

func TestAWriterWaitsForTheLockUntilItIsCancelled(t *testing.T) {
	source, address := fresh(t, "CREATE TABLE t (n int)")
	holder, err := source.Begin(t.Context(), "", connector.Label{})
	if err != nil {
		t.Fatal(err)
	}
	insert := connector.Script{Text: "BEGIN; INSERT INTO t VALUES (1); COMMIT"}
	patient := make(chan error)
	go func() { patient <- source.RunScript(t.Context(), insert, connector.Discard{}) }()
	ctx, cancel := context.WithTimeout(t.Context(), 2*busyTurn)
	defer cancel()
	if err := source.RunScript(ctx, insert, connector.Discard{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(holder.Commit(t.Context()), <-patient); err != nil || testdb.Value(t, address, "SELECT count(*) FROM t") != "1" {
		t.Errorf("got %v", err)
	}
}
