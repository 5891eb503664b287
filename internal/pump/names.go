package pump

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine/connector"
)

var namePart = regexp.MustCompile(`(?s)^(?:\[((?:[^\]]|\]\])*)\]|"((?:[^"]|"")*)"|([^.]*))(\.|$)`)

// parseName reads [[database.]schema.]table. A part needs brackets or quotes only if it holds a dot.
func parseName(dialect connector.Dialect, text string) (connector.Name, error) {
	var parts []string
	for rest, more := text, true; more; {
		m := namePart.FindStringSubmatch(rest)
		parts = append(parts, strings.ReplaceAll(m[1], "]]", "]")+strings.ReplaceAll(m[2], `""`, `"`)+m[3])
		rest, more = rest[len(m[0]):], m[4] != ""
	}
	switch {
	case dialect == connector.NoSQL, dialect == connector.SQLite && !strings.EqualFold(parts[0], "main"):
		return connector.Name{Table: strings.Join(parts, ".")}, nil
	case len(parts) > 3:
		return connector.Name{}, fault.Invalid.Errorf("%q has too many parts for a table's name", text)
	case dialect == connector.SQLite:
		return connector.Name{Table: parts[len(parts)-1]}, nil
	case dialect == connector.MySQL && len(parts) > 1:
		return connector.Name{Database: parts[0], Table: parts[len(parts)-1]}, nil
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return connector.Name{Database: parts[0], Schema: parts[1], Table: parts[2]}, nil
}

// shortName leaves out the database.
func shortName(name connector.Name) string {
	return connector.Name{Schema: name.Schema, Table: name.Table}.String()
}

// chooseTables lists the tables that match any of the patterns. A view has to be named in full.
func chooseTables(ctx context.Context, from connector.Source, patterns []string) ([]connector.Name, error) {
	var chosen []connector.Name
	for _, text := range patterns {
		pattern, err := parseName(from.Dialect(), text)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(text, "*") {
			chosen = append(chosen, pattern)
			continue
		}
		entries, err := from.Tables(ctx, pattern.Database)
		if err != nil {
			return nil, err
		}
		schema, table := wildcard(pattern.Schema), wildcard(pattern.Table)
		entries = slices.DeleteFunc(entries, func(e connector.Entry) bool {
			return e.View || e.Name.Table == marksTable ||
				!table.MatchString(e.Name.Table) || pattern.Schema != "" && !schema.MatchString(e.Name.Schema)
		})
		if len(entries) == 0 {
			return nil, fmt.Errorf("no table matches %q", text)
		}
		for _, e := range entries {
			if !slices.Contains(chosen, e.Name) {
				chosen = append(chosen, e.Name)
			}
		}
	}
	return chosen, nil
}

func wildcard(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*") + "$")
}

// refuseNamesakes stops two tables, of different schemas say, from going to one place.
func refuseNamesakes(jobs []*job) error {
	seen := map[string]string{}
	for _, j := range jobs {
		key := strings.ToLower(j.name)
		if other, ok := seen[key]; ok {
			return fmt.Errorf("both %s and %s would go to %s: copy them separately", other, j.source.label, j.name)
		}
		seen[key] = j.source.label
	}
	return nil
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}

func fileURL(scheme, path string) string {
	return (&url.URL{Scheme: scheme, Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute(path)), "/")}).String()
}

func namesOf(columns []connector.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// findColumn is connector.Match with a hint at what was meant.
func findColumn(name string, names []string) (int, error) {
	i, err := connector.Match("column", name, names)
	if err != nil {
		return i, fmt.Errorf("%w%s", err, fault.Suggest(name, slices.Values(names)))
	}
	return i, nil
}
