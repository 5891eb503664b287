package pump

import (
	"runtime"
	"strings"
	"testing"
)

func TestTransformsAreTSQL(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link("crm", "sqlite", "CREATE TABLE customers (id integer PRIMARY KEY, name text)", "INSERT INTO customers VALUES (1, 'Ann')")
	r.Session.Params = map[string]string{"least": "2"}
	report := r.copy(spec{
		From: r.file("in.csv", "id,customer,qty,note\n1,1,7, a \n2,1,1,b\n3,9,2,c\n"), To: r.path("out.csv"),
		Where: "qty >= @least -- a comment",
		Compute: map[string]string{
			"half": "qty / 2", "NOTE": "UPPER(TRIM(note))",
			"who": "(SELECT c.name FROM crm...customers c WHERE c.id = source.customer)",
		},
		Drop: []string{"customer", "qty"}, Rename: map[string]string{"id": "order id"},
	})
	r.wantCounts(report, 3, 2, 0, 1)
	if got := r.read("out.csv"); got != "order id,note,half,who\n1,A,3,Ann\n3,C,1,\n" && got != "order id,note,half,who\n3,C,1,\n1,A,3,Ann\n" {
		t.Errorf("got\n%s", got)
	}
	r.refuse(spec{From: r.path("in.csv"), To: r.path("no.csv"), Compute: map[string]string{"x": "1 / (qty - 2)"}}, "zero")
	r.refuse(spec{From: r.path("in.csv"), To: r.path("no.csv"), Drop: []string{"qyt"}}, "drop", `did you mean "qty"`)
	r.refuse(spec{From: r.path("in.csv"), To: r.path("no.csv"), Where: "1 = 1); DELETE crm...customers --"}, "where")
}

func TestATransformedRowKeepsItsNumber(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link("db", "postgres", "CREATE TABLE n (id smallint)", "CREATE TABLE m AS SELECT generate_series(1, 5000) AS id")
	r.refuse(spec{From: "db:m", To: "db:n", Where: "id > 100", Compute: map[string]string{"id": "IIF(id = 4321, 99999, id)"}}, "row 4321", `"id"`)
}

func TestRowsThatAFilterHoldsBackStayAheadOfTheWatermark(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.link("db", "sqlite", "CREATE TABLE a (id int, ready int)", "INSERT INTO a VALUES (1, 1), (2, 0)")
	next := spec{From: "db:a", To: "db:b", Watermark: "id", Where: "ready = 1", Drop: []string{"ready"}}
	r.copy(next)
	db.exec("UPDATE a SET ready = 1")
	r.copy(next)
	db.want("SELECT * FROM b", "1;2")
}

func TestQueriesBindParameters(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		db.exec(people, "INSERT INTO people VALUES (1, 'O''Ne', NULL), (2, 'Bob', NULL)")
		r.Session.Params = map[string]string{"name": "O'Ne", "out": r.path("out.csv")}
		r.copy(spec{From: "db:", Query: "SELECT id FROM people WHERE name = @name;", To: "@out"})
		r.wantFile("out.csv", "id\n1\n")
		r.copy(spec{Query: "SELECT id * 2 AS twice FROM db...people WHERE name <> @name", To: r.path("engine.csv")})
		r.wantFile("engine.csv", "twice\n4\n")
		r.refuse(spec{Query: "SELECT 1 AS a; SELECT 2 AS a", To: "db:two"}, "more than one result")
		r.refuse(spec{Query: "SELECT 1 AS a; RAISERROR('late', 16, 1)", To: "db:two"}, "late")
		r.refuse(spec{Query: "SELECT 1", To: "db:two"}, "AS")
		db.wantTables("people")
	})
}

func TestAPipePassesRowsThroughAProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	t.Parallel()
	r := newRig(t)
	db := r.link("db", "sqlite", people)
	var log strings.Builder
	r.Log = &log
	load := spec{From: r.file("in.csv", "id,who\n1,ann\n"), To: "db:people", Rename: map[string]string{"who": "name"}, Pipe: "cat; exit 3"}
	r.refuse(load, "pipe", "3")
	load.Pipe = "tr a-z A-Z; echo 2,Bob; echo remark >&2"
	r.wantCounts(r.copy(load), 2, 2, 0, 0)
	db.want("SELECT id, name FROM people", "1,ANN;2,Bob")
	if log.String() != "remark\n" {
		t.Errorf("the log is %q", &log)
	}
}

func TestAFilterHoldsBackWhatTheTableWouldRefuse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.link("db", "sqlite", "CREATE TABLE t (id int, price text)")
	r.wantCounts(r.copy(spec{From: r.file("in.csv", "id,price\n1,1.5\n2,1.10\nOther,2.6\n"), To: "db:t", Where: "id <> 'other'"}), 3, 2, 0, 1)
	db.want("SELECT * FROM t ORDER BY id", "1,1.5;2,1.10")
}
