package sqlite

import (
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector/connectortest"
	"github.com/executive-sql/executive/internal/testdb"
)

var suite = connectortest.Suite{
	Driver:         Driver,
	NewDatabase:    testdb.SQLite,
	Identity:       "integer PRIMARY KEY",
	Slow:           "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) FROM c",
	Begin:          "BEGIN",
	TemporaryTable: "CREATE TEMPORARY TABLE scratch (n int)",
	LateError:      "SELECT abs(column1) FROM (VALUES (1), (-9223372036854775807 - 1))",
	Values: connectortest.Cases([][4]string{
		{"integer", "9223372036854775807", "bigint", "9223372036854775807"},
		{"integer", "'abc'", "bigint", ""},
		{"integer", "2.5", "bigint", ""},
		{"boolean", "1", "bit", "1"},
		{"boolean", "12", "bit", ""},
		{"real", "0.1 + 0.2", "float", "0.30000000000000004"},
		{"numeric", "12.34", "float", "12.34"},
		{"numeric", "9007199254740993", "float", ""},
		{"decimal(19,4)", "1234567.8901", "decimal(19,4)", "1234567.8901"},
		{"decimal(20,2)", "123456789012345678", "decimal(20,2)", "123456789012345678.00"},
		{"DECIMAL (10, 2)", "100.10 - 100", "decimal(10,2)", "0.10"},
		{"decimal(10,2)", "1.005", "decimal(10,2)", ""},
		{"varchar(2)", "'007 é😀'", "nvarchar(max)", "007 é😀"},
		{"text", "CAST(x'ff' AS text)", "nvarchar(max)", ""},
		{"blob", "x'005cff'", "varbinary(max)", "0x005CFF"},
		{"blob", "x''", "varbinary(max)", "0x"},
		{"", "5", "bigint", "5"},
		{"", "'007'", "nvarchar(max)", "007"},
		{"uuid", "'01020304-0506-0708-090a-0b0c0d0e0f10'", "uniqueidentifier", "01020304-0506-0708-090A-0B0C0D0E0F10"},
		{"date", "'0001-01-01'", "date", "0001-01-01"},
		{"date", "'31/01/2027'", "date", ""},
		{"date", "1800000000", "date", ""},
		{"datetime", "'2027-01-31T10:00:00.5Z'", "datetime2(7)", "2027-01-31 10:00:00.5000000"},
		{"datetime", "'2027-01-31 10:00:00+02:00'", "datetime2(7)", ""},
		{"datetime(3)", "'2027-01-31 10:00:00.5'", "datetime2(3)", "2027-01-31 10:00:00.500"},
		{"datetimeoffset", "'1500-03-01 00:00 +02:00'", "datetimeoffset(7)", "1500-03-01 00:00:00.0000000 +02:00"},
	}),
}

func TestContract(t *testing.T) { suite.Run(t) }

func BenchmarkConnector(b *testing.B) { suite.Bench(b, "datetime") }
