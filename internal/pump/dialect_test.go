package pump

import (
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

func TestSQLServerTablesAreDeclaredInItsOwnTypes(t *testing.T) {
	columns := []connector.Column{
		{Column: types.Column{Name: "id", Type: types.Of(types.Int)}, Identity: true},
		{Column: types.Column{Name: "a]b", Type: types.Of(types.VarChar)}},
		{Column: types.Column{Name: "m", Type: types.Of(types.Money), Nullable: true}},
	}
	keys := []connector.Key{{Columns: []string{"id"}, Primary: true}, {Columns: []string{"a]b"}}, {Columns: []string{"m"}}}
	parts, constraints := sqlServer.declareTable(columns, make([]string, 3), keys)
	const want = "[id] int IDENTITY NOT NULL, [a]]b] nvarchar(450) NOT NULL, [m] money NULL, PRIMARY KEY ([id]), UNIQUE ([a]]b])"
	if got := strings.Join(append(parts, constraints...), ", "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSQLServerUpsertsThroughATemporaryTable(t *testing.T) {
	u := upsert{dialect: sqlServer, table: "[t]", stage: "[#s]", columns: []string{"id", "n"}, key: []string{"id"}, changed: []string{"n"}, hasIdentity: true}
	const want = `SELECT [id], [n] INTO [#s] FROM [t] WHERE 1 = 0 UNION ALL SELECT [id], [n] FROM [t] WHERE 1 = 0
UPDATE t SET [n] = s.[n] FROM [t] AS t JOIN [#s] AS s ON t.[id] = s.[id]
SET IDENTITY_INSERT [t] ON
INSERT INTO [t] ([id], [n]) SELECT s.[id], s.[n] FROM [#s] AS s LEFT JOIN [t] AS t ON t.[id] = s.[id] WHERE t.[id] IS NULL
SET IDENTITY_INSERT [t] OFF
DROP TABLE [#s]`
	if got := u.createStage() + "\n" + strings.Join(u.merge(), "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNamesAreReadInEachDialectsParts(t *testing.T) {
	for _, c := range []struct {
		dialect connector.Dialect
		text    string
		want    connector.Name
	}{
		{connector.Postgres, "public.Order Details", connector.Name{Schema: "public", Table: "Order Details"}},
		{connector.Postgres, `"a.""b"`, connector.Name{Table: `a."b`}},
		{connector.SQLServer, "erp..[a.]]b]", connector.Name{Database: "erp", Table: "a.]b"}},
		{connector.MySQL, "crm.customers", connector.Name{Database: "crm", Table: "customers"}},
		{connector.SQLite, "main.t", connector.Name{Table: "t"}},
		{connector.NoSQL, "orders.csv", connector.Name{Table: "orders.csv"}},
	} {
		if got, err := parseName(c.dialect, c.text); got != c.want || err != nil {
			t.Errorf("%s: got %#v, %v", c.text, got, err)
		}
	}
}
