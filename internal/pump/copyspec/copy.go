// Package copyspec says what a copy is to do, in the words of the copy step and the copy command.
package copyspec

import (
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine/format"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/secret"
)

// A Copy moves rows from a table, query or file to a table or file.
type Copy struct {
	// From and To are read by ParseEnd.
	From         string         `json:"from,omitempty"`
	FromPassword secret.Value   `json:"from_password,omitzero"`
	FromOptions  format.Options `json:"from_options,omitzero"`
	To           string         `json:"to,omitempty"`
	ToPassword   secret.Value   `json:"to_password,omitzero"`
	ToOptions    format.Options `json:"to_options,omitzero"`

	// Query is in the dialect of From, or without one, T-SQL for the built-in engine.
	Query string `json:"query,omitempty"`
	// Tables are names or patterns that choose among the tables of From.
	Tables []string `json:"tables,omitempty"`

	Mode Mode     `json:"mode,omitempty"`
	Key  []string `json:"key,omitempty"`
	// Watermark names a source column that grows. Only rows past its highest copied value are read.
	Watermark string `json:"watermark,omitempty"`
	// Since is the watermark's value until one has been committed.
	Since string `json:"since,omitempty"`
	// Atomic, true unless written, refuses a destination that cannot roll back.
	Atomic *bool `json:"atomic,omitempty"`

	// The transforms, in the order in which they act.
	Where   string            `json:"where,omitempty"`
	Compute map[string]string `json:"compute,omitempty"`
	Drop    []string          `json:"drop,omitempty"`
	Rename  map[string]string `json:"rename,omitempty"`
	Pipe    string            `json:"pipe,omitempty"`

	// Rejects is a file that takes the rows that do not fit, of which more than MaxRejects fail the copy.
	Rejects    string `json:"rejects,omitempty"`
	MaxRejects int    `json:"max_rejects,omitempty"`
}

// A Mode says what happens to the rows that a destination already has.
type Mode string

// The modes. With none, a destination that has rows is refused.
const (
	Append  Mode = "append"
	Replace Mode = "replace"
	Upsert  Mode = "upsert"
)

// Ends returns the source and the destination.
func (c *Copy) Ends() (from, to End) { return ParseEnd(c.From), ParseEnd(c.To) }

// UsesEngine reports whether the rows come from, or pass through, the built-in engine.
func (c *Copy) UsesEngine() bool { return c.From == "" || c.Where != "" || len(c.Compute) > 0 }

// Check returns the first fault, with the key that it is under. It corrects the mode's letter case.
func (c *Copy) Check() (key string, err error) {
	c.Mode = Mode(strings.ToLower(string(c.Mode)))
	from, to := c.Ends()
	many := c.Query == "" && from.IsMany()
	for _, rule := range []struct {
		broken       bool
		key, message string
	}{
		{c.From == "" && c.Query == "", "from", "a copy needs a source: a file, SERVER:TABLE, URL#TABLE or a query"},
		{c.To == "", "to", "a copy needs a destination: a file, SERVER:TABLE or URL#TABLE"},
		{c.Mode != "" && c.Mode != Append && c.Mode != Replace && c.Mode != Upsert, "mode", "this must be append, replace or upsert"},
		{c.Query != "" && from.IsFile(), "query", "a file runs no SQL: use where and compute, or leave out the source and query OPENROWSET('file', 'PATH')"},
		{c.Query != "" && from.Table != "", "query", "the source names a table too: give just SERVER: or the URL"},
		{c.Query != "" && !to.IsFile() && to.IsMany(), "to", "a query's rows need a table to go to"},
		{len(c.Tables) > 0 && (!many || from.Table != ""), "tables", "this needs a source that names no table, such as SERVER:"},
		{many && !to.IsFile() && !to.IsMany(), "to", "the source names no one table, so the destination cannot: name a table in both, or in neither"},
		{many && c.Rejects != "", "rejects", "this is for a copy of one table"},
		{to.IsFile() && c.Mode == Upsert, "mode", "a file takes append or replace"},
		{to.IsFile() && len(c.Key) > 0, "key", "a file has no key"},
		{to.IsFile() && c.Watermark != "", "watermark", "a watermark commits with the rows, so it needs a table as the destination"},
		{to.IsAccess(), "to", "an Access file can only be read"},
		{c.Watermark != "" && c.Mode == Replace, "watermark", "an incremental copy takes append or upsert"},
		{c.Since != "" && c.Watermark == "", "since", "this needs a watermark"},
		{c.MaxRejects < 0 || c.MaxRejects > 0 && c.Rejects == "", "max_rejects", "this is a positive number, and needs rejects"},
		{!c.FromPassword.IsZero() && from.URL == "", "from_password", "this is for a URL"},
		{!c.ToPassword.IsZero() && to.URL == "", "to_password", "this is for a URL"},
	} {
		if rule.broken {
			return rule.key, fault.Invalid.Errorf("%s", rule.message)
		}
	}
	if key, err = c.checkTexts(from, to); err != nil {
		return key, fault.Invalid.Errorf("%w", err)
	}
	return "", nil
}

func (c *Copy) checkTexts(from, to End) (key string, err error) {
	if err := from.check(); err != nil {
		return "from", err
	}
	if err := to.check(); err != nil {
		return "to", err
	}
	if err := c.FromOptions.Check(); err != nil {
		return "from_options", err
	}
	if err := c.ToOptions.Check(); err != nil {
		return "to_options", err
	}
	if _, err := tsql.ParseCondition(c.Where); c.Where != "" && err != nil {
		return "where", err
	}
	for name, expression := range c.Compute {
		if _, err := tsql.ParseExpr(expression); err != nil {
			return "compute", fault.Invalid.Errorf("column %q: %w", name, err)
		}
	}
	return "", nil
}
