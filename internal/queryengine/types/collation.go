package types

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Collation says which texts are equal. The zero Collation is that of a column which compares bytes.
type Collation struct {
	IgnoreCase           bool
	IgnoreAccents        bool
	IgnoreTrailingSpaces bool
	Origin               Origin
	// Opaque names the source's collation when the flags only approximate it.
	// A comparison under it on one source has to stay at that source.
	Opaque string
}

// Origin decides which collation yields where two meet.
type Origin int8

// The origins, weakest first.
const (
	FromLiteral Origin = iota - 1 // a literal, a variable or a converted number
	FromColumn
	FromCollate // a COLLATE clause
)

var (
	// DefaultCollation is that of the columns of local tables and files.
	DefaultCollation = Collation{IgnoreCase: true, IgnoreTrailingSpaces: true}
	// LiteralCollation is that of literals and variables. It yields to any column's.
	LiteralCollation = Collation{IgnoreCase: true, IgnoreTrailingSpaces: true, Origin: FromLiteral}
)

// Meet returns the collation under which texts of c and d are compared or joined together.
// The stronger origin wins; between equals, only what both ignore is ignored.
func (c Collation) Meet(d Collation) (Collation, error) {
	switch {
	case c == d, c.Origin > d.Origin:
		return c, nil
	case c.Origin < d.Origin:
		return d, nil
	case c.Origin == FromCollate:
		return c, Errorf(468, "Cannot resolve the collation conflict between %q and %q.", c, d)
	}
	return Collation{
		IgnoreCase:           c.IgnoreCase && d.IgnoreCase,
		IgnoreAccents:        c.IgnoreAccents && d.IgnoreAccents,
		IgnoreTrailingSpaces: c.IgnoreTrailingSpaces && d.IgnoreTrailingSpaces,
		Origin:               c.Origin,
	}, nil
}

// SameFlags reports whether c and d ignore the same things.
func (c Collation) SameFlags(d Collation) bool {
	return c.IgnoreCase == d.IgnoreCase && c.IgnoreAccents == d.IgnoreAccents &&
		c.IgnoreTrailingSpaces == d.IgnoreTrailingSpaces
}

// Key returns text whose bytes are equal, and ordered, as s is under c.
// For ASCII it is lower(rtrim(s, ' ')), each applied only if its flag is set.
func (c Collation) Key(s string) string {
	if c.IgnoreTrailingSpaces {
		s = strings.TrimRight(s, " ")
	}
	if !c.IgnoreCase && !c.IgnoreAccents {
		return s
	}
	return strings.Map(c.Fold, s)
}

// Fold returns the character that stands for r in a key, or -1 for an accent that c ignores.
func (c Collation) Fold(r rune) rune {
	if r < utf8.RuneSelf {
		if c.IgnoreCase && 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}
	if c.IgnoreAccents {
		if isAccent(r) {
			return -1
		}
		r = withoutAccent(r)
	}
	if c.IgnoreCase {
		r = unicode.ToLower(r)
	}
	return r
}

// isAccent leaves out the marks of other scripts, which are vowels rather than accents.
func isAccent(r rune) bool { return r >= 0x300 && r <= 0x36f }

func withoutAccent(r rune) rune {
	var buf [utf8.UTFMax]byte
	parts := norm.NFD.Properties(utf8.AppendRune(buf[:0], r)).Decomposition()
	base, size := utf8.DecodeRune(parts)
	if mark, _ := utf8.DecodeRune(parts[size:]); isAccent(mark) {
		return base
	}
	return r
}

// Compare orders a and b by their keys.
func (c Collation) Compare(a, b string) int { return strings.Compare(c.Key(a), c.Key(b)) }

// String returns a name that ParseCollation reads back as the same flags.
func (c Collation) String() string {
	name := "Latin1_General_CS"
	if c.IgnoreCase {
		name = "Latin1_General_CI"
	}
	if c.IgnoreAccents {
		name += "_AI"
	} else {
		name += "_AS"
	}
	if !c.IgnoreTrailingSpaces {
		name += "_NOPAD"
	}
	return name
}

// ParseCollation reads the name in a COLLATE clause, such as Latin1_General_CS_AS or DATABASE_DEFAULT.
// Only its sensitivities count, not its language.
func ParseCollation(name string) (Collation, error) {
	upper := strings.ToUpper(name)
	parts := strings.Split(upper, "_")[1:]
	has := func(part string) bool { return slices.Contains(parts, part) }
	c := Collation{IgnoreTrailingSpaces: !has("NOPAD"), Origin: FromCollate}
	switch {
	case upper == "DATABASE_DEFAULT", upper == "CATALOG_DEFAULT":
		c.IgnoreCase = true
	case has("BIN"), has("BIN2"):
	case has("CI") != has("CS") && has("AI") != has("AS"):
		c.IgnoreCase, c.IgnoreAccents = has("CI"), has("AI")
	default:
		return Collation{}, Errorf(448, "Invalid collation '%s'.", name)
	}
	return c, nil
}
