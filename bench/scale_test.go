package bench

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/testdb"
)

// distant returns an address that reaches the same database, but holds back all that a client sends.
// heard is called for each thing sent.
func distant(b *testing.B, address string, delay time.Duration, heard func()) string {
	u, _ := url.Parse(address)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	bintest.Must(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn, host string) {
		defer client.Close()
		server, err := net.Dial("tcp", host)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for buffer := make([]byte, 64<<10); err == nil; {
			var n int
			if n, err = client.Read(buffer); err == nil {
				heard()
				time.Sleep(delay)
				_, err = server.Write(buffer[:n])
			}
		}
	}
	go func(host string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, host)
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	return u.String()
}

func BenchmarkQueryViewOverManyDatabases(b *testing.B) {
	const rowsEach = 1000
	server, d := testdb.Own(b, testdb.KindPostgres, testdb.Options{}), bintest.Start(b)
	heard := make([]atomic.Bool, scaled(149))
	servers, members := "servers:\n", make([]string, len(heard))
	for i := range members {
		address, low, high := server.Database(b), i*rowsEach, (i+1)*rowsEach-1
		testdb.Exec(b, address, fmt.Sprintf(`CREATE TABLE accounts (id int PRIMARY KEY CHECK (id BETWEEN %d AND %d), balance decimal(12,2));
			INSERT INTO accounts SELECT n, n %% 977 FROM generate_series(%[1]d, %[2]d) n`, low, high))
		servers += fmt.Sprintf("  branch%d: {url: %q}\n", i, distant(b, address, 20*time.Millisecond, func() { heard[i].Store(true) }))
		members[i] = fmt.Sprintf("SELECT id, balance FROM branch%d...accounts", i)
	}
	d.Apply("%s", servers)
	report(b, "create-ms", ms(timed(func() { ask(d, "CREATE VIEW accounts AS "+strings.Join(members, " UNION ALL ")) })()))
	report(b, "every-member-ms", ms(median(9, timed(func() { ask(d, "SELECT SUM(balance) FROM accounts") }))))
	report(b, "one-member-ms", ms(median(9, timed(func() { ask(d, "SELECT SUM(balance) FROM branch0...accounts") }))))
	contacted := 0
	for i := range heard {
		heard[i].Store(false)
	}
	report(b, "by-key-ms", ms(median(9, timed(func() { ask(d, "DECLARE @id int = 500; SELECT balance FROM accounts WHERE id = @id") }))))
	for i := range heard {
		if heard[i].Load() {
			contacted++
		}
	}
	report(b, "contacted-by-key", float64(contacted))
}

// Each side of the join has rows of 256 bytes that the result needs, and together they hold ten times the budget.
func BenchmarkQueryJoinPastTheMemoryBudget(b *testing.B) {
	const budgetMB, width = 256, 256
	rows, servers := scaled(10*budgetMB<<20/width/2), "servers:\n"
	for _, name := range []string{"a", "b"} {
		address := testdb.Postgres(b)
		testdb.Exec(b, address, fmt.Sprintf("CREATE VIEW wide AS SELECT n AS id, repeat(md5(n::text), %d)::varchar(%d) AS note FROM generate_series(1, %d) n", width/32, width, rows))
		servers += fmt.Sprintf("  %s: {url: %q}\n", name, address)
	}
	d := bintest.Start(b, "--query-memory", fmt.Sprint(budgetMB))
	d.Apply("%s", servers)
	before := memoryMB(b, d.PID(), "VmRSS")
	report(b, "s", timed(func() {
		if got := ask(d, "SELECT COUNT(*) FROM a...wide x JOIN b...wide y ON y.id = x.id WHERE x.note = y.note OR x.id < 0")[0][0]; got != float64(rows) {
			b.Fatalf("%v of %d rows were joined", got, rows)
		}
	})().Seconds())
	report(b, "idle-MB", before)
	report(b, "peak-MB", memoryMB(b, d.PID(), "VmHWM"))
	report(b, "budget-MB", budgetMB)
}

// The rows go from PostgreSQL, through the daemon and the command line, to a file.
func BenchmarkQueryStreamTwentyMillionRows(b *testing.B) {
	rows, address, d := scaled(20_000_000), testdb.Postgres(b), bintest.Start(b)
	testdb.Exec(b, address, fmt.Sprintf("CREATE VIEW many AS SELECT n AS id, (n %% 100000 / 100.0)::decimal(12,2) AS amount, 'row ' || n AS note FROM (SELECT generate_series(1, %d) n) s", rows))
	d.Apply("servers: {pg: {url: %q}}", address)
	file := filepath.Join(b.TempDir(), "rows.csv")
	took, peak := runWatched(b, exec.Command("bash", "-c", `exec "$0" sql --data "$1" --format csv -q "SELECT * FROM pg...many" > "$2"`, bintest.Binary(b), string(d.Dir), file))
	if info, err := os.Stat(file); err != nil || info.Size() < 10*int64(rows) {
		b.Fatalf("the file is %v, %v", info, err)
	}
	report(b, "rows/s", float64(rows)/took.Seconds())
	report(b, "client-MB", peak)
	report(b, "daemon-MB", memoryMB(b, d.PID(), "VmHWM"))
	took, _ = runWatched(b, floorCommand(b, psql(b, address, "COPY (TABLE many) TO STDOUT (FORMAT csv)")+" > '"+file+"'").command())
	report(b, "floor-rows/s", float64(rows)/took.Seconds())
}
