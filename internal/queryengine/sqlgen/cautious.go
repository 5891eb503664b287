package sqlgen

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/executive-sql/executive/internal/queryengine/plan"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// These two dialects are sent only what is listed here, so that nothing written for another server reaches them.
var (
	oracle = &dialect{
		openQuote: `"`, closeQuote: `"`, forUpdate: " FOR UPDATE", maxList: 1000,
		trusted: strings.Fields("number varchar2 nvarchar2 date timestamp"),
	}
	odbc = &dialect{openQuote: `"`, closeQuote: `"`, trusted: strings.Fields("smallint integer bigint")}
)

func (g *generator) cautious() bool { return g.dialect == oracle || g.dialect == odbc }

// as is what stands between a table and its alias.
func (g *generator) as() string {
	if g.cautious() {
		return " "
	}
	return " AS "
}

// distinctlyNamed is for Oracle, which refuses a limit on a query with two columns of one name.
func (g *generator) distinctlyNamed(items []string) []string {
	if g.dialect == oracle {
		for i := range items {
			items[i] += " AS c" + strconv.Itoa(i)
		}
	}
	return items
}

func (g *generator) checkNode(n plan.Node) {
	if g.dialect == trino {
		checkForTrino(n)
	}
	if !g.cautious() {
		return
	}
	allowed := g.dialect == oracle
	switch n := n.(type) {
	case *plan.Scan, *plan.Fetch, *plan.Filter:
		allowed = true
	case *plan.Compute, *plan.Join, *plan.Sort:
	case *plan.Aggregate:
		for _, f := range n.Folds {
			allowed = allowed && (f.Name == "COUNT" || f.Name == "MIN" || f.Name == "MAX" || f.Name == "SUM")
		}
	default:
		allowed = false
	}
	if !allowed {
		refuse("more than this server is known to do alike")
	}
}

func (g *generator) checkExpr(e *plan.Expr) {
	if !g.cautious() {
		return
	}
	allowed := g.dialect == oracle
	switch e.Op {
	case plan.Ref, plan.And, plan.Or, plan.Not, plan.IsNull, plan.Wider:
		allowed = true
	case plan.Const:
		allowed = allowed || e.Value.Kind().IsInteger()
	case plan.Compare:
		allowed = e.Name != plan.Same
	case plan.In:
		allowed = len(e.List) <= oracle.maxList
	case plan.Call:
		allowed = allowed && (e.Name == plan.Truth || e.Name == "LIKE" || e.Name == "CAST" && plan.Widens(e.Args[0].Type, e.Type))
	case plan.AmongKeys:
	default:
		allowed = false
	}
	if !allowed {
		refuse("an expression that this server is not known to compute alike")
	}
}

// maxOracleLiteral is in bytes, and keeps a constant within the limit of every character set.
const maxOracleLiteral = 2000

func oracleLiteral(v types.Value) string {
	const seconds = "2006-01-02 15:04:05"
	switch k := v.Kind(); {
	case k.IsText():
		return oracleText(v.Str())
	case k.IsFloat():
		return "(" + strconv.FormatFloat(v.Float(), 'e', -1, 64) + "d)"
	case k.IsNumeric():
		if strings.HasPrefix(v.String(), "-") {
			return "(" + v.String() + ")"
		}
		return v.String()
	case k.IsBinary() && v.Str() != "" && len(v.Str()) <= maxOracleLiteral:
		return "HEXTORAW('" + hex.EncodeToString([]byte(v.Str())) + "')"
	case k == types.DateTimeOffset:
		return "TIMESTAMP '" + v.Time().Format(seconds+".0000000 -07:00") + "'"
	case isWallTime(k) && v.Ticks()%types.TicksPerSecond == 0:
		// Beside a TIMESTAMP, a DATE column would be converted, and its index not used.
		return "TO_DATE('" + v.Time().Format(seconds) + "', 'YYYY-MM-DD HH24:MI:SS')"
	case isWallTime(k):
		return "TIMESTAMP '" + v.Time().Format(seconds+".0000000") + "'"
	}
	refuse("a constant that is empty, too long or of a type that Oracle lacks")
	return ""
}

// oracleText spells out what is not plain ASCII, which the database's character set might replace.
func oracleText(s string) string {
	var spelled strings.Builder
	plain := true
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < ' ' || unit > '~' || unit == '\\' {
			fmt.Fprintf(&spelled, `\%04X`, unit)
			plain = plain && unit == '\\'
		} else {
			spelled.WriteByte(byte(unit))
		}
	}
	switch {
	case s == "":
		refuse("an empty text, which Oracle would take for NULL,")
	case spelled.Len() > maxOracleLiteral:
		refuse("so long a text")
	case plain:
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return "UNISTR('" + strings.ReplaceAll(spelled.String(), "'", "''") + "')"
}
