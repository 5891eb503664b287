package execute_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scriptCase is a paragraph of a file in testdata: a script, a line of dashes, and the rows and errors that it gives.
type scriptCase struct{ script, want string }

func readCases(t testing.TB, name string) (cases []scriptCase) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n\n") {
		script, want, found := strings.Cut(paragraph, "\n----")
		if !found {
			t.Fatalf("%s: no result for %s", name, script)
		}
		cases = append(cases, scriptCase{script, strings.TrimPrefix(want, "\n")})
	}
	return cases
}

func TestScriptsGiveWhatSQLServerWould(t *testing.T) {
	for _, file := range []string{"values.sql", "queries.sql", "tables.sql", "objects.sql"} {
		t.Run(file, func(t *testing.T) {
			w := newWorld(t)
			for _, c := range readCases(t, file) {
				w.wantIn(w.newSession(), c.script, c.want)
			}
		})
	}
}

// shop makes two tables whose answers are the same under any collation.
func (w *world) shop(customers, orders string) {
	w.Helper()
	w.on(customers, "DROP TABLE IF EXISTS customers",
		"CREATE TABLE customers (id int PRIMARY KEY, name varchar(10) NOT NULL, country varchar(2), credit decimal(8,2) DEFAULT 5)",
		"INSERT INTO customers VALUES (1, 'ann', 'de', 100), (2, 'bob', 'de', NULL), (3, 'cy', 'fr', 0.5), (4, 'dee', NULL, 20)")
	w.on(orders, "DROP TABLE IF EXISTS orders",
		"CREATE TABLE orders (id int PRIMARY KEY, customer int, amount decimal(8,2), units int, placed date)",
		"INSERT INTO orders VALUES (10, 1, 9.99, 1, '2027-01-31'), (11, 1, 20, 2, '2027-02-01'), (12, 3, 0.01, 7, '2026-12-31'), "+
			"(13, NULL, 5, NULL, NULL), (14, 9, NULL, 0, '2027-02-01')")
}

func TestAnswersDoNotDependOnWhereTheTablesAre(t *testing.T) {
	for _, servers := range [][2]string{{here, here}, {lite, lite}, {pg, pg}, {maria, maria}, {maria, pg}, {here, lite}} {
		t.Run(servers[0]+" and "+servers[1], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, servers[:]...)
			at := func(table string) string {
				return map[string]string{"customers": servers[0], "orders": servers[1]}[table]
			}
			w.shop(servers[0], servers[1])
			for _, pushdown := range []string{"ON", "OFF"} {
				for _, c := range readCases(t, "shop.sql") {
					w.wantIn(w.newSession(), "SET PUSHDOWN "+pushdown+"\n"+placed(c.script, at), c.want)
					if slices.ContainsFunc([]string{"INSERT", "UPDATE", "DELETE", "MERGE"}, func(verb string) bool { return strings.Contains(c.script, verb) }) {
						w.shop(servers[0], servers[1])
					}
				}
			}
		})
	}
}

func TestTheManualsExamplesGiveWhatTheySay(t *testing.T) {
	page, err := os.ReadFile("../../../docs/distributed-queries.md")
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, lite)
	w.on(lite, "CREATE TABLE orders (id integer PRIMARY KEY, region text, amount integer)", "INSERT INTO orders VALUES (1, 'EU', 70), (2, 'EU', 50), (3, 'US', 20)")
	examples := strings.Split(strings.ReplaceAll(string(page), "\r", ""), "```sql\n")[1:]
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		script, rest, _ := strings.Cut(example, "-- gives: ")
		want, _, _ := strings.Cut(rest, "\n")
		w.want(strings.ReplaceAll(script, "sales...", lite+"..."), want)
	}
}
