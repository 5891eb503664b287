package sqldriver_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/executive-sql/executive/api/sqldriver"
	"github.com/executive-sql/executive/internal/testdb"
)

func open(t *testing.T) (*sql.DB, string) {
	address := testdb.SQLite(t)
	testdb.Exec(t, address, "CREATE TABLE items (id integer PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'a'), (2, 'b')")
	db, err := sql.Open("executive", "server.shop="+url.QueryEscape(address))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db, address
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func number(err error) int {
	if e, ok := errors.AsType[*sqldriver.Error](err); ok {
		return e.Number
	}
	return 0
}

func TestArgumentsKeepTheirValues(t *testing.T) {
	db, _ := open(t)
	when := time.Date(2027, 3, 1, 9, 30, 0, 1200, time.FixedZone("", 7200))
	var (
		name, text, amount string
		at                 time.Time
		null               sql.NullInt64
	)
	must(t, db.QueryRow("SELECT name, @text, @p3, @p4, 1.50 FROM shop...items WHERE id = @p1", 2, sql.Named("text", "'; é"), when, nil).
		Scan(&name, &text, &at, &null, &amount))
	if name != "b" || text != "'; é" || !at.Equal(when) || null.Valid || amount != "1.50" {
		t.Errorf("got %q, %q, %v, %v, %q", name, text, at, null, amount)
	}
}

func TestResultsStreamInTurnAndALateErrorIsSeen(t *testing.T) {
	db, _ := open(t)
	rows, err := db.Query("SELECT value FROM GENERATE_SERIES(1, 5000) SELECT 1 WHERE 1 = 0 SELECT 1 RAISERROR('late', 16, 1)")
	must(t, err)
	defer rows.Close()
	var counts []int
	for more := true; more; more = rows.NextResultSet() {
		n := 0
		for rows.Next() {
			n++
		}
		counts = append(counts, n)
	}
	if fmt.Sprint(counts) != "[5000 0 1]" || number(rows.Err()) != 50000 {
		t.Errorf("got %v, %v", counts, rows.Err())
	}
}

func TestClosingRowsEarlyStillRunsTheRest(t *testing.T) {
	db, address := open(t)
	must(t, db.QueryRow("SELECT id FROM shop...items; DELETE shop...items").Scan(new(int)))
	if left := testdb.Value(t, address, "SELECT count(*) FROM items"); left != "0" {
		t.Errorf("%s rows are left", left)
	}
}

func TestNothingRunsInATransactionThatAnErrorEnded(t *testing.T) {
	db, address := open(t)
	tx, err := db.Begin()
	must(t, err)
	result, err := tx.Exec("UPDATE shop...items SET name = 'x'")
	must(t, err)
	if n, _ := result.RowsAffected(); n != 2 {
		t.Errorf("%d rows were affected", n)
	}
	if _, err := tx.Exec("SELECT CAST('x' AS int)"); number(err) != 245 {
		t.Fatalf("got %v", err)
	}
	if _, err := tx.Exec("DELETE shop...items"); err == nil || tx.Commit() == nil {
		t.Error("the transaction went on")
	}
	if got := testdb.Value(t, address, "SELECT group_concat(name) FROM items"); got != "a,b" {
		t.Errorf("the table holds %s", got)
	}
}

func Example() {
	db := sql.OpenDB(sqldriver.NewConnector(sqldriver.Config{}))
	defer db.Close()
	var total int
	err := db.QueryRow("SELECT SUM(n) FROM (VALUES (1), (2), (3)) v(n) WHERE n > @p1", 1).Scan(&total)
	fmt.Println(total, err)
	// Output: 5 <nil>
}
