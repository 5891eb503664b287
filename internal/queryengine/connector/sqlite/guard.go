package sqlite

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

// guard is what the authorizer knows of the running statement, and what it refused.
type guard struct {
	sql     string
	args    []driver.NamedValue
	refusal error
}

func (g *guard) expect(sql string, args []driver.NamedValue) { *g = guard{sql: sql, args: args} }

// LimitAttaching lets allow refuse the files that ATTACH and VACUUM INTO name. Call it before the source is used.
func (s *Source) LimitAttaching(allow func(path string) error) { s.attaching.AllowFile = allow }

// authorize sees every file that a statement opens, since VACUUM INTO attaches its output too.
func (c *conn) authorize(action int, name, _, _ string) int {
	if action != sqlite3.SQLITE_ATTACH {
		return sqlite3.SQLITE_OK
	}
	if c.refusal = c.checkAttached(name); c.refusal != nil {
		return sqlite3.SQLITE_DENY
	}
	return sqlite3.SQLITE_OK
}

var attachesParameter = regexp.MustCompile(`(?i)^ATTACH\s+(DATABASE\s+)?\?\s+AS\s`)

func (c *conn) checkAttached(name string) error {
	if name == "" { // a temporary file, or a name that is not known until the statement runs
		switch {
		case syntax.Verb(c.sql) == "VACUUM":
			return nil
		case len(c.args) == 1 && attachesParameter.MatchString(c.sql):
			name, _ = c.args[0].Value.(string)
		}
	}
	path, isURI := strings.CutPrefix(name, "file:")
	var options string
	if isURI {
		path, options, _ = strings.Cut(path, "?")
	}
	switch {
	case path == ":memory:", path == "" && c.source.config.AllowFile == nil:
		return nil
	case path == "":
		return errors.New("ATTACH needs a file's name as a plain string or a parameter, or ':memory:'")
	case strings.Contains(name, "\x00"), isURI && (strings.ContainsAny(path, "%#") || strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///")):
		return fmt.Errorf("write %q as a plain path", name)
	}
	if err := cmp.Or(session.CheckFile(c.source.attaching, path), session.CheckFile(c.source.config, path)); err != nil {
		return err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !strings.Contains(options, "mode=rwc") && syntax.Verb(c.sql) != "VACUUM" {
		return fmt.Errorf("%[1]s does not exist: correct the path, or attach 'file:%[1]s?mode=rwc' to create it", path)
	}
	return nil
}
