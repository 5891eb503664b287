package scalar

import "testing"

func TestEverydayExpressionsAnswerAsSQLServerDoes(t *testing.T) {
	check(t, nil, `
		7/2 => 3
		-7/2 => -3
		-7 % 3 => -1
		7/2.0 => 3.500000
		1.0/3 => 0.333333
		1/0 => error 8134
		2147483647 + 1 => error 8115
		'5' + 3 => 8
		'5' + '3' => 53
		'a' + NULL => NULL
		CONCAT('a', NULL, 1) => a1
		CAST(2.9 AS int) => 2
		CAST(-2.9 AS int) => -2
		CAST(2.5 AS decimal(5,0)) => 3
		ROUND(2.5, 0) => 3.0
		ROUND(748.58, -1) => 750.00
		ROUND(2.789, 1, 1) => 2.700
		CAST(9999999999.99 AS decimal(12,2)) * CAST(9999999999.99 AS decimal(12,2)) => 99999999999800000000.0001
		CAST('abc' AS int) => error 245
		TRY_CAST('abc' AS int) => NULL
		CAST('' AS int) => 0
		CAST(' 12 ' AS int) => 12
		CAST('abcdef' AS varchar(3)) => abc
		CAST(12345 AS varchar(3)) => *
		LEN(CAST(REPLICATE('x', 40) AS varchar)) => 30
		ISNULL(CAST(NULL AS varchar(2)), 'abcd') => ab
		COALESCE(CAST(NULL AS varchar(2)), 'abcd') => abcd
		LEN('ab  ') => 2
		DATALENGTH('ab  ') => 4
		DATALENGTH(N'ab') => 4
		'abc' = 'ABC  ' => 1
		N'é' = N'e' => 0
		CHARINDEX('B', 'abc') => 2
		REPLACE('aBc', 'b', 'x') => axc
		PATINDEX('%[0-9]%', 'ab3') => 3
		SUBSTRING('abcdef', 0, 3) => ab
		STUFF('abcdef', 2, 3, 'X') => aXef
		RIGHT('000' + CAST(7 AS varchar(3)), 3) => 007
		'b1' LIKE '[a-c]_' => 1
		'a%' LIKE 'a[%]' => 1
		'a\b' LIKE 'a\b' => 1
		DATEDIFF(year, '2026-12-31', '2027-01-01') => 1
		DATEDIFF(week, '2027-01-02', '2027-01-03') => 1
		CONVERT(varchar(10), DATEADD(month, 1, '2027-01-31'), 120) => 2027-02-28
		DATEPART(weekday, '2027-01-03') => 1
		CONVERT(varchar(23), CAST('2027-01-01 23:59:59.999' AS datetime), 121) => 2027-01-02 00:00:00.000
		CONVERT(varchar(8), CAST(0 AS datetime) + 1, 112) => 19000102
		CONVERT(varchar(10), CAST('20270305' AS date), 103) => 05/03/2027
		FORMATMESSAGE('row %d of %s', 7, 'x') => row 7 of x`)
}

func TestLiteralsTakeTheTypeThatTheyAreWrittenIn(t *testing.T) {
	check(t, nil, `
		12 => 12 :: int
		2147483648 => 2147483648 :: decimal(10,0)
		0.050 => 0.050 :: decimal(3,3)
		10. => 10 :: decimal(2,0)
		1e3 => 1000 :: float
		$1.5 => 1.5000 :: money
		0xabc => 0x0ABC :: varbinary(2)
		'' =>  :: varchar(1)
		N'😀' => 😀 :: nvarchar(1)
		123456789012345678901234567890123456789 => error 1007
		1e999 => error 168`)
}

func TestArithmeticKeepsTSQLsTypesAndLimits(t *testing.T) {
	check(t, nil, `
		2.0/3 => 0.666666 :: decimal(7,6)
		1.0/CAST(3 AS int) => 0.333333333333 :: decimal(13,12)
		1.5 + 2.25 => 3.75 :: decimal(4,2)
		10.5 % 3 => 1.5 :: decimal(2,1)
		CAST(0.0000009 AS decimal(30,20)) * CAST(1 AS decimal(30,20)) => 0.00000090000000000 :: decimal(38,17)
		CAST(0.0000009 AS decimal(30,10)) * CAST(1 AS decimal(30,10)) => 0.000001 :: decimal(38,6)
		CAST(1 AS decimal(38,0)) + 0.5 => 2 :: decimal(38,0)
		99999999999999999999999999999999999999 + 1 => error 8115
		1.0 % 0 => error 8134
		1e0 / 0 => error 8134
		1e308 * 10 => error 8115
		1e0 % 2 => error 402
		$2 / 3 => 0.6666 :: money
		$1.5 * 1.5 => 2.25000 :: decimal(22,5)
		$922337203685477 + 1 => error 8115
		CAST(200 AS tinyint) + CAST(100 AS tinyint) => error 8115
		-CAST(200 AS tinyint) => -200 :: smallint
		CAST(-9223372036854775808 AS bigint) / -1 => error 8115
		CAST(1 AS bit) + CAST(1 AS bit) => error 8117
		CAST(1 AS bit) + 1 => 2
		CAST(1.5 AS real) + 1 => 2.5 :: real
		'a' - 'b' => error 8117
		'a' + 1 => error 245
		NULL + NULL => NULL :: int
		0x01 + 0x02 => 0x0102 :: varbinary(2)
		CAST('a' AS char(3)) + N'b' => a  b :: nvarchar(4)
		LEN(REPLICATE('a', 8000) + 'b') => 8000
		LEN(CAST(REPLICATE('a', 8000) AS varchar(max)) + 'b') => 8001
		CAST('20270101' AS date) + 1 => error 206
		CAST('20270101' AS datetime) - 0.25 => 2026-12-31 18:00:00.000
		CAST('20270101' AS datetime) + '01:30' => 2027-01-01 01:30:00.000
		CAST('99991231' AS datetime) + 1 => error 8115
		170 & 75 => 10
		170 | 75 => 235
		170 ^ 75 => 225
		~CAST(5 AS tinyint) => 250
		~CAST(1 AS bit) => 0
		~5 => -6
		-1 >> 28 => 15
		1 << 31 => -2147483648
		1.5 & 1 => error 402`)
	check(t, &Env{ConcatNullAsEmpty: true}, `'a' + NULL => a`)
}

func TestComparisonsConvertByPrecedenceAndFollowTheCollation(t *testing.T) {
	check(t, nil, `
		'10' > 9 => 1
		'10' > '9' => 0
		1 = NULL => NULL
		1.50 = 1.5 => 1
		99999999999999999999999999999999999999 > 0.00000000000000000000000000000000000001 => 1
		CAST(9007199254740993 AS bigint) = 9007199254740992.0 => 0
		0.1e0 = 0.1 => 1
		'a' < 'B' => 1
		'a' = 'A' COLLATE Latin1_General_CS_AS => 0
		N'É' = N'e' COLLATE Latin1_General_CI_AI => 1
		'a' COLLATE Latin1_General_BIN = 'a' COLLATE Latin1_General_CI_AS => error 468
		CAST('2027-01-01 02:00 +02:00' AS datetimeoffset) = CAST('20270101' AS date) => 1
		CAST('2027-01-01' AS datetime2(0)) < '2027-01-01 00:00:00.4' => 1
		CAST('20270101' AS date) = 5 => error 206
		CAST('01:00' AS time) = GETDATE() => error 402
		NULLIF('a', 'A ') => NULL
		NULLIF('1', 2) => 1 :: varchar(1)
		NULLIF(1, NULL) => 1
		COALESCE(NULL, 1, 2.50) => 1.00 :: decimal(12,2)
		COALESCE('😀😀', N'a') => 😀😀
		COALESCE(NEWID(), 1) => error 206
		GREATEST(1, NULL, 2.5) => 2.5
		LEAST('b', 'A') => A
		CHOOSE(2, 'a', 'bc') => bc
		CHOOSE(3, 'a', 'b') => NULL`)
}

func TestLikeMatchesAsSQLServerDoes(t *testing.T) {
	check(t, nil, `
		'abc' LIKE 'A%C' => 1
		'abc' LIKE 'A%' COLLATE Latin1_General_CS_AS => 0
		'abc  ' LIKE 'abc' => 1
		'abc  ' LIKE '%c ' => 1
		N'abc  ' LIKE 'abc' => 0
		'abc' LIKE 'abc ' => 0
		'' LIKE '%' => 1
		'' LIKE '_' => 0
		'a' LIKE 'a%a' => 0
		'abcb' LIKE '%b' => 1
		'ba' LIKE 'a' => 0
		'd' LIKE '[^a-c]' => 1
		'-' LIKE '[a-]' => 1
		'[' LIKE '[[]' => 1
		'[' LIKE '[' => 0
		'5%' LIKE '5!%' ESCAPE '!' => 1
		'55' LIKE '5!%' ESCAPE '!' => 0
		'a' LIKE 'a' ESCAPE '!!' => error 506
		N'東京' LIKE N'_京' => 1
		N'Café' LIKE 'cafe' COLLATE Latin1_General_CI_AI => 1
		123 LIKE '1%' => 1
		REPLICATE('a', 4000) LIKE REPLICATE('%a', 50) + 'b' => 0
		PATINDEX('%en_ure%', 'please ensure') => 8
		PATINDEX('%b', 'abab') => 4
		PATINDEX('b%', 'ab') => 0
		PATINDEX('%[^ -~]%', 'Ab_é') => 4`)
}
