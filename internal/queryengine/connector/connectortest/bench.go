package connectortest

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

const benchRows = 200_000

// Bench times bulk inserts, scans, a query by key, and scripts of one INSERT.
// The timestamp is the name of the source's type for a date with a time.
func (s Suite) Bench(b *testing.B, timestamp string) {
	ctx := b.Context()
	source := Open(b, s.Driver.Open, connector.Config{URL: s.NewDatabase(b)})
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	run := func(text string) error {
		label := connector.Label{Run: "0123456789abcdefghijklmn", Task: "bench", Step: "insert"}
		return source.(connector.Scripter).RunScript(ctx, connector.Script{Text: text, Label: label}, connector.Discard{})
	}
	must(run("CREATE TABLE orders (id int PRIMARY KEY, customer int, day date, amount decimal(12,2), status varchar(10), note varchar(32), made " + timestamp + ")"))
	must(run("CREATE TABLE ticks (n int)"))
	table, err := source.Table(ctx, connector.Name{Table: "orders"})
	must(err)
	plain := connector.Plain(table.Columns)
	rows := orders(plain)
	perSecond := func(b *testing.B) { b.ReportMetric(float64(b.N)*benchRows/b.Elapsed().Seconds(), "rows/s") }

	b.Run("Insert", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			must(run("DELETE FROM orders"))
			b.StartTimer()
			tx, err := source.(connector.Writer).Begin(ctx, "", connector.Label{})
			must(err)
			_, err = tx.Insert(ctx, table, connector.RowsOf(plain, rows...))
			must(err)
			must(tx.Commit(ctx))
		}
		perSecond(b)
	})
	read := func(sql string) {
		rows, err := source.Query(ctx, connector.Statement{SQL: sql, Columns: plain})
		must(err)
		must(connector.EachBatch(rows, func(*types.Batch) error { return nil }))
	}
	b.Run("Scan", func(b *testing.B) {
		for b.Loop() {
			read("SELECT * FROM orders")
		}
		perSecond(b)
	})
	b.Run("OneRowByKey", func(b *testing.B) {
		for b.Loop() {
			read("SELECT * FROM orders WHERE id = 7")
		}
	})
	b.Run("OneScript", func(b *testing.B) {
		for b.Loop() {
			must(run("INSERT INTO ticks VALUES (1)"))
		}
	})
	b.Run("ThousandScriptsAtOnce", func(b *testing.B) {
		for b.Loop() {
			var group errgroup.Group
			for range 1000 {
				group.Go(func() error { return run("INSERT INTO ticks VALUES (1)") })
			}
			must(group.Wait())
		}
	})
}

func orders(columns []types.Column) [][]types.Value {
	rows := make([][]types.Value, benchRows)
	for i := range rows {
		n := int64(i)
		day := (18000 + n%1000) * types.TicksPerDay
		rows[i] = []types.Value{
			types.NewInt(columns[0].Type.Kind, n), types.NewInt(columns[1].Type.Kind, n*7919%100_000),
			types.NewTicks(columns[2].Type, day), types.NewDecimal(columns[3].Type, types.Int128Of(n*31%1_000_000)),
			types.NewText("shipped"), types.NewText(fmt.Sprintf("%032x", n*n)),
			types.NewTicks(columns[6].Type, day+n%86400*types.TicksPerSecond),
		}
	}
	return rows
}
