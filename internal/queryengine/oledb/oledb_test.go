package oledb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProvidersMapToConnectors(t *testing.T) {
	for link, want := range map[Link]Address{
		{DataSource: `db1\SALES`, Catalog: "erp"}:                                                                         {URL: "sqlserver://db1/SALES?database=erp"},
		{Provider: "SQLNCLI11", DataSource: "tcp:db1,1444", User: "a@b"}:                                                  {URL: "sqlserver://a%40b@db1:1444"},
		{Provider: "MSOLEDBSQL", DataSource: "Server=db1; UID=u; PWD={a;}}b}; TrustServerCertificate=Yes;"}:               {"sqlserver://u@db1?tls=trust", "a;}b"},
		{Provider: "MSDASQL", ProviderString: "Driver={PostgreSQL Unicode};Server=db2;Port=5433;Database=s"}:              {URL: "postgres://db2:5433/s"},
		{Provider: "MSDASQL", ProviderString: "DRIVER={MySQL ODBC 8.0 Driver};SERVER=db3;DATABASE=crm;USER=u;PASSWORD=p"}: {"mysql://u@db3/crm", "p"},
		{Provider: "MSDASQL", DataSource: "Azure_ODBC1", ProviderString: "pwd=p"}:                                         {"odbc:dsn=Azure_ODBC1", "p"},
		{Provider: "OraOLEDB.Oracle", DataSource: "//db4:1521/orcl"}:                                                      {URL: "oracle://db4:1521/orcl"},
		{Provider: "Microsoft.Jet.OLEDB.4.0", DataSource: "/data/n wind.mdb", User: "admin"}:                              {URL: "access:///data/n%20wind.mdb"},
		{Provider: "Microsoft.ACE.OLEDB.12.0", DataSource: "Excel 12.0;Database=/data/a.xlsx"}:                            {URL: "files:///data/a.xlsx"},
		{Provider: "anything", DataSource: "postgres://u:p@db2/s?tls=none"}:                                               {"postgres://u@db2/s?tls=none", "p"},
		{DataSource: "sqlite:///data/a.db", User: "u"}:                                                                    {URL: "sqlite:///data/a.db"},
	} {
		if got, err := Resolve(link); err != nil || got != want {
			t.Errorf("%+v gives %+v, %v; want %+v", link, got, err, want)
		}
	}
}

func TestADataSourceNameLeadsToTheServersOwnConnector(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odbc.ini")
	text := "\uFEFF; sources\r\n[Sales]\r\nDriver = /usr/lib/odbc/psqlodbcw.so\r\nServername = db2\r\nPort = 5433\r\nDatabase = s\r\nUserName = u\r\n" +
		"[erp]\nDriver=ODBC Driver 18 for SQL Server\nServer=tcp:db1,1444\nDatabase=erp\n[other]\nDriver=Informix\nServer=db5\n[alias]\nDriver=FreeTDS\nServername=db6\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ODBCINI", path)
	for link, want := range map[Link]string{
		{Provider: "MSDASQL", DataSource: "sales"}:                        "postgres://u@db2:5433/s",
		{Provider: "MSDASQL", ProviderString: "DSN=erp;Database=b;UID=v"}: "sqlserver://v@db1:1444?database=b",
		{Provider: "MSDASQL", DataSource: "other"}:                        "odbc:dsn=other",
		{Provider: "MSDASQL", DataSource: "alias"}:                        "odbc:dsn=alias",
		{Provider: "SQLNCLI", DataSource: "sales"}:                        "sqlserver://sales",
	} {
		if got, err := Resolve(link); err != nil || got.URL != want {
			t.Errorf("%+v gives %+v, %v; want %s", link, got, err, want)
		}
	}
}

func TestErrorsQuoteNoPassword(t *testing.T) {
	for _, link := range []Link{
		{Provider: "ADsDSOObject", ProviderString: "pwd=hunter2"},
		{ProviderString: "server=a;pwd={hunter2"},
		{ProviderString: "pwd=hunter2"},
		{DataSource: "postgres://u:hunter2#@db/a"},
	} {
		if _, err := Resolve(link); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v", link, err)
		}
	}
}
