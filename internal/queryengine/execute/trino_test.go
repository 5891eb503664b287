package execute_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/testdb"
)

func trinoSchema(t testing.TB) string { return testdb.TrinoSchema(t, "memory") }

func (w *world) onTrino(statements []string) {
	w.Helper()
	for _, statement := range statements {
		if _, err := testdb.AskTrino(w.urls[lake], statement); err != nil {
			w.Fatalf("%s: %v", statement, err)
		}
	}
}

func TestTrinoRunsWholeJoinsAndAggregatesAcrossItsCatalogs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, lake)
	w.on(lake, "CREATE TABLE goals (nation varchar, goal int, active boolean, note varchar(5))")
	w.want("INSERT lake...goals (nation, goal, active) VALUES ('FRANCE', 7, 1), ('PERU', 9, 1), ('JAPAN', 1, 0), ('Peru', 2, 1)", "")
	for query, want := range map[string]string{
		`SELECT n.name, COUNT(*), SUM(c.custkey * 2), AVG(g.goal) FROM lake.tpch.tiny.customer c JOIN lake.tpch.tiny.nation n ON n.nationkey = c.nationkey
			JOIN lake...goals g ON g.nation = n.name WHERE g.active = 1 AND c.custkey <= 50 GROUP BY n.name ORDER BY n.name`: "FRANCE|3|228|7\nPERU|3|152|9",
		`SELECT TOP 2 YEAR(orderdate), COUNT(DISTINCT orderstatus) FROM lake.tpch.tiny.orders o WHERE orderdate >= '1995-01-01'
			AND EXISTS (SELECT 1 FROM lake.tpch.tiny.lineitem l WHERE l.orderkey = o.orderkey) GROUP BY YEAR(orderdate) ORDER BY 1`: "1995|3\n1996|1",
		"SELECT COUNT(*), COUNT(g.goal) FROM lake.tpch.tiny.nation n FULL JOIN lake...goals g ON g.nation = n.name": "26|4",
	} {
		w.want(query, want)
		w.want("SET PUSHDOWN OFF "+query+" SET PUSHDOWN ON", want)
		plan := w.explain(query, false)
		if _, sent, _ := strings.Cut(plan, "SELECT "); !slices.ContainsFunc(strings.Split(sent, "\n"), func(line string) bool {
			return strings.Contains(line, "COUNT(") && strings.Count(line, `"tpch".`) == strings.Count(query, "tpch.")
		}) {
			t.Errorf("no one statement has all of\n%s\n%s", query, plan)
		}
	}
	w.want("INSERT lake...goals (nation, goal) SELECT name, 0 FROM lake.tpch.tiny.nation; SELECT @@ROWCOUNT", "25")
	w.wantIn(w.newSession(), "BEGIN TRAN; INSERT lake...goals (goal) VALUES (1)", "error 7390")
	w.want("SELECT * FROM OPENQUERY(lake, 'SELECT approx_distinct(goal) AS n FROM goals')", "5")
	w.want("SELECT SUM(2147483647 - goal) FROM lake...goals", "error 8115")
}
