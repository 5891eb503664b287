package match

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
)

// A rule is a Spec made ready for testing events.
type rule struct {
	numbers, except []int
	least, most     int
	names           names
	// literals must all be in the folded message: the text, and what the regex cannot match without.
	literals [][]byte
	regex    *regexp.Regexp
}

// names are a source, server, database and task.
type names [4]string

func compile(m *Spec) rule {
	r := rule{numbers: m.AllNumbers(), except: m.Except}
	r.least, r.most = m.Severities()
	for i, name := range (names{m.Source, m.Server, m.Database, m.Task}) {
		r.names[i] = store.Fold(name)
	}
	if m.Text != "" {
		r.literals = append(r.literals, appendFolded(nil, m.Text))
	}
	if tree, err := syntax.Parse(m.Regex, syntax.Perl); m.Regex != "" && err == nil {
		r.regex = regexp.MustCompile(m.Regex)
		r.literals = appendRequired(r.literals, tree)
	}
	return r
}

func appendRequired(literals [][]byte, tree *syntax.Regexp) [][]byte {
	switch tree.Op {
	case syntax.OpLiteral:
		return append(literals, appendFolded(nil, string(tree.Rune)))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			literals = appendRequired(literals, part)
		}
	}
	return literals
}

func (r *rule) accepts(c *candidate) bool {
	e := c.event
	if e.Severity < r.least || e.Severity > r.most || slices.Contains(r.except, e.Number) ||
		(len(r.numbers) > 0 && !slices.Contains(r.numbers, e.Number)) {
		return false
	}
	for i, name := range &r.names {
		if name != "" && name != c.name(i) {
			return false
		}
	}
	for _, literal := range r.literals {
		if !bytes.Contains(c.message(), literal) {
			return false
		}
	}
	return r.regex == nil || r.regex.MatchString(e.Message)
}

// A candidate is the event being tested. It folds a field only when a rule
// needs it, and keeps folded names from one event to the next, as they repeat.
type candidate struct {
	event           *eventlog.Event
	written, folded names
	text            []byte
	hasText         bool
}

func (c *candidate) name(i int) string {
	e := c.event
	if written := *[...]*string{&e.Source, &e.Server, &e.Database, &e.Task}[i]; written != c.written[i] {
		c.written[i], c.folded[i] = written, store.Fold(written)
	}
	return c.folded[i]
}

func (c *candidate) message() []byte {
	if !c.hasText {
		c.text, c.hasText = appendFolded(c.text[:0], c.event.Message), true
	}
	return c.text
}

// appendFolded folds letter by letter, so that a part of a text stays a part of it.
func appendFolded(buf []byte, text string) []byte {
	for _, r := range text {
		switch {
		case r >= utf8.RuneSelf:
			buf = utf8.AppendRune(buf, unicode.ToLower(unicode.ToUpper(r)))
		case 'A' <= r && r <= 'Z':
			buf = append(buf, byte(r)+'a'-'A')
		default:
			buf = append(buf, byte(r))
		}
	}
	return buf
}
