package scalar

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

func TestTextFunctionsCountCharactersAndFollowTheCollation(t *testing.T) {
	check(t, nil, `
		ASCII('€') => 128
		ASCII('') => NULL
		UNICODE(N'東') => 26481
		CHAR(65) + NCHAR(248) => Aø
		CHAR(256) => NULL
		LEN(N'東京 ') => 2
		LEN(123) => 3
		UPPER(N'é') + LOWER('A') => Éa
		REVERSE(N'a東') => 東a
		LEFT(N'東京都', 2) => 東京 :: nvarchar(2)
		RIGHT(N'東京都', 5) => 東京都
		LEFT('a', -1) => error 537
		SUBSTRING('abc', -5, 3) => «»
		SUBSTRING('abc', 2) => bc
		SUBSTRING('abc', 2, -1) => error 537
		SUBSTRING(0x010203, 2, 1) => 0x02
		SUBSTRING(123, 1, 1) => error 8116
		STUFF('abc', 4, 1, 'x') => NULL
		STUFF('abc', 0, 1, 'x') => NULL
		STUFF('abc', 2, 9, NULL) => a
		REPLICATE('a', -1) => NULL
		LEN(REPLICATE('abc', 9999)) => 7998
		REPLICATE(CAST('ab' AS varchar(max)), 2000000000) => error 7119
		'a' + SPACE(2) + 'b' => a  b
		CONCAT_WS(', ', 'a', NULL, 1.50) => a, 1.50
		CONCAT('a') => error 189
		CHARINDEX(N'京', N'東京東京', 3) => 4
		CHARINDEX('', 'a') => 0
		CHARINDEX(' ', 'a ') => 2
		CHARINDEX('B' COLLATE Latin1_General_CS_AS, 'abc') => 0
		REPLACE(N'İaÉbé', N'é', 'xx') => İaxxbxx
		REPLACE('a b ', ' ', '') => ab
		REPLACE('aaa', 'aa', 'b') => ba
		REPLACE('a', '', 'x') => a
		TRANSLATE('2*[3+4]', '[]', '()') => 2*(3+4)
		TRANSLATE('a', 'ab', 'c') => error 9828
		TRIM('  a b ') => a b
		LTRIM('xXa ', 'x') => «a »
		RTRIM(' a ') => « a»
		QUOTENAME('a]b') => [a]]b]
		QUOTENAME('it''s', '''') => 'it''s'
		QUOTENAME(REPLICATE('a', 129)) => NULL
		PARSENAME('srv.db..[a.]]b]', 1) => a.]b
		PARSENAME('srv.db..t', 2) => NULL
		PARSENAME('srv.db..t', 4) => srv
		PARSENAME('a.b.c.d.e', 1) => NULL
		STR(123.45, 6, 1) => « 123.5»
		STR(123.45, 2, 2) => **
		STR(2.5) => «         3»
		SOUNDEX('Ashcraft') + SOUNDEX('Smythe') => A261S530
		NOSUCH(1) => error 195
		LEN() => error 174`)
}

func TestMathsKeepsExactNumbersExact(t *testing.T) {
	check(t, nil, `
		ABS(-1.50) => 1.50
		ABS(CAST(-2147483648 AS int)) => error 8115
		SIGN(-0.5) => -1.0
		CEILING(-123.45) => -123
		CEILING(0.1) => 1
		FLOOR(-123.45) => -124
		FLOOR($1.5) => 1.0000
		ROUND(748.58, -3) => error 8115
		ROUND(748.58, -4) => 0.00
		ROUND(748.58, -99) => 0.00
		ROUND(-150, -2) => -200
		ROUND(123.9995, 3) => 124.0000
		ROUND(-2.5e0, 0) => -3
		ROUND(1234.5678e0, 2) => 1234.57
		ROUND(1299e0, -2, 1) => 1200
		POWER(2, 10) => 1024 :: int
		POWER(2, -1) => 0
		POWER(2.0, -1) => 0.5
		POWER(2, 31) => error 232
		POWER(1.1, 2) => 1.2 :: decimal(38,1)
		POWER(CAST(3 AS bigint), 39) => 4052555153018976267
		POWER(-8e0, 0.5) => error 3623
		SQRT(-1) => error 3623
		LOG(0) => error 3623
		LOG(8, 2) => 3
		LOG10(1000) => 3
		EXP(1000) => error 8115
		DEGREES(PI()) => 180
		RADIANS(180) => 3
		BIT_COUNT(-1) => 32
		CAST(RAND(1) AS decimal(15,15)) => 0.713591993212924
		RAND() < 1 => 1`)
	check(t, &Env{}, `
		CAST(RAND(100) AS decimal(15,15)) => 0.715436657367485
		CAST(RAND() AS decimal(14,14)) => 0.28463380767982`)
}

func TestDateFunctionsCountAsSQLServerDoes(t *testing.T) {
	now := time.Date(2027, 3, 5, 0, 30, 0, 999_000_000, time.FixedZone("", 3600))
	check(t, &Env{Now: func() time.Time { return now }}, `
		GETDATE() => 2027-03-05 00:30:01.000
		SYSUTCDATETIME() => 2027-03-04 23:30:00.9990000
		SYSDATETIMEOFFSET() => 2027-03-05 00:30:00.9990000 +01:00
		DATEADD(day, DATEDIFF(day, 0, GETDATE()), 0) => 2027-03-05 00:00:00.000
		DATEADD(yy, 1, CAST('20240229' AS date)) => 2025-02-28
		DATEADD(day, 1.9, CAST('20270101' AS date)) => 2027-01-02
		DATEADD(ms, -3, '20270101') => 2026-12-31 23:59:59.997
		DATEADD(ns, 150, CAST('00:00' AS time)) => 00:00:00.0000002
		DATEADD(hour, -1, CAST('00:30' AS time(0))) => 23:30:00
		DATEADD(hour, 1, CAST('20270101' AS date)) => error 9810
		DATEADD(year, 2147483647, '20270101') => error 517
		DATEADD(week, 2147483647, '20270101') => error 517
		DATEADD(fortnight, 1, '20270101') => error 155
		DATEDIFF(hour, '1960-01-01 00:59', '1960-01-01 01:00') => 1
		DATEDIFF(month, '20270301', '20270228') => -1
		DATEDIFF(hour, '2027-01-01 00:00 +02:00', '2027-01-01 00:00') => 2
		DATEDIFF(second, '19000101', '20270101') => error 535
		DATEDIFF_BIG(ms, '19700101', '20270101') => 1798761600000
		DATEPART(week, '20270102') => 1
		DATEPART(week, '20270103') => 2
		DATEPART(week, '20001231') => 54
		DATEPART(iso_week, '20270103') => 53
		DATEPART(tz, '2007-05-10 00:00:01 +05:10') => 310
		DATEPART(year, '12:10') => 1900
		DATENAME(weekday, '20270305') + DATENAME(m, '20270305') + DATENAME(q, '20270305') => FridayMarch1
		YEAR(0) + MONTH('20270305') + DAY('20270305') => 1908
		DATETRUNC(quarter, CAST('20271231' AS date)) => 2027-10-01
		DATETRUNC(week, CAST('20270305' AS date)) => 2027-02-28
		DATETRUNC(hour, CAST('1960-03-05 10:59 +05:30' AS datetimeoffset(0))) => 1960-03-05 10:00:00 +05:30
		DATE_BUCKET(minute, 15, CAST('2027-03-05 10:59' AS datetime2(0))) => 2027-03-05 10:45:00
		DATE_BUCKET(week, 1, CAST('20200415' AS date)) => 2020-04-13
		DATE_BUCKET(month, 3, CAST('20261231' AS date), CAST('20270215' AS date)) => 2026-11-15
		EOMONTH('20240115', 1) => 2024-02-29
		EOMONTH('99991215') => 9999-12-31
		EOMONTH('99991215', 1) => error 517
		DATEFROMPARTS(2027, 2, 29) => error 289
		TIMEFROMPARTS(14, 23, 44, 50, 2) => 14:23:44.50
		DATETIMEFROMPARTS(2010, 12, 31, 23, 59, 59, 0) => 2010-12-31 23:59:59.000
		DATETIMEOFFSETFROMPARTS(2010, 12, 31, 14, 23, 23, 0, -5, -30, 0) => 2010-12-31 14:23:23 -05:30
		SWITCHOFFSET(CAST('1998-09-20 7:45:50 -5:00' AS datetimeoffset(0)), '-08:00') => 1998-09-20 04:45:50 -08:00
		TODATETIMEOFFSET(CAST('20270101' AS datetime2(0)), 90) => 2027-01-01 00:00:00 +01:30
		TODATETIMEOFFSET(GETDATE(), '+15:00') => error 9812`)
	check(t, &Env{DateFirst: 1}, `
		DATEPART(weekday, '20270103') => 7
		DATEPART(week, '20270103') => 1
		DATEDIFF(week, '20270102', '20270103') => 1`)
}

func TestAtTimeZoneResolvesClockChanges(t *testing.T) {
	check(t, nil, `
		CAST('2022-03-27 01:01' AS datetime2(0)) AT TIME ZONE 'Central European Standard Time' => 2022-03-27 01:01:00 +01:00
		CAST('2022-03-27 02:01' AS datetime2(0)) AT TIME ZONE 'Central European Standard Time' => 2022-03-27 03:01:00 +02:00
		CAST('2022-03-27 03:01' AS datetime2(0)) AT TIME ZONE 'Europe/Warsaw' => 2022-03-27 03:01:00 +02:00
		CAST('2022-10-30 02:00' AS datetime2(0)) AT TIME ZONE 'Central European Standard Time' => 2022-10-30 02:00:00 +02:00
		CAST('2022-10-30 03:01' AS datetime2(0)) AT TIME ZONE 'Central European Standard Time' => 2022-10-30 03:01:00 +01:00
		CAST('2027-03-14 02:30' AS datetime2(0)) AT TIME ZONE 'Eastern Standard Time' => 2027-03-14 03:30:00 -04:00
		CAST('2027-11-07 01:30' AS datetime2(0)) AT TIME ZONE 'Eastern Standard Time' => 2027-11-07 01:30:00 -04:00
		CAST('2027-07-01' AS datetime) AT TIME ZONE 'UTC' AT TIME ZONE 'pacific standard time' => 2027-06-30 17:00:00.000 -07:00
		GETDATE() AT TIME ZONE 'Mars' => error 9820
		'20270101' AT TIME ZONE 'UTC' => error 8116`)
	for name := range windowsZones {
		if _, err := loadZone(name); err != nil {
			t.Error(err)
		}
	}
}

func TestFormatFollowsDotNet(t *testing.T) {
	check(t, nil, `
		FORMAT(1234567.895, 'N') => 1,234,567.90
		FORMAT(1234567, 'N0', 'de-DE') => 1.234.567
		FORMAT(-1234.5, 'C') => ($1,234.50)
		FORMAT(1234.5, 'C', 'de-de') => 1.234,50 €
		FORMAT(0.1234, 'P1') => 12.3%
		FORMAT(-0.001, 'F2') => 0.00
		FORMAT(-42, 'D5') => -00042
		FORMAT(4.2, 'D5') => NULL
		FORMAT(255, 'x4') => 00ff
		FORMAT(99999.9, 'E2') => 1.00E+005
		FORMAT(0.00123, '0.0e-0') => 1.2e-3
		FORMAT(123.456, 'G4') => 123.5
		FORMAT(0.1e0 + 0.2e0, 'G') => 0.3
		FORMAT(123456789, '###-##-####') => 123-45-6789
		FORMAT(7, '000') => 007
		FORMAT(0.5, '#.##') => .5
		FORMAT(5, '0.##') => 5
		FORMAT(1234567890, '#,##0,, \M') => 1,235 M
		FORMAT(0, '0;(0);"none"') => none
		FORMAT(99999999999999999999999999999999999999, '0') => 99999999999999999999999999999999999999
		FORMAT(1, 'N', 'xx') => error 9818
		FORMAT('1', 'N') => error 8116
		FORMAT(CAST('2027-03-05 16:07:09.12' AS datetime2), 'yyyyMMdd_HHmmss.fff') => 20270305_160709.120
		FORMAT(CAST('2027-03-05 16:07' AS datetime), 'ddd d MMM yy h:mm:ss.FFF tt') => Fri 5 Mar 27 4:07:00 PM
		FORMAT(CAST('20270305' AS date), 'd') => 3/5/2027
		FORMAT(CAST('20270305' AS date), 'd', 'de-DE') => 05.03.2027
		FORMAT(CAST('20270305' AS date), 'D', 'fr-FR') => vendredi 5 mars 2027
		FORMAT(CAST('2027-03-05 01:00 -05:30' AS datetimeoffset), 'o') => 2027-03-05T01:00:00.0000000-05:30
		FORMAT(CAST('17:35' AS time), 'hh\:mm') => 17:35
		FORMAT(CAST('17:35' AS time), 'hh:mm') => NULL`)
}

func TestMessagesAreFilledAsRaiserrorFillsThem(t *testing.T) {
	env := &Env{Message: func(number int) (string, bool) { return "Expense of %d", number == 50001 }}
	check(t, env, `
		FORMATMESSAGE('%5d|%-5d|%05i|%+d', 1, 2, 3, 4) =>     1|2    |00003|+4
		FORMATMESSAGE('%u %x %#X %o', -1, 255, 255, 8) => 4294967295 ff 0XFF 10
		FORMATMESSAGE('<<%*.*s>>', 7, 3, 'abcde') => <<    abc>>
		FORMATMESSAGE('%I64d%%', 3000000000) => 3000000000%
		FORMATMESSAGE('%s and %d', NULL) => (null) and (null)
		FORMATMESSAGE('%s', '%d') => %d
		FORMATMESSAGE('%d', 'x') => error 2786
		FORMATMESSAGE('%f', 1) => error 2787
		LEN(FORMATMESSAGE('%999999999s', 'x')) => 2047
		FORMATMESSAGE(50001, 7) => Expense of 7
		FORMATMESSAGE(50002) => NULL`)
}

func TestJSONIsReadAndChangedInPlace(t *testing.T) {
	check(t, nil, `
		ISJSON('{"a":1}') => 1
		ISJSON('1') => 0
		ISJSON('') => 0
		ISJSON('1', VALUE) => 1
		JSON_VALUE(' { "a" : [ 1 , {"b c": "x\n\u00e9"} ] }', '$.a[1]."b c"') = 'x' + CHAR(10) + 'é' => 1
		JSON_VALUE('{"a":12345678901234567890.10,"a":2}', '$.a') => 12345678901234567890.10
		JSON_VALUE('{"a":null}', 'strict $.a') => NULL
		JSON_VALUE('{"a":1}', '$.A') => NULL
		JSON_VALUE('{"a":1}', 'strict $.b') => error 13608
		JSON_VALUE('{"a":[]}', 'strict $.a') => error 13623
		JSON_VALUE('{"a":', '$.a') => error 13609
		JSON_VALUE('{}', 'a') => error 13607
		JSON_QUERY('{"a": [1, 2] }', '$.a') => [1, 2]
		JSON_QUERY('{"a":1}', '$.a') => NULL
		JSON_PATH_EXISTS('{"a":null}', '$.a') => 1
		JSON_MODIFY('{"a": 1, "b": 2}', '$.a', 'x"') => {"a": "x\"", "b": 2}
		JSON_MODIFY('{"a":1,"b":2}', '$.a', NULL) => {"b":2}
		JSON_MODIFY('{"a":1, "b":2}', '$.b', NULL) => {"a":1}
		JSON_MODIFY('{"a":1}', 'strict $.a', NULL) => {"a":null}
		JSON_MODIFY('{}', '$.a', CAST(1 AS bit)) => {"a":true}
		JSON_MODIFY('{}', '$.a.b', 1) => {}
		JSON_MODIFY('{}', 'strict $.a', 1) => error 13608
		JSON_MODIFY('{"a":[1]}', 'append $.a', 2.50) => {"a":[1,2.50]}
		JSON_MODIFY('{}', 'append $.a', 1) => {"a":[1]}
		JSON_MODIFY('{}', '$.a', JSON_QUERY('[1]')) => {"a":[1]}
		JSON_MODIFY('{}', '$.a', UPPER(JSON_QUERY('[1]'))) => {"a":"[1]"}
		JSON_OBJECT('a', JSON_ARRAY(1, NULL, 'x'), 'b', NULL) => {"a":[1,"x"],"b":null}
		STRING_ESCAPE('a/"' + CHAR(9) + CHAR(1), 'json') => a\/\"\t\u0001`)

	got, err := OpenJSON(`{"x":[null,"s",1,true,[],{}]}`, "$.x")
	want := []JSONEntry{
		{"0", null, 0}, {"1", types.NewText("s"), 1}, {"2", types.NewText("1"), 2},
		{"3", types.NewText("true"), 3}, {"4", types.NewText("[]"), 4}, {"5", types.NewText("{}"), 5},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("OpenJSON = %v, %v", got, err)
	}
}

func TestTheManualListsEveryFunction(t *testing.T) {
	page, err := os.ReadFile("../../../docs/sql-functions.md")
	if err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`\w+`).FindAllString(string(page), -1)
	for _, name := range Names() {
		if !slices.Contains(words, strings.Fields(name)[0]) {
			t.Errorf("%s is not in the manual", name)
		}
	}
}
