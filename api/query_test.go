package api_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/app/apptest"
)

func TestAQueryGivesOneDocumentOrAProblem(t *testing.T) {
	d := apptest.Start(t)
	d.Apply(`servers: {x: {url: "postgres://app:s3cr3t-word@db1/sales"}}`)
	play(t, d,
		exchange{call: "POST query", body: `{"sql": "SELECT 1 AS n, CAST(1.5 AS decimal(5,2)) AS d, NULL AS x; PRINT 'hi'"}`, status: 200, has: `"rows":[[1,"1.50",null]]`,
			want: fields{"results.0.columns.1.name": "d", "results.0.columns.1.type": "decimal(5,2)", "messages": "[hi]"}},
		exchange{call: "POST query", body: `{"sql": "SELECT 1/0"}`, status: 422, want: fields{"sql.number": 8134}},
		exchange{call: "POST query", body: `{"sql": "\nSELECT FROM"}`, status: 422, want: fields{"sql.line": 2}},
		exchange{call: "POST query", body: `{"sql": "BEGIN TRAN"}`, status: 422, has: "rolled back"},
		exchange{call: "POST query", body: `{"sql": "PRINT 's3cr3t-word'"}`, status: 200, lacks: "s3cr3t"},
		exchange{call: "POST query", body: `{"sql": "THROW 50000, 's3cr3t-word', 1"}`, status: 422, lacks: "s3cr3t"},
		exchange{call: "POST explain", body: `{"sql": "SELECT name FROM executive.tasks"}`, status: 200, has: "tasks"},
	)
}

// transcript runs a script and returns its rows and messages, one a line.
func transcript(ctx context.Context, stream func(context.Context, string, func(client.Frame) error) error, sql string) (string, error) {
	var lines []string
	err := stream(ctx, sql, func(f client.Frame) error {
		for _, row := range f.Rows {
			lines = append(lines, string(row[0]))
		}
		if f.Message != nil && !f.Message.IsError() {
			lines = append(lines, f.Message.Text)
		}
		return nil
	})
	return strings.Join(lines, "\n"), err
}

func statusOf(err error) int {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return p.Status
	}
	return 0
}

func TestAStreamGivesWhatCameBeforeAnError(t *testing.T) {
	d := apptest.Start(t)
	got, err := transcript(t.Context(), client.New(d.URL, d.Token).Stream, "SELECT CAST(9007199254740993 AS bigint); PRINT 'then'; THROW 50000, 'no', 1")
	if got != "9007199254740993\nthen" || statusOf(err) != http.StatusUnprocessableEntity {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASessionOutlivesErrorsAndCancelledScripts(t *testing.T) {
	d := apptest.Start(t)
	session, err := client.New(d.URL, d.Token).Session(t.Context())
	must(t, err)
	if _, err := transcript(t.Context(), session.Stream, "SET DATEFIRST 3; SELECT 1/0"); statusOf(err) != http.StatusUnprocessableEntity {
		t.Errorf("dividing by zero gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = session.Stream(ctx, "PRINT 'waiting'; WAITFOR DELAY '01:00'", func(client.Frame) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	if got, err := transcript(t.Context(), session.Stream, "BEGIN TRAN; SELECT @@DATEFIRST"); got != "3" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if err := session.Close(); err == nil || !strings.Contains(err.Error(), "rolled back") {
		t.Errorf("closing within a transaction gave %v", err)
	}
}

func TestASessionEndsWithItsTokenOrItsDaemon(t *testing.T) {
	d := apptest.Start(t)
	admin := client.New(d.URL, d.Token)
	if _, err := client.New(d.URL, tokenOf(t, d, "stranger")).Session(t.Context()); statusOf(err) != http.StatusUnauthorized {
		t.Errorf("a stranger's session gave %v", err)
	}
	issued, err := admin.CreateToken(t.Context(), client.TokenRequest{Name: "ann", Role: "editor"})
	must(t, err)
	revoked, err := client.New(d.URL, issued.Token).Session(t.Context())
	must(t, err)
	defer revoked.Close()
	must(t, admin.RevokeToken(t.Context(), "", "ann"))
	if _, err := transcript(t.Context(), revoked.Stream, "PRINT 1"); statusOf(err) != http.StatusUnauthorized {
		t.Errorf("a revoked token gave %v", err)
	}

	orphan, err := admin.Session(t.Context())
	must(t, err)
	defer orphan.Close()
	d.Stop()
	if _, err := transcript(t.Context(), orphan.Stream, "PRINT 1"); err == nil {
		t.Error("a script succeeded after the daemon had stopped")
	}
}

func TestEditorCannotChangeAProcedureThatAnAdministratorWrote(t *testing.T) {
	play(t, apptest.Start(t),
		exchange{call: "POST query", as: "editor", body: `{"sql": "CREATE PROCEDURE p AS SELECT 1"}`, status: 200},
		exchange{call: "POST query", as: "editor", body: `{"sql": "ALTER PROCEDURE p AS SELECT 2"}`, status: 200},
		exchange{call: "POST query", body: `{"sql": "ALTER PROCEDURE p AS SELECT 3"}`, status: 200},
		exchange{call: "POST query", as: "editor", body: `{"sql": "ALTER PROCEDURE p AS SELECT 4"}`, status: 422, has: "admin role"},
		exchange{call: "POST query", as: "editor", body: `{"sql": "DROP PROCEDURE p"}`, status: 422, has: "admin role"},
		exchange{call: "POST query", as: "editor", body: `{"sql": "EXEC p"}`, status: 200, has: "[[3]]"},
	)
}
