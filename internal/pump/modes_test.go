package pump

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/executive-sql/executive/internal/pump/copyspec"
)

const people = "CREATE TABLE people (id int PRIMARY KEY, name varchar(5) NOT NULL, city varchar(10))"

func TestATableWithRowsNeedsAMode(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		db.exec(people)
		r.copy(spec{From: r.file("a.csv", "NAME,id\nAnn,1\n"), To: "db:people"})
		more := spec{From: r.file("b.csv", "id,name\n2,Bob\n"), To: "db:people"}
		r.refuse(more, "append", "replace", "upsert")
		more.Mode = copyspec.Append
		r.wantCounts(r.copy(more), 1, 1, 0, 0)
		db.want("SELECT * FROM people ORDER BY id", "1,Ann,NULL;2,Bob,NULL")
		r.refuse(spec{From: r.file("c.csv", "id,nome\n3,Cy\n"), To: "db:people", Mode: copyspec.Append}, `"nome"`, `did you mean "name"`)
	})
}

func TestReplaceKeepsIndexesAndDependants(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		db.exec(people, "CREATE UNIQUE INDEX by_name ON people (name)", "CREATE VIEW names AS SELECT name FROM people",
			"INSERT INTO people VALUES (1, 'Old', NULL)")
		r.copy(spec{From: r.file("a.csv", "id,name\n2,Bob\n"), To: "db:people", Mode: copyspec.Replace})
		db.want("SELECT * FROM names", "Bob")
		r.refuse(spec{From: r.file("b.csv", "id,name\n3,Cy\n4,Cy\n"), To: "db:people", Mode: copyspec.Replace})
		db.want("SELECT * FROM names", "Bob")
	})
}

func TestReplaceIsRefusedWhereForeignKeysRefer(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		db.exec(people, "CREATE TABLE pets (owner int, FOREIGN KEY (owner) REFERENCES people (id) ON DELETE CASCADE)",
			"INSERT INTO people VALUES (1, 'Ann', NULL)", "INSERT INTO pets VALUES (1)")
		r.refuse(spec{From: r.file("a.csv", "id,name\n1,Bob\n"), To: "db:people", Mode: copyspec.Replace}, "pets", "upsert")
		db.want("SELECT * FROM pets", "1")
	})
}

func TestATableCanBeReplacedFromItself(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		r.copy(spec{From: r.file("a.csv", numbers(30_000)), To: "db:n"})
		r.copy(spec{From: "db:", Query: "SELECT id + 1 AS id FROM n", To: "db:n", Mode: copyspec.Replace})
		db.want("SELECT count(*), min(id), max(id) FROM n", "30000,2,30001")
	})
}

func numbers(count int) string {
	var text strings.Builder
	text.WriteString("id\n")
	for i := range count {
		fmt.Fprintln(&text, i+1)
	}
	return text.String()
}

func TestUpsertChangesByKeyAndKeepsOtherColumns(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		db.exec(people, "CREATE UNIQUE INDEX by_name ON people (name)", "INSERT INTO people VALUES (1, 'Ann', 'Oslo'), (2, 'Bob', 'Rome')")
		upsert := func(content string, key ...string) spec {
			return spec{From: r.file("a.csv", content), To: "db:people", Mode: copyspec.Upsert, Key: key}
		}
		r.wantCounts(r.copy(upsert("id,name\n2,Rob\n3,Cy\n")), 2, 2, 0, 0)
		r.copy(upsert("id,name,city\n3,Cy,Bern\n", "NAME"))
		r.refuse(upsert("id,name\n4,Di\n4,Ed\n"), "more than one row", "[4]")
		r.refuse(upsert("id,name\n5,Ann\n")) // another row has this name, and must not be overwritten
		r.refuse(upsert("id,name,city\n6,Flo,\n", "city"), "line 2", `"city"`, "NULL")
		db.want("SELECT * FROM people ORDER BY id", "1,Ann,Oslo;2,Rob,Rome;3,Cy,Bern")
	})
}

func TestUpsertOfWholeRowsNeverOverwritesAnotherKey(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.link("db", "mysql", people, "INSERT INTO people VALUES (1, 'Ann', 'Oslo')")
	r.copy(spec{From: r.file("a.csv", "id,name,city\n1,Anna,\n2,Bob,Rome\n"), To: "db:people", Mode: copyspec.Upsert})
	db.exec("CREATE UNIQUE INDEX by_initial ON people (name(1))")
	r.refuse(spec{From: r.file("a.csv", "id,name,city\n3,Bea,Bern\n"), To: "db:people", Mode: copyspec.Upsert}, "Duplicate")
	db.want("SELECT * FROM people ORDER BY id", "1,Anna,NULL;2,Bob,Rome")
}

func TestAWatermarkCommitsWithItsRows(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		from := r.link("src", "postgres", "CREATE TABLE log (id int PRIMARY KEY, at timestamptz, note text)",
			"INSERT INTO log VALUES (1, '2027-01-01 10:00:00.5Z', 'a'), (2, '2027-01-02 10:00Z', 'b')")
		next := spec{From: "src:log", To: "db:log", Watermark: "AT"}
		r.wantCounts(r.copy(next), 2, 2, 0, 0)
		r.wantCounts(r.copy(next), 0, 0, 0, 0)

		db.exec("DELETE FROM log", "INSERT INTO log (id) VALUES (4)")
		from.exec("INSERT INTO log VALUES (3, '2027-01-03 10:00Z', 'c'), (4, '2027-01-04 10:00Z', 'd')")
		r.refuse(next)
		db.exec("DELETE FROM log")
		var copies sync.WaitGroup
		for range 2 {
			copies.Go(func() {
				if _, err := Run(r.t.Context(), r.Host, next); err != nil {
					r.t.Error(err)
				}
			})
		}
		copies.Wait()
		db.want("SELECT id FROM log ORDER BY id", "3;4")

		from.exec("INSERT INTO log VALUES (5, NULL, 'e')", "UPDATE log SET note = 'D' WHERE id = 4")
		r.refuse(next, "NULL", "upsert")
		next.Mode = copyspec.Upsert
		r.copy(next)
		db.want("SELECT id, note FROM log ORDER BY id", "3,c;4,D;5,e")

		db.exec("DROP TABLE log")
		r.wantCounts(r.copy(next), 5, 5, 0, 0)
	})
}

func TestAFirstIncrementalAppendDoesNotDoubleRows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.link("db", "sqlite", "CREATE TABLE n (id int)", "INSERT INTO n VALUES (1), (2)")
	next := spec{From: r.file("n.csv", numbers(4)), To: "db:n", Watermark: "id"}
	r.refuse(next, "since")
	next.Since = "2"
	r.copy(next)
	r.copy(next)
	db.want("SELECT id FROM n", "1;2;3;4")
}

func TestManyTablesCommitTogetherAndParentsGoFirst(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		from := r.link("src", "sqlite", "CREATE TABLE a_pets (owner int)", people, "CREATE TABLE [new one] (id integer PRIMARY KEY)",
			"CREATE VIEW v AS SELECT 1 AS one", "INSERT INTO people VALUES (1, 'Ann', NULL)", "INSERT INTO a_pets VALUES (2)", "INSERT INTO [new one] VALUES (7)")
		db.exec(people, "CREATE TABLE a_pets (owner int, FOREIGN KEY (owner) REFERENCES people (id))")
		r.refuse(spec{From: "src:", To: "db:"}, "a_pets")
		db.wantTables("a_pets,people")
		db.want("SELECT count(*) FROM people", "0")

		from.exec("UPDATE a_pets SET owner = 1")
		r.copy(spec{From: "src:", To: "db:"})
		db.wantTables("a_pets,new one,people")

		r.copy(spec{From: "db:", Tables: []string{"NEW*", "a_pets"}, To: r.path("out")})
		r.wantFile("out/new one.csv", "id\n7\n")
		r.wantFile("out/a_pets.csv", "owner\n1\n")
	})
}

func TestACreatedTableHasItsKeysAndGoesOnNumbering(t *testing.T) {
	onEach(t, func(r *rig, db server, _ string) {
		r.link("src", "postgres", "CREATE TABLE t (id serial PRIMARY KEY, code text NOT NULL UNIQUE)", "INSERT INTO t VALUES (0, 'x'), (5, 'X')")
		if report := r.copy(spec{From: "src:public.t", To: "db:"}); !report.Created {
			r.t.Errorf("not created: %v", report)
		}
		db.exec("INSERT INTO t (code) VALUES ('y')")
		db.want("SELECT * FROM t ORDER BY id", "0,x;5,X;6,y")
		for _, values := range []string{"(5, 'z')", "(9, 'x')", "(9, NULL)"} {
			if _, err := db.db.Exec("INSERT INTO t VALUES " + values); err == nil {
				r.t.Errorf("the table took %s", values)
			}
		}
	})
}

func TestServersOfOneKindKeepTheirOwnTypes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	pg := r.link("pg", "postgres", "CREATE TABLE t (j jsonb, a int[], i interval, v varchar(9000))", `INSERT INTO t VALUES ('{"a": 1}', '{1,2}', '1 day', 'v')`)
	r.copy(spec{From: "pg:t", To: "pg:u"})
	pg.want("SELECT j->>'a', a[2], pg_typeof(i), v FROM u", "1,2,interval,v")
	my := r.link("my", "mysql", "CREATE TABLE t (e enum('a', 'b'), b bit(3), u bigint unsigned, f float, y year)", "INSERT INTO t VALUES ('b', 5, 18446744073709551615, 0.5, 2027)")
	r.copy(spec{From: "my:t", To: "my:u"})
	my.want("SELECT e + 0, b + 0, u, f, y FROM u", "2,5,18446744073709551615,0.5,2027")
}

func TestATableThatCannotRollBackIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.link("db", "mysql", "CREATE TABLE n (id int) ENGINE = MyISAM")
	load := spec{From: r.file("n.csv", numbers(2)), To: "db:n"}
	r.refuse(load, "atomic: false")
	load.Atomic = new(false)
	r.copy(load)
	db.want("SELECT id FROM n", "1;2")
}

func TestFilesTakeModesToo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	out := spec{From: r.file("a.csv", "a,b\n1,x\n"), To: r.file("out.csv", "b,a\nold,0\n")}
	r.refuse(out, "append", "replace")
	out.Mode = copyspec.Append
	r.copy(out)
	r.wantFile("out.csv", "b,a\nold,0\nx,1\n")
	out.Mode = copyspec.Replace
	r.copy(out)
	r.wantFile("out.csv", "a,b\n1,x\n")

	r.copy(spec{From: out.From, To: fileURL("sqlite", r.path("new.db"))})
	r.copy(spec{From: fileURL("sqlite", r.path("new.db")) + "#a", To: r.path("back.csv")})
	r.wantFile("back.csv", "a,b\n1,x\n")
}
