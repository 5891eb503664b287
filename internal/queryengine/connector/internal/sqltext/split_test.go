package sqltext

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

var (
	postgres = Syntax{Dialect: connector.Postgres}
	mysql    = Syntax{Dialect: connector.MySQL, Backslash: true}
	sqlite   = Syntax{Dialect: connector.SQLite}
	oracle   = Syntax{Dialect: connector.Oracle}
	tsql     = Syntax{Dialect: connector.SQLServer}
	params   = map[string]string{"Region": "EU", "n": "5"}
)

// In each script, ¦ marks where a statement ends, and is removed before splitting.
var splitCases = []struct {
	syntax Syntax
	script string
}{
	{postgres, "SET vacuum_cost_delay = 10¦; VACUUM¦;;"},
	{postgres, `SELECT ';', "a;b", E'\';', 'C:\'¦; SELECT 'it''s;'¦`},
	{postgres, "SELECT 1 /* a /* nested; */ comment; */ + 1¦ -- b;\n; SELECT 2¦ -- the end"},
	{postgres, "DO $$ BEGIN PERFORM 1; END $$¦; DO $a$ $$; $a$¦; SELECT a$b$, $1¦; SELECT 2¦"},
	{postgres, "CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END¦; BEGIN¦; END¦"},
	{postgres, "CREATE PROCEDURE p() BEGIN ATOMIC END¦; CREATE TABLE event (begin int)¦; SELECT 1¦"},
	{postgres, "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)¦; SELECT a[1], b # c¦; SELECT 3¦"},
	{sqlite, "CREATE TEMP TRIGGER t AFTER INSERT ON a BEGIN UPDATE b SET begin = CASE WHEN 1 THEN 2 END; SELECT 1; END¦; BEGIN¦; SELECT [a;], `b;`¦"},
	{mysql, `SELECT 'a\';', "b;", ` + "`c;`¦; # x;\nSELECT 1--1¦; SELECT 2¦ -- y;"},
	{Syntax{Dialect: connector.MySQL}, `SELECT 'C:\'¦; SELECT 2¦`},
	{mysql, "/*!40101 SET NAMES utf8 */¦; /* /* */ SELECT 1¦"},
	{mysql, "DELIMITER $$\r\nCREATE PROCEDURE p() BEGIN SELECT 1; END¦$$\ndelimiter ;\nCALL p()¦; SELECT delimiter FROM t¦"},
	{mysql, "CREATE DEFINER = 'a'@'b' PROCEDURE p() l: BEGIN IF 1 THEN BEGIN SELECT begin, end FROM t; END; END IF; CASE WHEN 1 THEN DO 1; END CASE; END l¦; BEGIN¦; COMMIT¦"},
	{mysql, "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.begin = 1¦; BEGIN NOT ATOMIC DO 1; END¦; DO 2¦"},
	{oracle, "SELECT q'[a';]', 4 / 2, a#b FROM t@link¦; DELETE FROM t¦\n/\nCOMMIT¦;"},
	{oracle, "BEGIN a; b; END;¦\r\n / \r\nCREATE OR REPLACE PACKAGE p AS PROCEDURE q; END;¦\n/\nCREATE TABLE t (n int)¦; <<l>> DECLARE n int; BEGIN NULL; END;¦"},
	{tsql, "SELECT 1; SELECT 2¦\nGO\n  go  -- again\r\nSELECT 3¦\r\nGo;\nSELECT 4¦"},
	{tsql, "SELECT '\nGO\n', [\nGO\n] /* /* */\nGO\n*/, 1 GO\nGOTO x\ngo: PRINT 1¦\nGO"},
}

func TestScriptsSplitByTheirDialectsRules(t *testing.T) {
	for _, c := range splitCases {
		script, pieces := strings.ReplaceAll(c.script, "¦", ""), strings.Split(c.script, "¦")
		statements, err := c.syntax.Split(script, nil)
		if err != nil || len(statements) != len(pieces)-1 {
			t.Errorf("%q gave %+v, %v", script, statements, err)
			continue
		}
		for i, s := range statements {
			if !strings.HasSuffix(pieces[i], strings.TrimSpace(s.Text)) {
				t.Errorf("statement %d is %q, want the end of %q", i+1, s.Text, pieces[i])
			}
		}
	}
}

func TestOnlyDeclaredNamesInCodeAreBound(t *testing.T) {
	for _, c := range []struct {
		syntax       Syntax
		script, want string
	}{
		{postgres, "SELECT @region, '@n', $$@n$$, a@>b, @ -1, @other, a@@n -- @n\nLIMIT@N", "SELECT  $1, '@n', $$@n$$, a@>b, @ -1, @other, a@@n -- @n\nLIMIT $2 [{Region EU} {n 5}]"},
		{postgres, "DO $$ BEGIN RAISE '@n'; END $$", "DO $$ BEGIN RAISE '@n'; END $$ []"},
		{mysql, "SELECT @n, @@n, @nn, \"@n\", 'u'@n, @n", "SELECT  ?, @@n, @nn, \"@n\", 'u'@n,  ? [{n 5} {n 5}]"},
		{tsql, "SELECT @REGION, @region, @@n, @n#", "SELECT @REGION, @REGION, @@n, @n# [{REGION EU}]"},
		{tsql, "CREATE PROC p @n int AS SELECT @n", "CREATE PROC p @n int AS SELECT @n []"},
		{tsql, "CREATE TABLE t (a int) CREATE INDEX i ON t (a) SELECT @n", "CREATE TABLE t (a int) CREATE INDEX i ON t (a) SELECT @n [{n 5}]"},
	} {
		statements, err := c.syntax.Split(c.script, params)
		if err != nil || len(statements) != 1 || fmt.Sprint(statements[0].Text, " ", statements[0].Args) != c.want {
			t.Errorf("%q gave %+v, %v", c.script, statements, err)
		}
	}
}

func TestAFaultAnywhereStopsTheScriptBeforeItStarts(t *testing.T) {
	for _, c := range []struct {
		syntax       Syntax
		second, want string
	}{
		{postgres, "DO $x$ BEGIN PERFORM @n; END $x$", "@n cannot be bound in a DO statement"},
		{postgres, "DO 'BEGIN PERFORM ''a'', @n; END'", "cannot be bound"},
		{postgres, "CREATE FUNCTION f(int) RETURNS int RETURN @n", "cannot be bound in a CREATE FUNCTION"},
		{postgres, "CREATE FUNCTION f() RETURNS int AS $$ SELECT @n $$ LANGUAGE sql", "cannot be bound"},
		{postgres, "SET search_path = @region", "set_config"},
		{mysql, "CREATE PROCEDURE p() SELECT @n", "cannot be bound"},
		{sqlite, "CREATE VIEW v AS SELECT @n", "cannot be bound"},
		{postgres, "SELECT $a$ 1", "never closed"},
		{tsql, "SELECT 'a\nGO", "never closed"},
		{mysql, "DELIMITER", "needs the text"},
		{sqlite, "DELETE FROM t\x00 WHERE 0", "NUL"},
	} {
		_, err := c.syntax.Split("SELECT 1;\n"+c.second, params)
		if failure, ok := errors.AsType[*connector.Error](err); !ok || failure.Line != 2 || !strings.Contains(failure.Text, c.want) {
			t.Errorf("%q gave %v", c.second, err)
		}
	}
}

func FuzzSplitLosesNoCodeAndKeepsLines(f *testing.F) {
	for _, c := range splitCases {
		f.Add(strings.ReplaceAll(c.script, "¦", ""))
	}
	f.Add("COPY t FROM STDIN;\n1\n\\.\nDO $$ @n $$")
	f.Fuzz(func(t *testing.T, script string) {
		script = strings.TrimLeft(script, "\uFEFF")
		for _, syntax := range []Syntax{postgres, mysql, sqlite, tsql} {
			_, _ = syntax.Split(script, params)
			statements, err := syntax.Split(script, nil)
			if err != nil {
				continue
			}
			words := 0
			for _, s := range statements {
				lines := strings.SplitAfterN(script, "\n", s.Line)
				if len(lines) != s.Line || !strings.Contains(lines[s.Line-1], s.Text) {
					t.Fatalf("%s: %q does not start on line %d", syntax.Dialect, s.Text, s.Line)
				}
				words += countWords(syntax, s.Text)
			}
			upper := strings.ToUpper(script)
			hasDirectives := strings.Contains(upper, "GO") || strings.Contains(upper, "DELIMITER") || strings.Contains(upper, "STDIN")
			if want := countWords(syntax, script); words != want && !hasDirectives {
				t.Fatalf("%s: the statements hold %d words of %d", syntax.Dialect, words, want)
			}
		}
	})
}

func countWords(syntax Syntax, text string) (count int) {
	l := newLexer(syntax, text)
	for t := l.next(); t.kind != endOfText; t = l.next() {
		if t.kind != delimiter && t.kind != symbol {
			count++
		}
	}
	return count
}
