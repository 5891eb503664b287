package copyspec

import (
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format"
)

// An End is a copy's source or destination. It has one of Path, Server and URL.
type End struct {
	Path, Server, URL string
	// Table is a table's name or a pattern, as written. In a workbook it is a sheet.
	Table string
}

var (
	urlStart   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+://|^(?i:odbc:.*=|sqlite3?:[^#]*\.(db|sqlite3?)($|[?#]))`)
	pathStart  = regexp.MustCompile(`^([A-Za-z]:|[/\\]|\.\.?[/\\])`)
	accessFile = regexp.MustCompile(`(?i)\.(mdb|accdb)$`)
	tableOf    = regexp.MustCompile(`(?is)^(.*\.(?:mdb|accdb|xlsx|xlsm))#(.*)$`)
)

// ParseEnd reads a file's path, SERVER:TABLE or URL#TABLE. One letter before a colon is a drive.
// An Access file or a workbook may be followed by #TABLE too.
func ParseEnd(text string) End {
	if urlStart.MatchString(text) {
		address, table, _ := strings.Cut(text, "#")
		return End{URL: address, Table: table}
	}
	if server, table, found := strings.Cut(text, ":"); found && server != "" && !pathStart.MatchString(text) {
		return End{Server: server, Table: table}
	}
	if parts := tableOf.FindStringSubmatch(text); parts != nil {
		return End{Path: parts[1], Table: parts[2]}
	}
	return End{Path: text}
}

// Text writes the end as ParseEnd reads it.
func (e End) Text() string {
	switch {
	case e.Server != "":
		return e.Server + ":" + e.Table
	case e.Table != "":
		return e.Path + e.URL + "#" + e.Table
	}
	return e.Path + e.URL
}

// String is Text without a password.
func (e End) String() string {
	e, _ = e.CutPassword()
	return e.Text()
}

// CutPassword takes the password out of a URL.
func (e End) CutPassword() (_ End, password string) {
	if u, err := url.Parse(e.URL); err == nil {
		if password, _ = u.User.Password(); password != "" {
			u.User = url.User(u.User.Username())
			e.URL = u.String()
		}
	}
	return e, password
}

// With returns the end with another table.
func (e End) With(table string) End {
	e.Table = table
	return e
}

// IsFile reports whether the end is a path.
func (e End) IsFile() bool { return e.Path != "" }

// IsAccess reports whether the end is the path of an Access file.
func (e End) IsAccess() bool { return accessFile.MatchString(e.Path) }

// IsMany reports whether the end stands for several tables, rather than naming one.
func (e End) IsMany() bool {
	return (e.Server != "" || e.URL != "" || e.IsAccess()) && (e.Table == "" || strings.Contains(e.Table, "*"))
}

// Param returns the parameter that holds the path, if it is written as @name.
func (e End) Param() (name string, ok bool) {
	name, ok = strings.CutPrefix(e.Path, "@")
	return name, ok && !strings.ContainsAny(name, `./\`)
}

// Stem returns a file's name without its folder and extensions.
func (e End) Stem() string {
	stem, _ := format.Split(filepath.Base(e.Path))
	return stem
}

func (e End) check() error {
	if e.URL == "" {
		return nil
	}
	// What follows a # in a password would otherwise pass for a table's name, and be shown.
	if !strings.Contains(e.URL, "@") && strings.Contains(e.Table, "@") {
		return errors.New("the URL is malformed: write a # in a password as %23")
	}
	_, err := connector.ParseURL(e.URL)
	return err
}
