package scalar

import (
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// pattern is a compiled LIKE pattern: the runs of single-character tests between its % signs.
type pattern struct {
	source, escape string
	runs           [][]charSet
}

// charSet matches one character: any inside its inclusive ranges or, if negated, any outside them.
type charSet struct {
	ranges  [][2]rune
	negated bool
}

func (s charSet) has(r rune) bool {
	for _, span := range s.ranges {
		if span[0] <= r && r <= span[1] {
			return !s.negated
		}
	}
	return s.negated
}

func compilePattern(source, escape string, collation types.Collation) (*pattern, error) {
	p := &pattern{source: source, escape: escape, runs: make([][]charSet, 1)}
	esc := rune(-1)
	if escape != "" {
		if utf8.RuneCountInString(escape) != 1 {
			return nil, types.Errorf(506, "The invalid escape character %q was specified in a LIKE predicate.", types.Excerpt(escape))
		}
		esc, _ = utf8.DecodeRuneInString(escape)
	}
	for rest := []rune(source); len(rest) > 0; {
		r := rest[0]
		rest = rest[1:]
		var set charSet
		switch {
		case r == esc && len(rest) == 0: // A pattern that ends in its escape matches nothing.
		case r == esc:
			set.add(rest[0], rest[0], collation)
			rest = rest[1:]
		case r == '%':
			p.runs = append(p.runs, nil)
			continue
		case r == '_':
			set.negated = true
		case r == '[':
			set, rest = compileSet(rest, esc, collation)
		case collation.Fold(r) < 0:
			continue
		default:
			set.add(r, r, collation)
		}
		last := &p.runs[len(p.runs)-1]
		*last = append(*last, set)
	}
	return p, nil
}

func (s *charSet) add(lo, hi rune, collation types.Collation) {
	s.ranges = append(s.ranges, [2]rune{collation.Fold(lo), collation.Fold(hi)})
	if lo != hi { // Folding can turn a range such as [ -Z] into one that leaves out some of its own characters.
		s.ranges = append(s.ranges, [2]rune{lo, hi})
	}
}

// compileSet reads what follows a [. A set that is never closed matches nothing.
func compileSet(text []rune, esc rune, collation types.Collation) (set charSet, rest []rune) {
	if len(text) > 0 && text[0] == '^' {
		set.negated, text = true, text[1:]
	}
	for len(text) > 0 {
		switch {
		case text[0] == esc && len(text) > 1:
			set.add(text[1], text[1], collation)
			text = text[2:]
		case text[0] == ']':
			return set, text[1:]
		case len(text) > 2 && text[1] == '-' && text[2] != ']':
			set.add(text[0], text[2], collation)
			text = text[3:]
		default:
			set.add(text[0], text[0], collation)
			text = text[1:]
		}
	}
	return charSet{}, nil
}

// index returns where the pattern's first character matches in folded text, or -1 if the whole does not match.
// With padded, the text may end in spaces that the pattern does not mention.
func (p *pattern) index(text []rune, padded bool) int {
	end := len(text)
	for padded && end > 0 && text[end-1] == ' ' {
		end--
	}
	first, at := -1, 0
	for i, run := range p.runs {
		last := len(text) - len(run)
		if i == 0 {
			last = min(last, 0)
		}
		if i == len(p.runs)-1 {
			at = max(at, end-len(run))
		}
		for at <= last && !slices.EqualFunc(run, text[at:at+len(run)], charSet.has) {
			at++
		}
		if at > last {
			return -1
		}
		if first < 0 && len(run) > 0 {
			first = at
		}
		at += len(run)
	}
	return max(first, 0)
}

// matcher returns a search of text under the call's collation, which keeps the last pattern compiled.
// Trailing spaces count when either side is Unicode, as they do in SQL Server.
func (c *call) matcher() func(text, source, escape string) (int, error) {
	t := c.texts(0, 1)
	padded := t.Collation.IgnoreTrailingSpaces && !t.Kind.IsUnicode()
	var last atomic.Pointer[pattern]
	return func(text, source, escape string) (_ int, err error) {
		p := last.Load()
		if p == nil || p.source != source || p.escape != escape {
			if p, err = compilePattern(source, escape, t.Collation); err != nil {
				return 0, err
			}
			last.Store(p)
		}
		folded := make([]rune, 0, 128)
		for _, r := range text {
			if r = t.Collation.Fold(r); r >= 0 {
				folded = append(folded, r)
			}
		}
		return p.index(folded, padded), nil
	}
}

func bindLike(c *call) (types.Type, eval) {
	match := c.matcher()
	c.text(2)
	return bitType, func(a []types.Value) (types.Value, error) {
		escape := ""
		if len(a) > 2 {
			escape = a[2].Str()
		}
		at, err := match(a[0].Str(), a[1].Str(), escape)
		return types.NewBit(at >= 0), err
	}
}
