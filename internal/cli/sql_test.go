package cli

import (
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/all"
	"github.com/executive-sql/executive/internal/queryengine/standalone"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestTabCompletesWhatTheServersHave(t *testing.T) {
	engine, host, url := queryengine.New(queryengine.Options{}), standalone.New(all.Drivers), testdb.SQLite(t)
	defer engine.Close()
	defer host.Close()
	testdb.Exec(t, url, "CREATE TABLE orders (amount int)", "CREATE TABLE [order lines] (n int)", "CREATE TABLE [été x] (n int)")
	if err := host.Link("sales", connector.Config{URL: url}, queryengine.ServerOptions{}); err != nil {
		t.Fatal(err)
	}
	session := engine.NewSession(queryengine.SessionOptions{Host: host.ForSession()})
	defer session.Close()
	c := completer{ctx: t.Context(), runner: localSession{session: session, mask: func(s string) string { return s }}, out: io.Discard}
	for typed, want := range map[string]string{
		"sel": "SELECT", "FROM sal": "FROM sales", "sales...o": "sales...order", "sales...É": "sales...[été x]", "absent...o": "absent...o",
		"FROM sales...orders o WHERE o.am": "FROM sales...orders o WHERE o.amount", "a, ": "a,  ",
	} {
		if got, cursor, _ := c.complete(typed+";", len(typed), '\t'); got != want+";" || cursor != len(want) {
			t.Errorf("%q became %q, with the cursor at %d", typed, got, cursor)
		}
	}
}

func TestHistoryKeepsNoPassword(t *testing.T) {
	h := historyFile(filepath.Join(t.TempDir(), "new", "history"))
	for _, script := range []string{"SELECT\n1;\n", "EXEC sp_addlinkedsrvlogin 'a', 'false', NULL, 'u',\n'hunter2';\n", "SELECT 2;\n"} {
		h.add(script)
	}
	if got := h.lines(); !slices.Equal(got, []string{"SELECT", "1;", "SELECT 2;"}) {
		t.Errorf("got %q", got)
	}
}
