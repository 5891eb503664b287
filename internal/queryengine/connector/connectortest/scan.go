package connectortest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Scan reads the named columns of a connector.Scanner's table, and returns its rows as "a|b; c|d", or "error: " and the error.
func Scan(ctx context.Context, source connector.Source, table string, names ...string) string {
	rows, err := scan(ctx, source, table, names)
	if err != nil {
		return fmt.Sprint("error: ", err)
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		var cells []string
		for _, v := range row {
			cells = append(cells, v.String())
		}
		lines[i] = strings.Join(cells, "|")
	}
	return strings.Join(lines, "; ")
}

func scan(ctx context.Context, source connector.Source, name string, names []string) ([][]types.Value, error) {
	table, err := source.Table(ctx, connector.Name{Table: name})
	if err != nil {
		return nil, err
	}
	columns := slices.DeleteFunc(connector.Plain(table.Columns), func(c types.Column) bool { return !slices.Contains(names, c.Name) })
	return connector.Collect(source.(connector.Scanner).Scan(ctx, table, columns))
}
