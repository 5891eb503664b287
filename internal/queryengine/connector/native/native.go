// Package native helps code outside the connectors to write SQL in a source's own dialect.
package native

import (
	"errors"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Quote writes a name, or the parts of one that are not empty, as an identifier.
func Quote(dialect connector.Dialect, parts ...string) string {
	return sqltext.Quote(dialect, parts...)
}

// Placeholder returns the marker for the nth argument, counting from 1.
func Placeholder(dialect connector.Dialect, n int) string { return sqltext.Placeholder(dialect, n) }

// Bind reads one statement, and binds the parameters that it uses as @name.
func Bind(dialect connector.Dialect, text string, params map[string]string) (connector.Statement, error) {
	statements, err := sqltext.Syntax{Dialect: dialect, Backslash: dialect == connector.MySQL}.Split(text, params)
	if err != nil {
		return connector.Statement{}, err
	}
	if len(statements) != 1 {
		return connector.Statement{}, errors.New("expected one statement")
	}
	var bound connector.Statement
	for i, arg := range statements[0].Args {
		bound.Args = append(bound.Args, types.NewText(arg.Value))
		// T-SQL keeps the names, and a statement's arguments go by position.
		if marker := Placeholder(dialect, i+1); dialect == connector.SQLServer && marker != "@"+arg.Name {
			bound.SQL += "DECLARE @" + arg.Name + " nvarchar(max) = " + marker + "; "
		}
	}
	bound.SQL += statements[0].Text
	return bound, nil
}
