package queryengine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// cursor holds the rows that its query gave when it was opened.
type cursor struct {
	query     *tsql.Query
	variables variables // as they were when it was declared
	forward   bool
	rows      *Result // nil while it is closed
	position  int     // from 1; 0 is before the first row
}

// cursorLimit is the most bytes that one open cursor holds.
const cursorLimit = 256 << 20

func (s *Session) declareCursor(statement *tsql.DeclareCursor) error {
	has := func(options ...string) bool {
		return slices.ContainsFunc(statement.Options, func(o string) bool { return slices.Contains(options, o) })
	}
	name, scope := strings.ToLower(statement.Name), s.cursors
	isVariable := strings.HasPrefix(name, "@")
	if isVariable && !s.frame.variables[name].isCursor {
		return types.Errorf(16948, "The variable '%s' is not a cursor variable.", statement.Name)
	}
	if isVariable || has("LOCAL") {
		if s.frame.cursors == nil {
			s.frame.cursors = map[string]*cursor{}
		}
		scope = s.frame.cursors
	}
	if scope[name] != nil && !isVariable {
		return types.Errorf(16915, "A cursor with the name '%s' already exists.", statement.Name)
	}
	scope[name] = &cursor{
		query: statement.Query, variables: maps.Clone(s.frame.variables),
		forward: has("FORWARD_ONLY") || !has("SCROLL", "STATIC", "KEYSET", "DYNAMIC"),
	}
	return nil
}

// cursorScope returns the map that holds a cursor, a local one before a global one.
func (s *Session) cursorScope(name string) map[string]*cursor {
	if s.frame.cursors[strings.ToLower(name)] != nil {
		return s.frame.cursors
	}
	return s.cursors
}

func (s *Session) cursor(name string, mustBeOpen bool) (*cursor, error) {
	c := s.cursorScope(name)[strings.ToLower(name)]
	switch {
	case c == nil:
		return nil, types.Errorf(16916, "A cursor with the name '%s' does not exist.", name)
	case mustBeOpen && c.rows == nil:
		return nil, types.Errorf(16917, "Cursor is not open.")
	}
	return c, nil
}

func (s *Session) cursorAction(ctx context.Context, statement *tsql.CursorAction) error {
	c, err := s.cursor(statement.Name, statement.Action == "CLOSE")
	switch {
	case err != nil:
		return err
	case statement.Action == "OPEN":
		return s.openCursor(ctx, c)
	case statement.Action == "DEALLOCATE":
		delete(s.cursorScope(statement.Name), strings.ToLower(statement.Name))
	}
	c.rows, s.cursorRows = nil, 0
	return nil
}

func (s *Session) openCursor(ctx context.Context, c *cursor) error {
	if c.rows != nil {
		return types.Errorf(16905, "The cursor is already open.")
	}
	present := s.frame.variables
	s.frame.variables = c.variables
	defer func() { s.frame.variables = present }()
	held := &recorder{what: "a cursor", limit: cursorLimit}
	if _, err := s.data.Run(ctx, c.query, held); err != nil {
		return err
	}
	c.rows, c.position, s.cursorRows = &held.results[0], 0, len(held.results[0].Rows)
	return nil
}

func (s *Session) fetch(ctx context.Context, statement *tsql.Fetch) error {
	s.fetchStatus, s.rowCount = -1, 0
	c, err := s.cursor(statement.Cursor, true)
	switch {
	case err != nil:
		return err
	case c.forward && statement.Direction != "NEXT":
		return types.Errorf(16911, "The fetch type %s cannot be used with forward only cursors.", statement.Direction)
	case statement.Into != nil && len(statement.Into) != len(c.rows.Columns):
		return types.Errorf(16924, "The number of variables declared in the INTO list must match that of selected columns.")
	}
	offset := 0
	if statement.Offset != nil {
		if offset, err = s.evalInt(ctx, statement.Offset); err != nil {
			return err
		}
	}
	found := c.move(statement.Direction, offset)
	for _, row := range found {
		for i, name := range statement.Into {
			if err := s.assign(s.frame.variables, name, row[i]); err != nil {
				return err
			}
		}
		s.fetchStatus, s.rowCount = 0, 1
	}
	if statement.Into == nil {
		return s.sendRows(connector.RowsOf(c.rows.Columns, found...))
	}
	return nil
}

// move returns the row that it arrives at, or none past either end.
func (c *cursor) move(direction string, offset int) [][]types.Value {
	end := len(c.rows.Rows) + 1
	switch direction {
	case "NEXT":
		c.position++
	case "PRIOR":
		c.position--
	case "FIRST":
		c.position = 1
	case "LAST":
		c.position = end - 1
	case "RELATIVE":
		c.position += offset
	case "ABSOLUTE":
		if c.position = offset; offset < 0 {
			c.position += end
		}
	}
	if c.position = min(max(c.position, 0), end); c.position == 0 || c.position == end {
		return nil
	}
	return c.rows.Rows[c.position-1 : c.position]
}

// cursorStatus is CURSOR_STATUS(scope, name).
func (s *Session) cursorStatus(scope, name string) int {
	name = strings.ToLower(name)
	c := s.frame.cursors[name]
	if strings.EqualFold(scope, "global") {
		c = s.cursors[name]
	}
	switch {
	case c == nil && s.frame.variables[name].isCursor:
		return -2
	case c == nil:
		return -3
	case c.rows == nil:
		return -1
	}
	return min(len(c.rows.Rows), 1)
}
