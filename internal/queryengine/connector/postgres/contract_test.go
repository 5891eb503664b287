package postgres

import (
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector/connectortest"
	"github.com/executive-sql/executive/internal/testdb"
)

var suite = connectortest.Suite{
	Driver:         Driver,
	NewDatabase:    testdb.Postgres,
	Identity:       "int GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
	Slow:           "SELECT 1 FROM pg_sleep(100)",
	CountSlow:      "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
	Begin:          "BEGIN",
	Notice:         "DO $$ BEGIN RAISE NOTICE 'hello; there'; END $$",
	TemporaryTable: "CREATE TEMPORARY TABLE scratch (n int)",
	LateError:      "SELECT 1 / (3 - n) FROM generate_series(1, 5) n",
	StartTask:      "CALL executive.start_task(%s, %s)",
	OtherHooks:     "CALL executive.raise_event(50001, 'over budget', 17); CALL executive.send_mail('a@example.com', 'Report', '<b>hi</b>', html => true)",
	Values: connectortest.Cases([][4]string{
		{"boolean", "true", "bit", "1"},
		{"smallint", "-32768", "smallint", "-32768"},
		{"bigint", "9223372036854775807", "bigint", "9223372036854775807"},
		{"real", "1.2345678", "real", "1.2345678"},
		{"float8", "1e-300", "float", "1E-300"},
		{"float8", "'NaN'", "float", ""},
		{"numeric(19,4)", "1234567.8901", "decimal(19,4)", "1234567.8901"},
		{"numeric(38,10)", "-1234567890123456789012345678.0123456789", "decimal(38,10)", "-1234567890123456789012345678.0123456789"},
		{"numeric(10,8)", "0.00000001", "decimal(10,8)", "0.00000001"},
		{"numeric(60,0)", "1e37", "decimal(38,0)", "10000000000000000000000000000000000000"},
		{"numeric(60,0)", "1e38", "decimal(38,0)", ""},
		{"numeric", "1.0 / 3", "decimal(38,20)", "0.33333333333333333333"},
		{"numeric", "0", "decimal(38,20)", "0.00000000000000000000"},
		{"numeric", "1e-21", "decimal(38,20)", ""},
		{"numeric", "'NaN'", "decimal(38,20)", ""},
		{"text", `E'é😀\t\\N\r\n'`, "nvarchar(max)", "é😀\t\\N\r\n"},
		{"varchar(2)", "'😀😀'", "nvarchar(2)", "😀😀"},
		{"char(3)", "'a'", "nchar(3)", "a  "},
		{"bytea", `'\x005cff'`, "varbinary(max)", "0x005CFF"},
		{"bytea", "''", "varbinary(max)", "0x"},
		{"uuid", "'01020304-0506-0708-090a-0b0c0d0e0f10'", "uniqueidentifier", "01020304-0506-0708-090A-0B0C0D0E0F10"},
		{"date", "'0001-01-01'", "date", "0001-01-01"},
		{"date", "'infinity'", "date", ""},
		{"date", "'0001-01-01 BC'", "date", ""},
		{"time", "'23:59:59.999999'", "time(6)", "23:59:59.999999"},
		{"time", "'24:00'", "time(6)", ""},
		{"timestamp(3)", "'9999-12-31 23:59:59.999'", "datetime2(3)", "9999-12-31 23:59:59.999"},
		{"timestamp", "'-infinity'", "datetime2(6)", ""},
		{"timestamptz(0)", "'1500-03-01 00:00 +02:00'", "datetimeoffset(0)", "1500-02-28 22:00:00 +00:00"},
		{"jsonb", `'{"a": [1]}'`, "nvarchar(max)", `{"a": [1]}`},
		{"int[]", "'{1,2}'", "nvarchar(max)", "{1,2}"},
		{"interval", "'1 day'", "nvarchar(max)", "1 day"},
	}),
}

func TestContract(t *testing.T) { suite.Run(t) }

func TestARestartFailsOnlyTheWorkThatItCutsOff(t *testing.T) {
	t.Parallel()
	server := testdb.Own(t, testdb.KindPostgres, testdb.Options{})
	suite.Restarts(t, server.Database(t), testdb.Password, server.Stop, server.Resume)
}

func BenchmarkConnector(b *testing.B) { suite.Bench(b, "timestamp") }
