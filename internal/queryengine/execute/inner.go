package execute

import (
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Inner reads the text of an OPENQUERY or OPENROWSET on a source without SQL as T-SQL, over that source's tables.
func (st *statement) Inner(source tsql.TableSource) (*tsql.Query, error) {
	server, _, text, err := st.address(source)
	if err != nil || text == "" || server.Source.Dialect() != connector.NoSQL {
		return nil, err
	}
	// Jet's SQL has text in double quotes.
	statements, err := tsql.Parse(text, tsql.Options{QuotedIdentifierOff: true})
	if err != nil {
		return nil, types.Errorf(7321, "The query for '%s' is read as T-SQL, since that source has no SQL of its own: %w", server.Name, err)
	}
	var query *tsql.Query
	if len(statements) == 1 {
		query, _ = statements[0].(*tsql.Query)
	}
	if query == nil || query.FirstSelect().Into != nil || query.FirstSelect().Items[0].Variable != "" {
		return nil, types.Errorf(7357, "The query for '%s' must be one SELECT that returns rows.", server.Name)
	}
	if st.homes == nil {
		st.homes = map[*tsql.Table]Server{}
	}
	own := map[string]bool{}
	tsql.Inspect(query, func(n tsql.Node) bool {
		if cte, ok := n.(*tsql.CTE); ok {
			own[strings.ToLower(cte.Name)] = true
		}
		if table, ok := n.(*tsql.Table); ok && table.Name.Server == "" && !own[strings.ToLower(table.Name.Object)] {
			table.Name.Server, st.homes[table] = server.Name, server
		}
		return true
	})
	return query, nil
}
