package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/testdb"
)

// pumpRounds is how often each contestant but pgloader, which takes a minute, runs. They take turns, so that all meet the same machine.
const pumpRounds = 3

// A contestant is a command that moves the orders. Its name begins the units of its figures.
type contestant struct {
	name    string
	command func() *exec.Cmd
}

func pumpCommand(b *testing.B, from, to string) contestant {
	return contestant{"", func() *exec.Cmd { return exec.Command(bintest.Binary(b), "copy", from, to) }}
}

func floorCommand(b *testing.B, line string) contestant {
	return contestant{"floor-", func() *exec.Cmd { return exec.Command(peer(b, "bash"), "-o", "pipefail", "-c", line) }}
}

// pgloaderCommand fills the table that is there, as the others do.
func pgloaderCommand(b *testing.B, script string) contestant {
	dir := b.TempDir()
	path := filepath.Join(dir, "orders.load")
	bintest.Must(b, os.WriteFile(path, []byte(script), 0o600))
	return contestant{"pgloader-", func() *exec.Cmd { return exec.Command("pgloader", "--quiet", "--root-dir", dir, path) }}
}

// runWatched runs a command, and returns its time and its peak memory. The system's own
// account of a child starts from its parent's size, so the peak is read while it runs.
func runWatched(b *testing.B, cmd *exec.Cmd) (took time.Duration, peakMB float64) {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	begun, exited := time.Now(), make(chan error, 1)
	bintest.Must(b, cmd.Start())
	go func() { exited <- cmd.Wait() }()
	for tick := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-exited:
			if err != nil {
				b.Fatalf("%s: %v\n%s", cmd.Path, err, &out)
			}
			return time.Since(begun), peakMB
		case <-tick:
			var kilobytes float64
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, rest, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(rest, &kilobytes) // a process that has just ended has no such line
			peakMB = max(peakMB, kilobytes/1024)
		}
	}
}

// race reports each contestant's median rate. reset clears the destination, and count says how many rows it has.
func race(b *testing.B, rounds, rows int, reset func(), count func() string, all ...contestant) {
	times, peaks := make([][]time.Duration, len(all)), make([]float64, len(all))
	for round := range rounds {
		for i, c := range all {
			if _, err := exec.LookPath("pgloader"); c.name == "pgloader-" && (err != nil || round > 0) {
				continue
			}
			reset()
			took, peak := runWatched(b, c.command())
			if times[i], peaks[i] = append(times[i], took), max(peaks[i], peak); count() != fmt.Sprint(rows) {
				b.Fatalf("%s moved %s of %d rows", c.command().Path, count(), rows)
			}
		}
	}
	for i, c := range all {
		if len(times[i]) > 0 {
			report(b, c.name+"rows/s", float64(rows)/quantile(times[i], 0.5).Seconds())
		}
		if len(times[i]) > 0 && c.name != "floor-" {
			report(b, c.name+"MB", peaks[i])
		}
	}
}

// landing makes an empty PostgreSQL database whose table orders has no index, and returns what race needs of it.
func landing(b *testing.B, set dataSet) (address string, reset func(), count func() string) {
	testdb.Exec(b, set.postgres, "DROP DATABASE IF EXISTS landing WITH (FORCE)", "CREATE DATABASE landing")
	address = strings.Replace(set.postgres, "/shop", "/landing", 1)
	testdb.Exec(b, address, `CREATE TABLE orders (id bigint, customer_id int, order_date date, amount decimal(12,2),
		status varchar(10), note varchar(32), created_at timestamp)`)
	return address, func() { testdb.Exec(b, address, "TRUNCATE orders", "CHECKPOINT") },
		func() string { return testdb.Value(b, address, "SELECT count(*) FROM orders") }
}

func psql(b *testing.B, address, command string) string {
	return fmt.Sprintf("%s -X -q '%s' -c '%s'", peer(b, "psql"), address, command)
}

func withoutOptions(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

func BenchmarkPumpMariaDBToPostgres(b *testing.B) {
	set := data(b)
	to, reset, count := landing(b, set)
	dump := mariadb(b, set.mysql, "SELECT * FROM orders")
	race(b, pumpRounds, scaled(2_000_000), reset, count,
		pumpCommand(b, set.mysql+"#orders", to+"#orders"),
		floorCommand(b, dump+" | "+psql(b, to, "COPY orders FROM STDIN")),
		pgloaderCommand(b, fmt.Sprintf("LOAD DATABASE FROM %s INTO %s WITH data only, reset no sequences INCLUDING ONLY TABLE NAMES MATCHING 'orders' ALTER SCHEMA 'shop' RENAME TO 'public';",
			withoutOptions(set.mysql), withoutOptions(to))))
}

func exportOrders(b *testing.B, set dataSet, path string) contestant {
	return floorCommand(b, psql(b, set.postgres, "COPY orders TO STDOUT (FORMAT csv, HEADER)")+" > '"+path+"'")
}

func BenchmarkPumpCSVToPostgres(b *testing.B) {
	set, file := data(b), filepath.Join(b.TempDir(), "orders.csv")
	to, reset, count := landing(b, set)
	runWatched(b, exportOrders(b, set, file).command())
	race(b, pumpRounds, scaled(2_000_000), reset, count,
		pumpCommand(b, file, to+"#orders"),
		floorCommand(b, psql(b, to, "COPY orders FROM STDIN (FORMAT csv, HEADER)")+" < '"+file+"'"),
		pgloaderCommand(b, fmt.Sprintf("LOAD CSV FROM '%s' INTO %s TARGET TABLE orders WITH skip header = 1, fields terminated by ',';", file, withoutOptions(to))))
}

func BenchmarkPumpPostgresToCSV(b *testing.B) {
	set, file := data(b), filepath.Join(b.TempDir(), "orders.csv")
	race(b, pumpRounds, scaled(2_000_000), func() { _ = os.Remove(file) }, func() string { return csvRows(b, file) },
		pumpCommand(b, set.postgres+"#orders", file), exportOrders(b, set, file))
}

func csvRows(b *testing.B, file string) string {
	out, err := exec.Command("awk", "END { print NR - 1 }", file).Output()
	bintest.Must(b, err)
	return strings.TrimSpace(string(out))
}

// BenchmarkPumpTenTimesTheRows is for its memory, which should be that of the benchmarks above.
func BenchmarkPumpTenTimesTheRows(b *testing.B) {
	set, file, rows := data(b), filepath.Join(b.TempDir(), "orders.csv"), 10*scaled(2_000_000)
	to, reset, count := landing(b, set)
	defer reset()
	testdb.Exec(b, set.mysql, "CREATE OR REPLACE VIEW tenfold AS SELECT STRAIGHT_JOIN orders.* FROM orders, seq_1_to_10")
	b.Run("MariaDBToPostgres", func(b *testing.B) {
		race(b, 1, rows, reset, count, pumpCommand(b, set.mysql+"#tenfold", to+"#orders"))
	})
	b.Run("PostgresToCSV", func(b *testing.B) {
		race(b, 1, rows, func() {}, func() string { return csvRows(b, file) }, pumpCommand(b, to+"#orders", file))
	})
	b.Run("CSVToPostgres", func(b *testing.B) { race(b, 1, rows, reset, count, pumpCommand(b, file, to+"#orders")) })
}

// BenchmarkPumpEveryPair creates each destination, so it includes the primary key, and inferring a text file's types.
func BenchmarkPumpEveryPair(b *testing.B) {
	set, dir, rows := data(b), b.TempDir(), scaled(2_000_000)
	stores := []string{"postgres", "mariadb", "sqlite", "csv", "jsonl", "parquet"}
	servers := map[string]string{"postgres": set.postgres, "mariadb": set.mysql, "sqlite": testdb.SQLite(b)}
	end := func(store, table string) string {
		if address, ok := servers[store]; ok {
			return address + "#" + table
		}
		return filepath.Join(dir, table+"."+store)
	}
	for _, store := range stores[2:] {
		runWatched(b, pumpCommand(b, end("postgres", "orders"), end(store, "orders")).command())
	}
	for _, from := range stores {
		for _, to := range stores {
			b.Run(from+"-"+to, func(b *testing.B) {
				cmd := pumpCommand(b, end(from, "orders"), end(to, "copied")).command()
				took, peak := runWatched(b, cmd)
				if said := cmd.Stdout.(*bytes.Buffer).String(); !strings.Contains(said, fmt.Sprintf(" %d written", rows)) {
					b.Fatal(said)
				}
				report(b, "rows/s", float64(rows)/took.Seconds())
				report(b, "MB", peak)
				if address, ok := servers[to]; ok {
					testdb.Exec(b, address, "DROP TABLE copied")
				} else {
					bintest.Must(b, os.Remove(end(to, "copied")))
				}
			})
		}
	}
}
