package execute_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestShardsLinkedByDataSourceNamesFormOneView(t *testing.T) {
	w := newWorld(t, "pg1", "pg2")
	var sources strings.Builder
	for month := 1; month <= 2; month++ {
		server := fmt.Sprint(pg, month)
		w.on(server, fmt.Sprintf("CREATE TABLE readings (day date CHECK (day >= '2027-0%d-01' AND day < '2027-0%d-01'), n int)", month, month+1))
		u, _ := url.Parse(w.urls[server])
		fmt.Fprintf(&sources, "[shard%d]\nDriver=PostgreSQL Unicode\nServername=%s\nPort=%s\nDatabase=%s\n", month, u.Hostname(), u.Port(), u.Path[1:])
	}
	path := filepath.Join(t.TempDir(), "odbc.ini")
	if err := os.WriteFile(path, []byte(sources.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ODBCINI", path)
	for _, name := range []string{"shard1", "shard2"} {
		w.want(strings.NewReplacer("SHARD", name, "SECRET", testdb.Password).Replace(`
			EXEC master.dbo.sp_addlinkedserver @server = N'SHARD', @srvproduct = N'', @provider = N'MSDASQL', @datasrc = N'SHARD'
			EXEC master.dbo.sp_addlinkedsrvlogin @rmtsrvname = N'SHARD', @useself = N'False', @locallogin = NULL, @rmtuser = N'postgres', @rmtpassword = 'SECRET'
			EXEC sp_serveroption 'SHARD', 'lazy schema validation', true
			EXEC sp_serveroption 'SHARD', 'collation compatible', true
			EXEC sp_serveroption @@SERVERNAME, 'lazy schema validation', true`), "")
	}
	w.want("CREATE VIEW dbo.readings AS SELECT * FROM shard1..public.readings UNION ALL SELECT * FROM shard2..public.readings;", "")
	w.want("INSERT INTO readings VALUES ('2027-01-15', 1); INSERT INTO readings VALUES ('2027-02-15', 2); SELECT * FROM readings ORDER BY n", "2027-01-15|1\n2027-02-15|2")
	w.want("SELECT n FROM pg2...readings", "2")
	if plan := w.explain("SELECT * FROM readings WHERE day = '2027-01-15'", false); !strings.Contains(plan, "Server shard1") || strings.Contains(plan, "Server shard2") {
		t.Errorf("got %s", plan)
	}
}

func TestRowsNotYetPostedAreFoundWithOldSettings(t *testing.T) {
	w := newWorld(t, lite)
	w.shop(lite, lite)
	w.want("CREATE DATABASE [Head Office]", "")
	w.want("USE [Head Office] SET QUOTED_IDENTIFIER OFF SET ANSI_NULLS OFF SELECT * INTO posted FROM lite...orders WHERE id < 13", "")
	const missing = " r LEFT JOIN posted ON r.Id = posted.Id WHERE posted.ID = null"
	for _, source := range []string{`OpenQuery(lite, "select * from orders")`, `OpenRowset("sqlite", "` + w.urls[lite] + `"; "admin"; , "select * from orders")`} {
		w.want("SELECT r.id FROM "+source+missing+" ORDER BY 1", "13\n14")
	}
	w.want("INSERT into posted SELECT r.* FROM lite...orders"+missing+" SELECT COUNT(*) FROM posted", "5")
}

func TestShapeNestsEachRowsChildren(t *testing.T) {
	w := newWorld(t, lite)
	w.shop(here, lite)
	const script = `SHAPE {SELECT id, name FROM customers c WHERE id < 3 ORDER BY c.id DESC}
		APPEND ((SHAPE {SELECT o.id, customer, placed AS [on.day] FROM lite...orders o ORDER BY o.id DESC} APPEND ({SELECT 10 AS o, NULL AS note} RELATE id TO o) notes) RELATE id TO customer) AS orders,
			({SELECT id, name FROM customers} AS self RELATE id TO id, name TO name)`
	var document queryengine.Document
	const want = `{"results":[{"columns":[{"name":"id","type":"int"},{"name":"name","type":"varchar(10)"},{"name":"orders","type":"chapter"},{"name":"self","type":"chapter"}],` +
		`"rows":[[2,"bob",[],[{"id":2,"name":"bob"}]],[1,"ann",[{"id":11,"customer":1,"on.day":"2027-02-01","notes":[]},` +
		`{"id":10,"customer":1,"on.day":"2027-01-31","notes":[{"o":10,"note":null}]}],[{"id":1,"name":"ann"}]]]}],"messages":[]}`
	if err := w.session.Run(t.Context(), script, &document); err != nil || string(document.JSON()) != want {
		t.Errorf("got %s, %v", document.JSON(), err)
	}
	w.want("SHAPE {SELECT id FROM customers} APPEND ({SELECT id FROM lite...orders} RELATE id TO absent)", "error 207")
	w.want("SHAPE {DELETE customers} APPEND ({SELECT 1 a} RELATE id TO a)", "error 156")
}

func TestFunctionsAndSynonymsReachServersAndSeeTheTransaction(t *testing.T) {
	w := newWorld(t, pg)
	w.shop(pg, pg)
	w.want(`CREATE SYNONYM orders FOR pg...orders
		GO
		CREATE FUNCTION spent(@c int) RETURNS money BEGIN RETURN (SELECT SUM(amount) FROM orders WHERE customer = @c) END
		GO
		CREATE FUNCTION of_customer(@c int) RETURNS TABLE RETURN SELECT id FROM orders WHERE customer = @c`, "")
	w.want(`BEGIN TRAN UPDATE orders SET amount = 1 WHERE customer = 1
		UPDATE pg...customers SET credit = dbo.spent(id) SELECT credit FROM pg...customers ORDER BY id ROLLBACK SELECT dbo.spent(1)`, "2.00\nNULL\n0.01\nNULL\n29.9900")
	w.want("SELECT c.id, o.id FROM pg...customers c CROSS APPLY of_customer(c.id) o ORDER BY 2", "1|10\n1|11\n3|12")
	if plan := w.explain("SELECT * FROM of_customer(3)", false); !strings.Contains(plan, `"customer" = 3`) {
		t.Errorf("the argument was not sent: %s", plan)
	}
}
