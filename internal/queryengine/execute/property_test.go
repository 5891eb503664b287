package execute_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the random queries")
	queries = flag.Int("queries", 60, "random queries for each pair of servers")
)

// awkward lists, for each column of the random tables, values on which servers tend to disagree.
var awkward = map[string][]string{
	"n": {"0", "1", "-1", "2", "7", "-7", "2147483647", "-2147483648"},
	"k": {"0", "1", "2", "3"},
	"d": {"0", "0.01", "-0.01", "1", "2.50", "-2.50", "9999999999.99", "-9999999999.99"},
	"s": {"'x'", "'X'", "'x '", "' x'", "'y'", "''", "' '", "'é'", "'É'", "'e'", "'a_b'", "'a%'", "'Z'", "'it''s'"},
	"b": {"'x'", "'X'", "'x '", "'y'", "''", "'é'", "'e'", "'Z'"},
	"t": {"'0001-01-01'", "'1899-12-31'", "'2027-01-31'", "'2027-02-01'", "'9999-12-31'"},
	"m": {"'2027-01-31 00:00:00'", "'2027-01-31 23:59:59.999999'", "'1000-01-01 00:00:00'", "'2027-02-01 12:00:00'"},
	"f": {"0", "0.5", "-1.25", "1024", "2"},
}

var awkwardNames = slices.Sorted(maps.Keys(awkward))

// The column b has another collation than s.
var awkwardColumns = map[string]string{
	here:  "s nvarchar(8), b nvarchar(8) COLLATE Latin1_General_CS_AS, m datetime2(6), f float",
	lite:  "s text, b text COLLATE NOCASE, m datetime, f real",
	pg:    "s varchar(8), b char(3), m timestamp, f float8",
	lake:  "s varchar(8), b char(3), m timestamp(6), f double",
	maria: "s varchar(8), b varchar(8) COLLATE utf8mb4_bin, m datetime(6), f double",
}

// dice writes random T-SQL over the tables $a and $b.
type dice struct{ *rand.Rand }

func (r dice) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r dice) constant(column string) string { return r.pick(awkward[column]...) }

func (r dice) fill(w *world, server, table string, rows int) {
	var values []string
	for id := range rows {
		row := []string{fmt.Sprint(id)}
		for _, name := range awkwardNames {
			if row = append(row, r.constant(name)); r.IntN(6) == 0 {
				row[len(row)-1] = "NULL"
			}
		}
		values = append(values, "("+strings.Join(row, ", ")+")")
	}
	create := "CREATE TABLE " + table + " (id int PRIMARY KEY, n int, k smallint, d decimal(12,2), t date, " + awkwardColumns[server] + ")"
	insert := "INSERT INTO " + table + " (id, " + strings.Join(awkwardNames, ", ") + ") VALUES " + strings.Join(values, ", ")
	if server == lake { // which has no keys, and turns no text into a date
		w.on(server, strings.Replace(create, " PRIMARY KEY", "", 1))
		w.want(strings.Replace(insert, "INTO ", "INTO lake...", 1), "")
		return
	}
	w.on(server, create, insert)
}

func (r dice) column(tables []string, names ...string) string {
	return r.pick(tables...) + "." + r.pick(names...)
}

func (r dice) number(tables []string, depth int) string {
	if depth == 0 || r.IntN(3) == 0 {
		return r.column(tables, "n", "k", "k", "d", "id")
	}
	x := r.number(tables, depth-1)
	switch r.IntN(8) {
	case 0, 1:
		return "(" + x + r.pick(" + ", " - ", " * ") + r.pick("1", "2", "(-3)", "0.5", r.column(tables, "k", "d")) + ")"
	case 2:
		return "(" + x + r.pick(" / ", " % ") + r.pick("2", "3", "(-2)", "1.5", "NULLIF("+r.column(tables, "k")+", 0)") + ")"
	case 3:
		return "CASE WHEN " + r.condition(tables, depth-1) + " THEN " + x + " ELSE " + r.pick("0", "NULL", "1.5", r.column(tables, "k")) + " END"
	case 4:
		return r.pick("COALESCE(", "ISNULL(") + x + ", " + r.pick("0", "2.25", r.column(tables, "k")) + ")"
	case 5:
		return "CAST(" + x + " AS " + r.pick("bigint", "decimal(20,4)", "decimal(20,1)") + ")"
	case 6:
		return r.pick("YEAR(", "MONTH(", "DATEPART(day, ") + r.column(tables, "t", "m") + ")"
	}
	return r.pick("(-"+x+")", "LEN("+r.column(tables, "s")+")")
}

func (r dice) condition(tables []string, depth int) string {
	op, not := r.pick(" = ", " = ", " <> ", " < ", " >= "), r.pick("", "", " NOT")
	name := r.pick(awkwardNames...)
	column := r.column(tables, name)
	switch r.IntN(6 + 4*min(depth, 1)) {
	case 0:
		return column + op + r.constant(name)
	case 1:
		return column + not + " IN (" + r.constant(name) + ", " + r.pick(r.constant(name), r.constant(name), "NULL") + ")"
	case 2:
		return r.pick(column+" IS"+not+" NULL", column+" IS"+not+" DISTINCT FROM "+r.column(tables, name))
	case 3:
		return r.column(tables, "s", "b") + not + " LIKE " + r.pick("'x%'", "'X'", "'%x%'", "'x %'", "'_'", "'a[_]%'", "'%e'", "'é%'", "'%'", "''")
	case 4:
		return r.link(tables, tables, op)
	case 5:
		return r.number(tables, depth) + op + r.pick("0", "1", "2.5", r.number(tables, 0))
	case 6, 7:
		return strings.TrimSpace(not + " (" + r.condition(tables, depth-1) + r.pick(" AND ", " OR ") + r.condition(tables, depth-1) + ")")
	}
	inner := []string{fmt.Sprint("z", depth)}
	from := " FROM " + r.pick("$a ", "$b ") + inner[0] + " WHERE " + r.condition(inner, depth-1)
	return r.pick(
		strings.TrimSpace(not+" EXISTS (SELECT 1"+from+" AND "+r.link(tables, inner, " = ")+")"),
		column+not+" IN (SELECT "+r.column(inner, name)+from+")",
		r.column(tables, "k")+op+"(SELECT "+r.pick("COUNT(*)", "MAX("+r.column(inner, "k")+")")+from+" AND "+r.link(tables, inner, " = ")+")")
}

// link compares two columns of one family.
func (r dice) link(left, right []string, op string) string {
	family := strings.Fields(r.pick("n k id d", "k id", "s b", "s", "t m", "f k"))
	return r.column(left, family...) + op + r.column(right, family...)
}

func (r dice) value(tables []string) string {
	return r.pick(r.number(tables, 2), r.column(tables, "s", "b", "t", "m", "f", "k", "id"))
}

// change returns an UPDATE or a DELETE, with a look at the table that it leaves.
func (r dice) change() string {
	table, tables, from := r.pick("$a", "$b"), []string{"x"}, ""
	if r.IntN(3) == 0 {
		from = " JOIN " + r.pick("$a", "$b") + " y ON " + r.link(tables, []string{"y"}, " = ")
	}
	verb := r.pick("DELETE x", "UPDATE x SET n = "+r.number(tables, 2)+", d = "+r.number(tables, 1),
		"UPDATE x SET s = "+r.pick(r.constant("s"), "x.b")+", m = "+r.pick(r.constant("m"), "x.t"))
	return "BEGIN TRAN " + verb + " FROM " + table + " x" + from + " WHERE " + r.condition(tables, 2) +
		" SELECT @@ROWCOUNT SELECT id, n, d, s, DATALENGTH(s), m FROM " + table + " ORDER BY id ROLLBACK"
}

func (r dice) query() string {
	if r.IntN(5) == 0 {
		return r.change()
	}
	tables, from := []string{"x"}, r.pick("$a x", "$b x", "(SELECT TOP 9 * FROM $b ORDER BY id DESC) x", "(SELECT * FROM $a UNION ALL SELECT * FROM $b) x")
	for _, next := range []string{"y", "w"}[:r.IntN(3)] {
		from += r.pick(" JOIN ", " JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ") + r.pick("$a ", "$b ") + next + " ON " + r.link(tables, []string{next}, " = ")
		if tables = append(tables, next); r.IntN(3) == 0 {
			from += " AND " + r.condition(tables, 0)
		}
	}
	if r.IntN(4) > 0 {
		from += " WHERE " + r.condition(tables, 2)
	}
	aggregate := r.pick("COUNT(*)", "COUNT(DISTINCT "+r.column(tables, "s", "b", "d")+")", r.pick("SUM(", "AVG(", "MIN(")+r.number(tables, 1)+")",
		r.pick("MIN(", "MAX(", "COUNT(")+r.column(tables, "s", "b", "t", "m", "f")+")")
	order := " ORDER BY 1" + r.pick("", " DESC") + ", 2" + r.pick("", " DESC") + r.pick("", " OFFSET 1 ROWS FETCH NEXT 5 ROWS ONLY")
	switch key, shape := r.value(tables), r.IntN(4); {
	case strings.Contains(aggregate, "SELECT"):
		return "SELECT " + key + ", COUNT(*) OVER () FROM " + from + order
	case shape == 0:
		return "SELECT " + aggregate + ", COUNT(*) FROM " + from
	case shape == 1 && !strings.Contains(key, "SELECT"):
		return "SELECT " + key + ", " + aggregate + " FROM " + from + " GROUP BY " + key + r.pick("", " HAVING COUNT(*) > 1") + order
	default:
		return "SELECT " + r.pick("", "DISTINCT ") + key + ", " + r.value(tables) + " FROM " + from + order
	}
}

// canonical hides which of several equal texts stands for a group, which T-SQL leaves open.
func canonical(out *transcript) string {
	loosest := types.Collation{IgnoreCase: true, IgnoreAccents: true, IgnoreTrailingSpaces: true}
	var cells []string
	for cell := range strings.SplitSeq(strings.Join(out.lines, "|\n|"), "|") {
		cells = append(cells, loosest.Key(cell))
	}
	return strings.Join(cells, "|")
}

func TestRandomQueriesAgreeWithPushdownOnAndOff(t *testing.T) {
	for i, servers := range [][2]string{{pg, pg}, {maria, maria}, {lite, lite}, {maria, pg}, {here, maria}, {lite, pg}, {lake, lake}, {pg, lake}} {
		t.Run(servers[0]+" and "+servers[1], func(t *testing.T) {
			t.Parallel()
			w, r := newWorld(t, servers[:]...), dice{rand.New(rand.NewPCG(*seed, uint64(i)))}
			r.fill(w, servers[0], "a", 12)
			r.fill(w, servers[1], "b", 40)
			compared := 0
			for range *queries {
				query := r.query()
				for servers[1] == lake && strings.HasPrefix(query, "BEGIN TRAN") { // Trino cannot roll a change back
					query = r.query()
				}
				query = placed(query, func(table string) string { return servers[table[0]-'a'] })
				on, off := w.run("SET PUSHDOWN ON "+query), w.run("SET PUSHDOWN OFF "+query)
				// Whether a row that is later dropped gets to overflow depends on the plan, as in SQL Server.
				if slices.Contains(on.lines, "error 8115") || slices.Contains(off.lines, "error 8115") {
					continue
				}
				if compared++; len(on.errors)+len(off.errors) > 0 || canonical(on) != canonical(off) {
					w.run("SET PUSHDOWN ON")
					t.Fatalf("%s\nwith pushdown: %q %s\nwithout:       %q %s\n%s", query, on.lines, on.errors, off.lines, off.errors, w.explain(query, false))
				}
			}
			if compared < *queries*3/4 {
				t.Errorf("only %d of %d queries could be compared", compared, *queries)
			}
		})
	}
}
