package execute_test

import (
	"context"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/standalone"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// describedOnly is a SQL Server that has any table, and can run nothing.
type describedOnly struct{ connector.Source }

func (describedOnly) Dialect() connector.Dialect { return connector.SQLServer }
func (describedOnly) Close() error               { return nil }

func (d describedOnly) Describe(context.Context, connector.Statement) ([]connector.Column, error) {
	var columns []connector.Column
	for _, declared := range []string{"id int", "big bigint", "name varchar(20)", "amount decimal(12,2)", "at datetime", "flag bit"} {
		name, declaration, _ := strings.Cut(declared, " ")
		t, err := types.Parse(declaration)
		if err != nil {
			return nil, err
		}
		columns = append(columns, connector.Column{
			Column: types.Column{Name: name, Type: t.Collate(types.DefaultCollation), Nullable: name != "id"}, NativeType: t.Kind.String(),
		})
	}
	return columns, nil
}

func (d describedOnly) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	columns, err := d.Describe(ctx, connector.Statement{})
	return &connector.Table{
		Name: connector.Name{Database: "erp", Schema: "dbo", Table: name.Table}, Columns: columns, Keys: []connector.Key{{Columns: []string{"id"}, Primary: true}},
	}, err
}

func TestSQLServerIsSentItsOwnDialect(t *testing.T) {
	w := newWorld(t)
	w.host = standalone.New(connector.Drivers{{Schemes: []string{"sqlserver"}, Open: func(connector.Config) (connector.Source, error) { return describedOnly{}, nil }}})
	for name, compatible := range map[string]bool{"ms": false, "same": true} {
		if err := w.host.Link(name, connector.Config{URL: "sqlserver:"}, queryengine.ServerOptions{CollationCompatible: compatible}); err != nil {
			t.Fatal(err)
		}
	}
	w.session = w.newSession()
	w.wantPlans("sqlserver.sql")
}
