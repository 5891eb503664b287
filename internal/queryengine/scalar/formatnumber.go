package scalar

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var standardNumber = regexp.MustCompile(`^([A-Za-z])(\d{0,2})$`)

// shownDigits is how many digits of a float .NET shows.
func shownDigits(k types.Kind) int {
	if k == types.Real {
		return 7
	}
	return 15
}

func (c *culture) number(v types.Value, format string) (string, bool) {
	text := v.String()
	if v.Kind().IsFloat() {
		text = strconv.FormatFloat(v.Float(), 'G', shownDigits(v.Kind()), 64)
	}
	x, ok := new(big.Rat).SetString(text)
	if !ok {
		return "", false
	}
	match := standardNumber.FindStringSubmatch(cmp.Or(format, "G"))
	if match == nil {
		return c.customNumber(x, format), true
	}
	letter, digits := match[1], func(fallback string) int { return figure(cmp.Or(match[2], fallback)) }
	decimals := func(fallback string) string { return "." + strings.Repeat("0", digits(fallback)) }
	amount := "#,0" + decimals("2")
	switch strings.ToUpper(letter) {
	case "C":
		format = strings.Replace(c.currency, "n", amount, 1) + ";" + strings.Replace(c.negativeCurrency, "n", amount, 1)
	case "N":
		format = amount
	case "P":
		format = strings.Replace(c.percent, "n", amount, 1)
	case "F":
		format = "0" + decimals("2")
	case "E":
		format = "0" + decimals("6") + letter + "+000"
	case "D":
		format, ok = strings.Repeat("0", max(digits("1"), 1)), v.Kind().IsInteger()
	case "X":
		return fmt.Sprintf("%0*"+letter, digits("1"), uint64(v.Int())&bitMask(v.Kind())), v.Kind().IsInteger()
	case "G", "R":
		if match[2] == "" {
			return strings.Replace(text, ".", c.point, 1), true
		}
		format = generalFormat(x, digits("0"), letter)
	default:
		return "", false
	}
	return c.customNumber(x, format), ok
}

// generalFormat returns the custom format that shows x to some significant digits, or to all of them for 0.
func generalFormat(x *big.Rat, digits int, letter string) string {
	digits = cmp.Or(digits, types.MaxPrecision)
	_, exponent := scientific(new(big.Rat).Abs(x), 1, digits-1)
	if exponent > -5 && exponent < digits {
		return "0." + strings.Repeat("#", digits-1-exponent)
	}
	return "0." + strings.Repeat("#", digits-1) + string(letter[0]-'G'+'E') + "+00"
}

// numberLayout is one section of a custom format.
type numberLayout struct {
	whole, fraction []formatToken // on either side of the point
	exponent        string        // such as E+00, which stands in the tokens as the character exponentMark
	grouped         bool
	power           int // of ten: 2 for each percent sign, and -3 for each comma that ends the whole digits
}

const exponentMark = -1

var exponentPattern = regexp.MustCompile(`^[eE][+-]?0+`)

func isPlace(t formatToken) bool { return t.char == '0' || t.char == '#' }

func parseNumberLayout(tokens []formatToken) (l numberLayout) {
	side, commas := &l.whole, 0
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.char == '.':
			side = &l.fraction
			continue
		case t.char == ',':
			if side == &l.whole && slices.ContainsFunc(l.whole, isPlace) {
				commas++
			}
			continue
		case t.char == '%':
			l.power += 2
		case isPlace(t) && side == &l.whole && commas > 0:
			l.grouped, commas = true, 0
		case (t.char == 'e' || t.char == 'E') && l.exponent == "":
			var ahead []rune
			for _, next := range tokens[i:min(i+12, len(tokens))] {
				ahead = append(ahead, next.char)
			}
			if l.exponent = exponentPattern.FindString(string(ahead)); l.exponent != "" {
				*side, i = append(*side, formatToken{char: exponentMark}), i+len(l.exponent)-1
				continue
			}
		}
		*side = append(*side, tokens[i])
	}
	l.power -= 3 * commas
	return l
}

// places returns the 0 and # signs among tokens.
func places(tokens []formatToken) (signs string) {
	for _, t := range tokens {
		if isPlace(t) {
			signs += t.literal
		}
	}
	return signs
}

// customNumber picks among up to three sections, for positive, negative and zero.
func (c *culture) customNumber(x *big.Rat, format string) string {
	var sections [4][]formatToken
	n := 0
	for _, t := range formatTokens(format) {
		if t.char == ';' {
			n = min(n+1, 3)
		} else {
			sections[n] = append(sections[n], t)
		}
	}
	section, sign := sections[0], ""
	if x.Sign() < 0 && sections[1] != nil {
		section = sections[1]
	} else if x.Sign() < 0 {
		sign = "-"
	}
	if s, zero := c.layOut(new(big.Rat).Abs(x), parseNumberLayout(section)); !zero {
		return sign + s
	}
	if section = sections[2]; section == nil {
		section = sections[0]
	}
	s, _ := c.layOut(new(big.Rat), parseNumberLayout(section))
	return s
}

func timesPow10(x *big.Rat, n int) *big.Rat {
	unit := new(big.Rat).SetInt(bigPow10(max(n, -n)))
	if n < 0 {
		unit.Inv(unit)
	}
	return unit.Mul(unit, x)
}

// scientific writes x, which is not negative, with the given numbers of digits before and after the point.
func scientific(x *big.Rat, whole, decimals int) (mantissa string, exponent int) {
	if x.Sign() == 0 {
		return x.FloatString(decimals), 0
	}
	// Start below the right exponent, and rise until the rounded mantissa is short enough.
	for exponent = len(x.Num().String()) - len(x.Denom().String()) - whole - 1; ; exponent++ {
		mantissa = timesPow10(x, -exponent).FloatString(decimals)
		if digits, _, _ := strings.Cut(strings.TrimLeft(mantissa, "0"), "."); len(digits) <= whole {
			return mantissa, exponent
		}
	}
}

// layOut writes x, which is not negative, and reports whether it was rounded to zero.
func (c *culture) layOut(x *big.Rat, l numberLayout) (string, bool) {
	wholePlaces, fractionPlaces := places(l.whole), places(l.fraction)
	x = timesPow10(x, l.power)
	text, exponent := x.FloatString(len(fractionPlaces)), 0
	if l.exponent != "" {
		text, exponent = scientific(x, len(wholePlaces), len(fractionPlaces))
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "0"), ".")
	whole = strings.Repeat("0", max(len(strings.TrimLeft(wholePlaces, "#"))-len(whole), 0)) + whole
	fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), len(strings.TrimRight(fractionPlaces, "#")))]

	var b strings.Builder
	writeWhole := func(placesLeft int) {
		for ; len(whole) > placesLeft; whole = whole[1:] {
			if b.WriteByte(whole[0]); l.grouped && len(whole) > 1 && len(whole)%3 == 1 {
				b.WriteString(c.group)
			}
		}
	}
	left := len(wholePlaces)
	for _, t := range l.whole {
		if isPlace(t) {
			left--
			writeWhole(left)
		} else {
			b.WriteString(l.literal(t, exponent))
		}
	}
	if fractionPlaces != "" {
		writeWhole(0)
	}
	if fraction != "" {
		b.WriteString(c.point)
	}
	for _, t := range l.fraction {
		if !isPlace(t) {
			b.WriteString(l.literal(t, exponent))
		} else if fraction != "" {
			b.WriteByte(fraction[0])
			fraction = fraction[1:]
		}
	}
	return b.String(), strings.Trim(text, "0.") == ""
}

func (l numberLayout) literal(t formatToken, exponent int) string {
	if t.char != exponentMark {
		return t.literal
	}
	sign := ""
	if exponent < 0 {
		sign, exponent = "-", -exponent
	} else if l.exponent[1] == '+' {
		sign = "+"
	}
	return fmt.Sprintf("%s%s%0*d", l.exponent[:1], sign, strings.Count(l.exponent, "0"), exponent)
}
