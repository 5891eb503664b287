package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

// A completer finishes the word before the cursor: a keyword, a server, a table, or a column of a table that the script names.
type completer struct {
	ctx context.Context
	// runner has a session of its own, where a failure cannot end the user's transaction.
	runner scriptRunner
	// out shows the choices when there are several.
	out io.Writer
	// script is what has been typed before the present line.
	script string
}

const (
	completionPatience = 3 * time.Second
	mostChoicesShown   = 60
	dottedName         = `(?:\[[^\]]*\]|[\pL\d_#$.])+`
)

var (
	lastWord   = regexp.MustCompile(dottedName + `$`)
	namedTable = regexp.MustCompile(`(?i)\b(?:from|join|update|into)\s+(` + dottedName + `)`)
	plainName  = regexp.MustCompile(`^[\pL_#][\pL\d_$]*$`)
)

func (c *completer) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	word := lastWord.FindString(line[:cursor])
	if word == "" {
		return line[:cursor] + " " + line[cursor:], cursor + 1, true
	}
	start := strings.LastIndexByte(word, '.') + 1
	found := map[string]bool{}
	for _, name := range c.names(word[:start], c.script+line) {
		if strings.HasPrefix(strings.ToLower(name), strings.ToLower(word[start:])) {
			found[name] = true
		}
	}
	choices := slices.Sorted(maps.Keys(found))
	if len(choices) == 0 {
		return line, cursor, true
	}
	finished := []rune(choices[0])
	for _, choice := range choices {
		for !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(string(finished))) {
			finished = finished[:len(finished)-1]
		}
	}
	text := string(finished)
	if len(choices) > 1 {
		fmt.Fprintln(c.out, plainLines(strings.Join(choices[:min(len(choices), mostChoicesShown)], "  ")))
	}
	switch {
	case len(choices) == 1 && !plainName.MatchString(text):
		text = tsql.Quote(text)
	case len(choices) > 1 && (!plainName.MatchString(text) || len(text) == len(word[start:])):
		return line, cursor, true
	}
	before := line[:cursor-len(word)+start] + text
	return before + line[cursor:], len(before), true
}

// names returns what may follow a qualifier, which ends in a dot unless it is empty.
func (c *completer) names(qualifier, script string) (names []string) {
	literal := func(s string) string { return "N'" + strings.ReplaceAll(s, "'", "''") + "'" }
	switch name, _ := tsql.ParseName(qualifier + "x"); {
	case name.Server != "":
		const tableName = 2
		return c.column(tableName, "EXEC sp_tables_ex "+literal(name.Server)+", NULL, "+
			strings.ReplaceAll(literal(name.Schema)+", "+literal(name.Database), "N''", "NULL"))
	case qualifier == "":
		names = append(tsql.Keywords(), c.column(0, "SELECT name FROM sys.servers WHERE is_linked = 1")...)
		fallthrough
	case strings.EqualFold(name.Schema, "dbo"):
		names = append(names, c.column(0, "SELECT name FROM sys.objects")...)
	}
	for _, table := range namedTable.FindAllStringSubmatch(script, -1) {
		c.ask("SELECT TOP 0 * FROM "+table[1], func(frame client.Frame) {
			for _, column := range frame.Columns {
				names = append(names, column.Name)
			}
		})
	}
	return names
}

func (c *completer) column(i int, query string) (values []string) {
	c.ask(query, func(frame client.Frame) {
		for _, row := range frame.Rows {
			text, _ := textOf(row[i])
			values = append(values, text)
		}
	})
	return values
}

// ask takes a failure for no answer.
func (c *completer) ask(query string, each func(client.Frame)) {
	ctx, cancel := context.WithTimeout(c.ctx, completionPatience)
	defer cancel()
	_ = c.runner.Stream(ctx, query, func(frame client.Frame) error {
		each(frame)
		return nil
	})
}
