package scalar

import (
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

func TestNumbersConvertExactlyOrFail(t *testing.T) {
	check(t, nil, `
		CAST(10.6496 AS decimal) => 11
		CAST($10.6 AS int) => 11
		CAST(10.3496847 AS money) => 10.3497
		CAST(-2.9e0 AS int) => -2
		CAST(0.125e0 AS decimal(3,2)) => 0.13
		CAST(99.95 AS decimal(3,1)) => error 8115
		CAST(256 AS tinyint) => error 220
		CAST(3000000000 AS int) => error 8115
		CAST(1e10 AS int) => error 232
		CAST(1e39 AS real) => error 8115
		CAST(0.001 AS bit) => 1
		CAST('TRUE' AS bit) => 1
		CAST('yes' AS bit) => error 245
		CAST('1.5' AS int) => error 245
		CAST('x' AS bigint) => error 8114
		CAST('3000000000' AS int) => error 248
		CAST('300' AS tinyint) => error 244
		CAST('' AS decimal) => error 8114
		CAST('1e3' AS decimal) => error 8114
		CAST('1.005' AS decimal(5,2)) => 1.01
		CAST('' AS float) => 0
		CAST('1.5d2' AS float) => 150
		CAST('NaN' AS float) => error 8114
		CAST('Inf' AS float) => error 8114
		CAST('1_0' AS float) => error 8114
		CAST('-$1,234.5' AS money) => -1234.5000
		CAST('1x' AS money) => error 235
		CAST(214749 AS smallmoney) => error 8115
		CAST(0.5 AS varchar) => 0.5
		CAST(12345 AS nvarchar(3)) => error 8115
		CAST(123.45 AS varchar(3)) => error 8115
		CAST(7 AS char(3)) => «7  »
		CAST($1234.567 AS varchar) => 1234.57
		CONVERT(varchar, -$1234567.891, 1) => -1,234,567.89
		CONVERT(varchar, $1234.567, 2) => 1234.5670
		CAST(1234567e0 AS varchar) => 1.23457e+006
		CAST(123456e0 AS varchar) => 123456
		CONVERT(varchar, 1.5e0, 1) => 1.5000000e+000
		CONVERT(varchar, 0.1e0, 3) => 1.0000000000000001e-001
		CONVERT(varchar, 1, NULL) => NULL
		TRY_CAST(256 AS tinyint) => NULL
		TRY_CAST(1 AS date) => error 529
		ISNUMERIC('$') => 1
		ISNUMERIC('1e5') => 1
		ISNUMERIC('') => 0
		ISNUMERIC('1a') => 0
		ISNUMERIC(NULL) => 0
		PARSE('€345,98' AS money USING 'de-DE') => 345.9800
		PARSE('Monday, 13 December 2010' AS date USING 'en-US') => 2010-12-13
		PARSE('3. März 2027' AS date USING 'de-DE') => 2027-03-03
		PARSE('03/04/2027' AS date USING 'en-GB') => 2027-04-03
		TRY_PARSE('1,234' AS int) => 1234
		TRY_PARSE('' AS int) => NULL
		PARSE('x' AS int) => error 9819`)
}

func TestBinaryHasSQLServersLayout(t *testing.T) {
	check(t, nil, `
		CAST(123456 AS binary(4)) => 0x0001E240
		CAST(123456 AS binary(2)) => 0xE240
		CAST(1 AS binary(6)) => 0x000000000001
		CAST(CAST(-2 AS smallint) AS varbinary) => 0xFFFE
		CAST(0xFFFFFFFF AS int) => -1
		CAST(0xFF AS int) => 255
		CAST('ab' AS binary(3)) => 0x616200
		CAST('é€' AS varbinary) => 0xE980
		CAST(0xE980 AS varchar) => é€
		CAST(N'aé' AS varbinary) => 0x6100E900
		CAST(0x6100E900 AS nvarchar) => aé
		CONVERT(varchar(8), 0x4E616D65, 1) => 0x4E616D
		CONVERT(varchar(5), 0x4E616D65, 2) => 4E61
		CONVERT(varbinary, '0x4e61', 1) => 0x4E61
		CONVERT(varbinary, '4E61', 1) => error 8114
		CONVERT(varbinary, '4E6', 2) => error 8114
		CAST(CAST('1900-01-02 00:00:01' AS datetime) AS varbinary) => 0x000000010000012C
		CAST(0x000000010000012C AS datetime) => 1900-01-02 00:00:01.000
		CAST(0x7FFFFFFF00000000 AS datetime) => error 210
		CAST('01020304-0506-0708-090a-0b0c0d0e0f10' AS uniqueidentifier) => 01020304-0506-0708-090A-0B0C0D0E0F10
		CAST(CAST('{01020304-0506-0708-090a-0b0c0d0e0f10}' AS uniqueidentifier) AS binary(16)) => 0x0403020106050807090A0B0C0D0E0F10
		CAST(0x0403020106050807090A0B0C0D0E0F10 AS uniqueidentifier) => 01020304-0506-0708-090A-0B0C0D0E0F10
		CAST('x' AS uniqueidentifier) => error 8169
		CAST(NEWID() AS varchar) => error 8170
		NEWID() = NEWID() => 0
		HASHBYTES('MD5', 'abc') => 0x900150983CD24FB0D6963F7D28E17F72
		HASHBYTES('sha1', 'abc') => 0xA9993E364706816ABA3E25717850C26C9CD0D89D
		HASHBYTES('SHA2_256', N'a') = HASHBYTES('SHA2_256', 0x6100) => 1
		HASHBYTES('MD5', '東') = HASHBYTES('MD5', '京') => 0
		HASHBYTES('MD2', 'a') => error 8116
		HASHBYTES('MD5', 1) => error 8116
		CAST(DECOMPRESS(COMPRESS(N'abc')) AS nvarchar) => abc
		DECOMPRESS(0x01) => error 9826
		CHECKSUM('a') = CHECKSUM('A ') => 1
		BINARY_CHECKSUM('a') = BINARY_CHECKSUM('A') => 0
		CHECKSUM(1, 2) => 18
		DATALENGTH(CRYPT_GEN_RANDOM(5)) => 5
		DATALENGTH(CAST(1 AS decimal(29,0))) => 17
		DATALENGTH(CAST(1 AS decimal(28,0))) => 13
		DATALENGTH(CAST(1 AS smallint)) => 2`)
}

func TestDatesAreReadInEveryFormThatSQLServerReads(t *testing.T) {
	check(t, nil, `
		CAST('' AS datetime) => 1900-01-01 00:00:00.000
		CAST('2027' AS date) => 2027-01-01
		CAST('270305' AS date) => 2027-03-05
		CAST('3/5/49' AS date) => 2049-03-05
		CAST('3.5.50' AS date) => 1950-03-05
		CAST('2027/3/5 1:2' AS datetime) => 2027-03-05 01:02:00.000
		CAST('Mar  5 2027  4:07PM' AS datetime) => 2027-03-05 16:07:00.000
		CAST('March 5, 2027 12 am' AS datetime) => 2027-03-05 00:00:00.000
		CAST('05-OCT-27' AS date) => 2027-10-05
		CAST('2027 aug 5' AS date) => 2027-08-05
		CAST('april 2027' AS date) => 2027-04-01
		CAST('14:30 20270305' AS datetime) => 2027-03-05 14:30:00.000
		CAST('12:30:20:1' AS time(3)) => 12:30:20.001
		CAST('2027-03-05T01:02:03.12345678Z' AS datetime2) => 2027-03-05 01:02:03.1234568
		CAST('2027-03-05 23:59:59.999999999' AS date) => 2027-03-05
		CAST('0001-01-01' AS date) => 0001-01-01
		CAST('1500-03-01 00:00 +02:00' AS datetimeoffset(0)) => 1500-03-01 00:00:00 +02:00
		CAST('2027-03-05 23:00 -05:00' AS date) => 2027-03-05
		CAST('0001-01-01 00:00 +02:00' AS datetimeoffset) => error 241
		CAST('2027-02-30' AS date) => error 241
		CAST('2027-02-30' AS datetime) => error 242
		CAST('1752-12-31' AS datetime) => error 242
		CAST('0000-00-00' AS date) => error 241
		CAST('2027-01-01 24:00' AS datetime2) => error 241
		CAST('2027-01-01 00:00:00.1234' AS datetime) => error 241
		CAST('2027-01-01 10:00 junk' AS date) => error 241
		CAST('5 Mar Apr' AS date) => error 241
		CAST('x' AS smalldatetime) => error 295
		CONVERT(date, '05/03/2027', 103) => 2027-03-05
		CONVERT(date, '27.03.05', 2) => 2027-03-05
		ISDATE('2027-02-28') => 1
		ISDATE('2027-02-29') => 0
		ISDATE('') => 0`)
	check(t, &Env{DateFormat: "dmy"}, `
		CAST('05/03/2027' AS date) => 2027-03-05
		CAST('2027-03-05' AS date) => 2027-03-05
		CAST('2027-03-05' AS datetime) => 2027-05-03 00:00:00.000
		CAST('2027-03-05T00:00:00' AS datetime) => 2027-03-05 00:00:00.000
		CAST('20270305' AS datetime) => 2027-03-05 00:00:00.000`)
}

func TestDatesRoundToTheirType(t *testing.T) {
	check(t, nil, `
		CAST('1998-01-01 23:59:59.995' AS datetime) => 1998-01-01 23:59:59.997
		CAST('1998-01-01 23:59:59.994' AS datetime) => 1998-01-01 23:59:59.993
		CAST('1898-01-01 23:59:59.991' AS datetime) => 1898-01-01 23:59:59.990
		CAST('9999-12-31 23:59:59.999' AS datetime) => error 242
		CAST('2007-05-08 12:35:29.998' AS smalldatetime) => 2007-05-08 12:35:00
		CAST('2007-05-08 12:35:29.999' AS smalldatetime) => 2007-05-08 12:36:00
		CAST('2027-01-01 23:59:59.5' AS datetime2(0)) => 2027-01-02 00:00:00
		CAST('9999-12-31 23:59:59.9999999' AS datetime2(0)) => 9999-12-31 23:59:59
		CAST(CAST('1960-01-01 23:59:59.9999999' AS datetime2) AS date) => 1960-01-01
		CAST(CAST('10:30' AS time) AS datetime) => 1900-01-01 10:30:00.000
		CAST(CAST('10:30' AS time) AS date) => error 529
		CAST(CAST('0001-01-01' AS date) AS datetime) => error 242
		CAST(CAST('1900-01-02 12:00' AS datetime) AS int) => 2
		CAST(CAST('1900-01-02 06:00' AS datetime) AS float) => 1.25
		CAST(20270101 AS datetime) => error 8115`)
}

func TestDatesAreWrittenInEveryStyle(t *testing.T) {
	for style, want := range map[string]string{
		"0": "Mar  5 2027  4:07PM", "1": "03/05/27", "101": "03/05/2027", "2": "27.03.05", "104": "05.03.2027", "105": "05-03-2027",
		"6": "05 Mar 27", "107": "Mar 05, 2027", "8": "16:07:09", "9": "Mar  5 2027  4:07:09:123PM", "110": "03-05-2027",
		"111": "2027/03/05", "12": "270305", "113": "05 Mar 2027 16:07:09:123", "14": "16:07:09:123", "20": "2027-03-05 16:07:09",
		"22": "03/05/27  4:07:09 PM", "23": "2027-03-05", "25": "2027-03-05 16:07:09.123", "126": "2027-03-05T16:07:09.123", "99": "error 281",
	} {
		check(t, nil, "CONVERT(varchar, CAST('2027-03-05 16:07:09.123' AS datetime), "+style+") => "+want)
	}
	check(t, nil, `
		CAST(CAST('2027-03-15 12:00' AS datetime) AS varchar) => Mar 15 2027 12:00PM
		CAST(CAST('2027-03-05' AS date) AS varchar) => 2027-03-05
		CONVERT(varchar, CAST('2027-03-05' AS date), 120) => 2027-03-05
		CONVERT(varchar, CAST('2027-03-05' AS datetime), 126) => 2027-03-05T00:00:00
		CONVERT(varchar, CAST('2027-03-05' AS datetime2(0)), 121) => 2027-03-05 00:00:00
		CONVERT(varchar, CAST('16:07' AS time), 100) => 4:07PM
		CONVERT(varchar, CAST('2027-03-05 01:00:00.5 +02:00' AS datetimeoffset(1)), 121) => 2027-03-05 01:00:00.5 +02:00
		CONVERT(varchar, CAST('2027-03-05 01:00:00.5 +02:00' AS datetimeoffset(1)), 126) => 2027-03-05T01:00:00.5+02:00
		CONVERT(varchar, CAST('2027-03-05 01:00:00.5 +02:00' AS datetimeoffset(1)), 127) => 2027-03-04T23:00:00.5Z`)
}

func TestVariablesCutWhatColumnsRefuse(t *testing.T) {
	for _, c := range []struct {
		value          types.Value
		to             string
		assign, stored string
	}{
		{types.NewText("abc"), "varchar", "a", "error 2628"},
		{types.NewText("ab   "), "varchar(3)", "ab ", "ab "},
		{types.NewText("é"), "char(2)", "é ", "é "},
		{types.NewText("a😀"), "nvarchar(2)", "a😀", "a😀"},
		{intValue(12345), "varchar(3)", "*", "error 2628"},
		{binaryValue([]byte{1, 2}), "binary(1)", "0x01", "error 2628"},
		{intValue(1), "binary(8)", "0x0000000000000001", "0x0000000000000001"},
		{intValue(1000), "decimal(4,2)", "error 8115", "error 8115"},
		{intValue(1), "date", "error 206", "error 206"},
		{types.NewText("a"), "varbinary(5)", "error 257", "error 257"},
		{null, "int", "NULL", "error 515"},
	} {
		to, err := types.Parse(c.to)
		if err != nil {
			t.Fatal(err)
		}
		assign := outcome(Assign(c.value, to, nil))
		stored := outcome(Store(c.value, "t", types.Column{Name: "c", Type: to}, nil))
		if assign != c.assign || stored != c.stored {
			t.Errorf("%v as %s: variable %q, column %q; want %q, %q", c.value, c.to, assign, stored, c.assign, c.stored)
		}
	}
}

func outcome(v types.Value, err error) string {
	if err != nil {
		return "error " + intValue(types.ErrorNumber(err)).String()
	}
	return v.String()
}

func TestAggregatesHaveTSQLsTypes(t *testing.T) {
	for _, c := range [][3]string{
		{"SUM", "tinyint", "int"}, {"SUM", "decimal(5,2)", "decimal(38,2)"}, {"avg", "decimal(5,2)", "decimal(38,6)"},
		{"AVG", "smallmoney", "money"}, {"SUM", "real", "float"}, {"MAX", "char(3)", "char(3)"}, {"COUNT", "date", "int"},
		{"STRING_AGG", "varchar(5)", "varchar(8000)"}, {"SUM", "bit", ""}, {"MIN", "bit", ""}, {"AVG", "varchar(5)", ""},
	} {
		arg, _ := types.Parse(c[1])
		got, err := AggregateType(c[0], arg)
		if c[2] == "" && types.ErrorNumber(err) != 8117 || c[2] != "" && got.String() != c[2] {
			t.Errorf("%s(%s) = %s, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
	if got := outcome(Average(intValue(3), 2, intType)); got != "1" {
		t.Errorf("the average of ints 1 and 2 = %s", got)
	}
	if got := outcome(Average(intValue(2), 3, types.DecimalOf(38, 6))); got != "0.666666" {
		t.Errorf("the average of decimals 0, 1 and 1 = %s", got)
	}
}
