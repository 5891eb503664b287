package mysql

import (
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector/connectortest"
	"github.com/executive-sql/executive/internal/testdb"
)

var suite = connectortest.Suite{
	Driver:         Driver,
	NewDatabase:    testdb.MySQL,
	Identity:       "int AUTO_INCREMENT PRIMARY KEY",
	Slow:           "SELECT SLEEP(100)",
	CountSlow:      "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'SELECT SLEEP%'",
	Begin:          "START TRANSACTION",
	Notice:         "SIGNAL SQLSTATE '01000' SET MESSAGE_TEXT = 'hello; there'",
	TemporaryTable: "CREATE TEMPORARY TABLE scratch (n int)",
	LateError:      "CREATE PROCEDURE p() BEGIN SELECT 1; SIGNAL SQLSTATE '45000'; END; CALL p()",
	StartTask:      "CALL executive_start_task(%s, %s)",
	OtherHooks:     "CALL executive_raise_event(50001, 'over budget', 17); CALL executive_send_mail('a@example.com', 'Report', '<b>hi</b>', TRUE)",
	Values: connectortest.Cases([][4]string{
		{"tinyint(1)", "12", "smallint", "12"},
		{"tinyint(1)", "-1", "smallint", "-1"},
		{"tinyint unsigned", "255", "tinyint", "255"},
		{"int unsigned", "4294967295", "bigint", "4294967295"},
		{"bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"bit", "1", "bit", "1"},
		{"bit(64)", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"year", "2027", "smallint", "2027"},
		{"float", "1.2345678", "real", "1.2345678"},
		{"double", "0.1e0 + 0.2e0", "float", "0.30000000000000004"},
		{"decimal(19,4)", "1234567.8901", "decimal(19,4)", "1234567.8901"},
		{"decimal(38,10)", "-1234567890123456789012345678.0123456789", "decimal(38,10)", "-1234567890123456789012345678.0123456789"},
		{"decimal(65,30)", "1234567890.5", "decimal(38,20)", "1234567890.50000000000000000000"},
		{"decimal(65,0)", "1e40", "decimal(38,0)", ""},
		{"text", `'é😀\t\\N\r\n\0'`, "nvarchar(max)", "é😀\t\\N\r\n\x00"},
		{"varchar(4)", "'NULL'", "nvarchar(4)", "NULL"},
		{"varchar(2) CHARSET latin1", "'é'", "nvarchar(2)", "é"},
		{"varchar(2) COLLATE utf8mb4_bin", "'é'", "nvarchar(2)", "é"},
		{"enum('a','b')", "'b'", "nvarchar(max)", "b"},
		{"blob", "x'005cff'", "varbinary(max)", "0x005CFF"},
		{"varbinary(4)", "''", "varbinary(4)", "0x"},
		{"date", "'0001-01-01'", "date", "0001-01-01"},
		{"date", "'0000-00-00'", "date", ""},
		{"datetime", "'2027-00-10 00:00:00'", "datetime2(0)", ""},
		{"datetime(6)", "'9999-12-31 23:59:59.999999'", "datetime2(6)", "9999-12-31 23:59:59.999999"},
		{"timestamp(3)", "'2027-01-31 10:00:00.5'", "datetime2(3)", "2027-01-31 10:00:00.500"},
		{"time(1)", "'23:59:59.9'", "time(1)", "23:59:59.9"},
		{"time", "'-01:00:00'", "time(0)", ""},
		{"time", "'100:00:00'", "time(0)", ""},
	}),
}

func TestContract(t *testing.T) { suite.Run(t) }

func TestContractWithoutLoadData(t *testing.T) {
	server := testdb.Own(t, testdb.KindMySQL, testdb.Options{Settings: []string{"local-infile=0"}})
	restricted := suite
	restricted.NewDatabase = server.Database
	restricted.Run(t)
}

func TestARestartFailsOnlyTheWorkThatItCutsOff(t *testing.T) {
	t.Parallel()
	server := testdb.Own(t, testdb.KindMySQL, testdb.Options{})
	suite.Restarts(t, server.Database(t), testdb.Password, server.Stop, server.Resume)
}

func BenchmarkConnector(b *testing.B) { suite.Bench(b, "datetime") }
