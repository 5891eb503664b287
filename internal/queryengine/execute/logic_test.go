package execute_test

import (
	"crypto/md5"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	every      = flag.Int("every", 100, "run one in so many of sqllogictest's queries")
	logicFiles = flag.String("logic", "../../../../shared/testdata/sqllogictest/*.test", "the sqllogictest files to run")
)

// logicRecord is a statement or a query of a sqllogictest file.
type logicRecord struct {
	head []string
	sql  string
	want []string
}

// readLogic returns the records that are meant for SQL Server.
func readLogic(t *testing.T, path string) (records []logicRecord) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n\n") {
		lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(paragraph), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
		wanted := true
		for ; len(lines) > 0 && (strings.HasPrefix(lines[0], "skipif") || strings.HasPrefix(lines[0], "onlyif")); lines = lines[1:] {
			words := strings.Fields(lines[0])
			wanted = wanted && (words[0] == "onlyif") == (words[1] == "mssql")
		}
		if !wanted || len(lines) < 2 {
			continue
		}
		sql, want, _ := strings.Cut(strings.Join(lines[1:], "\n"), "\n----")
		records = append(records, logicRecord{strings.Fields(lines[0]), sql, strings.Fields(want)})
	}
	return records
}

// render writes rows as sqllogictest does.
func (r logicRecord) render(lines []string) []string {
	rows := make([][]string, len(lines))
	for i, line := range lines {
		rows[i] = strings.Split(line, "|")
		for at, cell := range rows[i] {
			if f, err := strconv.ParseFloat(cell, 64); err == nil && r.head[1][at] == 'I' {
				rows[i][at] = strconv.FormatInt(int64(f), 10)
			} else if err == nil && r.head[1][at] == 'R' {
				rows[i][at] = strconv.FormatFloat(f, 'f', 3, 64)
			} else if cell == "" {
				rows[i][at] = "(empty)"
			}
		}
	}
	if slices.Contains(r.head, "rowsort") {
		slices.SortFunc(rows, slices.Compare)
	}
	values := slices.Concat(rows...)
	if slices.Contains(r.head, "valuesort") {
		slices.Sort(values)
	}
	if slices.Contains(r.want, "hashing") {
		return strings.Fields(fmt.Sprintf("%d values hashing to %x", len(values), md5.Sum([]byte(strings.Join(values, "\n")+"\n"))))
	}
	return strings.Fields(strings.Join(values, " "))
}

var logicTable = regexp.MustCompile(`\b(t|tab)(\d+)\b(\.)?`)

func TestSQLLogicTestPassesWhereverItsTablesAre(t *testing.T) {
	files, _ := filepath.Glob(*logicFiles)
	if len(files) == 0 {
		t.Skip("the sqllogictest files are not in ../shared/testdata")
	}
	for _, servers := range [][]string{{here}, {pg}, {maria}, {pg, maria}} {
		for _, file := range files {
			t.Run(filepath.Base(file)+" on "+strings.Join(servers, " and "), func(t *testing.T) {
				t.Parallel()
				runLogic(newWorld(t, servers...), servers, readLogic(t, file))
			})
		}
	}
}

// runLogic makes every table on every server, and takes each mention of one from the next server in turn.
func runLogic(w *world, servers []string, records []logicRecord) {
	mentions, ran, failed := 0, 0, 0
	defer func() { w.Logf("%d queries ran, and %d failed", ran, failed) }()
	for i, r := range records {
		if r.head[0] == "statement" {
			for _, server := range servers {
				w.on(server, r.sql)
			}
			continue
		}
		if i%*every != 0 {
			continue
		}
		sql := logicTable.ReplaceAllStringFunc(r.sql, func(name string) string {
			if mentions++; strings.HasSuffix(name, ".") {
				return name
			}
			return placed("$"+name, func(string) string { return servers[mentions%len(servers)] })
		})
		ran++
		if out := w.run(sql); len(out.errors) > 0 || !slices.Equal(r.render(out.lines), r.want) {
			failed++
			w.Errorf("%s\ngave %v %s, want %v", sql, r.render(out.lines), out.errors, r.want)
		}
	}
}
