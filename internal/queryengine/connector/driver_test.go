package connector_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/mssql"
	"github.com/executive-sql/executive/internal/queryengine/connector/mysql"
	"github.com/executive-sql/executive/internal/queryengine/connector/postgres"
	"github.com/executive-sql/executive/internal/queryengine/connector/sqlite"
)

var (
	_ = []connector.Hooks{(*postgres.Source)(nil), (*mysql.Source)(nil), (*mssql.Source)(nil)}
	_ = []connector.SessionEnder{(*postgres.Source)(nil), (*mysql.Source)(nil), (*mssql.Source)(nil)}
	_ = []connector.ErrorLog{(*mssql.Source)(nil)}
)

func TestCheckNamesTheFaultButNeverThePassword(t *testing.T) {
	drivers := connector.Drivers{postgres.Driver, mysql.Driver, sqlite.Driver, mssql.Driver}
	for url, want := range map[string]string{
		"postgres://app@db1/sales":                                        "",
		"postgresql://app@db1/sales?sslmode=require&application_name=x":   "",
		"postgres://app@db1/sales?sslrootcert=/later/ca.pem":              "",
		"postgres://app@/sales?host=/run/postgresql":                      "",
		"mysql://app:hunter2@db2:3306/crm?charset=utf8mb4&parseTime=true": "",
		"sqlserver://app@db3?database=erp&certificate=/later/ca.pem":      "",
		"sqlite:///no/such/file.db":                                       "",
		"app:hunter2@db1":                                                 "must start with one of postgres://",
		"postgres://app:hunter2/x@db1/sales":                              "percent-encoded",
		"postgres://app:12/hunter2@db1/sales":                             "percent-encoded",
		"postgres://app:12#hunter2@db1/sales":                             "percent-encoded",
		"postgres://app:hunter2%@db1/sales":                               "percent-encoded",
		"postgres://app@db1/sales?password=hunter2":                       "not be kept secret",
		"postgres://app:hunter2@db1/sales?sslmode=maybe":                  "sslmode",
		"postgres://app:hunter2@db1/sales?sslmod=require":                 "unknown option",
		"postgres://app:hunter2@db1:70000/sales":                          "port",
		"postgres:///sales":                                               "no host",
		"mysql://app:hunter2@db2/crm?tls=maybe":                           "verify, trust or none",
		"mysql://app:hunter2@db2/crm?ssl-key=/private/key.pem":            "private",
		"sqlserver://app:hunter2@db3?encrypt=maybe":                       "encrypt",
		"sqlite://file.db":                                                "sqlite:///",
		"sqlite:///private/state.db":                                      "private",
	} {
		err := drivers.Check(connector.Config{URL: url, AllowFile: func(path string) error {
			if strings.Contains(path, "private") {
				return errors.New("that is private")
			}
			return nil
		}})
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s gave %v, want %q", url, err, want)
		}
	}
}

func TestAnApplicationNameAlwaysKeepsItsTag(t *testing.T) {
	long := strings.Repeat("x", 100)
	for label, want := range map[connector.Label]string{
		{}: "executive",
		{Run: "r1", Task: "it's", Step: "größe"}: "it?s/gr??e ex:r1",
		{Run: "r1", Task: long, Step: "load"}:    "xxxxxxxxx/load ex:r1",
		{Run: "r1", Task: "a", Step: long}:       "a/xxxxxxxxxxxx ex:r1",
		{Run: "r1", Task: long, Step: long}:      "xxxxxxx/xxxxxx ex:r1",
	} {
		if got := label.ApplicationName(20); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANameInOtherCaseMatchesOnlyIfOneDoes(t *testing.T) {
	names := []string{"Orders", "orders", "Größe"}
	for name, want := range map[string]int{"orders": 1, "GRÖßE": 2, "ORDERS": -1, "absent": -1} {
		if got, err := connector.Match("table", name, names); got != want || errors.Is(err, connector.ErrNotFound) != (name == "absent") {
			t.Errorf("%s gave %d, %v", name, got, err)
		}
	}
}
