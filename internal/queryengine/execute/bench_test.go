package execute_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

var orders = flag.Int("orders", 2_000_000, "rows of the benchmarks' large table")

// BenchmarkQueries times each query beside its floor: the same remote work, read and dropped.
func BenchmarkQueries(b *testing.B) {
	w := newWorld(b, pg, maria)
	table := "CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL, order_date date, amount decimal(12,2), status varchar(10), note varchar(32))"
	values := "i, i * 7919 % 100000 + 1, DATE '2027-01-01', i % 50000 / 100.0, concat('s', i % 5), md5(concat(i))"
	w.on(pg, table, fmt.Sprintf("INSERT INTO orders SELECT %s FROM generate_series(1::bigint, %d) i", values, *orders),
		"CREATE INDEX ON orders (customer_id)", "VACUUM ANALYZE orders")
	w.on(maria, table, fmt.Sprintf("INSERT INTO orders SELECT %s FROM (SELECT seq AS i FROM seq_1_to_%d) s", values, *orders),
		"CREATE TABLE customers (id int PRIMARY KEY, name varchar(30), country varchar(2), segment int)",
		"INSERT INTO customers SELECT seq, concat('name ', seq), concat('c', seq % 5), seq % 1000 FROM seq_1_to_100000", "ANALYZE TABLE orders, customers")

	type remote struct{ server, sql string }
	for _, q := range []struct {
		name, tsql string
		floor      []remote
	}{
		{"ByKey", "SELECT id, amount, note FROM pg...orders WHERE id = 4711", []remote{{pg, "SELECT id, amount, note FROM orders WHERE id = 4711"}}},
		{"Sum", "SELECT status, SUM(amount) FROM pg...orders GROUP BY status", []remote{{pg, "SELECT status, SUM(amount) FROM orders GROUP BY status"}}},
		{"SmallJoin", "SELECT c.name, o.amount FROM maria...customers c JOIN pg...orders o ON o.customer_id = c.id WHERE c.segment = 7", []remote{
			{maria, "SELECT id, name FROM customers WHERE segment = 7"},
			{pg, "SELECT customer_id, amount FROM orders WHERE customer_id = ANY (ARRAY(SELECT generate_series(7, 100000, 1000)))"},
		}},
		{"JoinAndSum", "SELECT c.country, SUM(o.amount) FROM maria...customers c JOIN pg...orders o ON o.customer_id = c.id GROUP BY c.country", []remote{
			{maria, "SELECT id, country FROM customers"}, {pg, "SELECT customer_id, SUM(amount) FROM orders GROUP BY customer_id"},
		}},
		{"LargeJoin", "SELECT COUNT(*), SUM(a.amount - b.amount) FROM maria...orders a JOIN pg...orders b ON a.id = b.id", []remote{
			{maria, "SELECT id, amount FROM orders"}, {pg, "SELECT id, amount FROM orders"},
		}},
	} {
		b.Run(q.name, func(b *testing.B) {
			for b.Loop() {
				if err := w.session.Run(b.Context(), q.tsql, queryengine.Discard{}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(q.name+"Floor", func(b *testing.B) {
			for b.Loop() {
				for _, r := range q.floor {
					w.drop(r.server, r.sql)
				}
			}
		})
	}
}

// drop reads a query from a server with no engine in between.
func (w *world) drop(name, sql string) {
	server, err := w.host.Server(w.Context(), name)
	if err != nil {
		w.Fatal(err)
	}
	rows, err := server.Source.Query(w.Context(), connector.Statement{SQL: sql})
	if err != nil {
		w.Fatal(err)
	}
	defer rows.Close()
	if err := connector.EachBatch(rows, func(*types.Batch) error { return nil }); err != nil {
		w.Fatal(err)
	}
}

func BenchmarkInsertOneTemporaryRow(b *testing.B) {
	w := newWorld(b)
	w.want("CREATE TABLE #t (id int IDENTITY PRIMARY KEY, s varchar(10))", "")
	for b.Loop() {
		w.want("INSERT #t VALUES ('x')", "")
	}
}
