package scalar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// MaxMessage is the most characters in a formatted message. A longer one is cut, and ends in three dots.
const MaxMessage = 2047

// The groups are flags, width, precision and the verb, which is empty if the specification is wrong.
var specification = regexp.MustCompile(`%%|%([-+0# ]*)(\*|\d*)(\.\*|\.\d*)?(?:h|ll|l|I64)?([diouxXs]?)`)

// FormatMessage fills the printf-style specifications of RAISERROR and FORMATMESSAGE.
// An argument that is NULL or missing shows as (null).
func FormatMessage(format string, args []types.Value) (string, error) {
	m := message{args: args}
	text := specification.ReplaceAllStringFunc(format, m.fill)
	if count(text, types.NVarChar) > MaxMessage {
		text, _ = split(text, types.NVarChar, MaxMessage-3)
		text += "..."
	}
	return text, m.err
}

type message struct {
	args []types.Value
	used int
	err  error
}

func (m *message) next() types.Value {
	if m.used++; m.used > len(m.args) {
		return null
	}
	return m.args[m.used-1]
}

// size reads a width or a precision, which * takes from the arguments.
func (m *message) size(written string) int {
	n := figure(written)
	if written == "*" {
		n = int(m.next().Int())
	}
	return max(min(n, MaxMessage+1), -MaxMessage-1)
}

func (m *message) fill(spec string) string {
	if spec == "%%" || m.err != nil {
		return "%"
	}
	parts := specification.FindStringSubmatch(spec)
	flags, precision, verb := parts[1], parts[3], parts[4]
	if verb == "" {
		m.err = types.Errorf(2787, "Invalid format specification: '%s'. Write %%%% for a percent sign.", spec)
		return ""
	}
	width := m.size(parts[2])
	if precision != "" {
		precision = "." + strconv.Itoa(max(m.size(precision[1:]), 0))
	}
	v := m.next()
	var arg any
	switch k := v.Kind(); {
	case v.IsNull():
		return "(null)"
	case verb == "s" && k.IsText():
		arg = v.Str()
	case strings.Contains("di", verb) && (k.IsInteger() || k == types.Decimal && v.Scale() == 0):
		arg, verb = v.Unscaled().Big(), "d"
	case verb != "s" && k.IsInteger():
		arg, verb = uint64(v.Int())&bitMask(max(k, types.Int)), strings.Replace(verb, "u", "d", 1)
	case strings.EqualFold(verb, "x") && k.IsBinary():
		arg = v.Str()
	default:
		m.err = types.Errorf(2786, "The data type of substitution parameter %d does not match the expected type of the format specification.", m.used)
		return ""
	}
	return fmt.Sprintf("%"+flags+"*"+precision+verb, width, arg)
}

func bindFormatMessage(c *call) (types.Type, eval) {
	c.TakesNulls = true
	if !c.kind(0).IsText() {
		c.as(intType, 0)
		c.Volatility = PerStatement
	}
	return types.Sized(types.NVarChar, MaxMessage+1), func(a []types.Value) (types.Value, error) {
		format, ok := a[0].Str(), a[0].Kind().IsText()
		if a[0].Kind().IsInteger() && c.env != nil && c.env.Message != nil {
			format, ok = c.env.Message(int(a[0].Int()))
		}
		if !ok {
			return null, nil
		}
		text, err := FormatMessage(format, a[1:])
		return types.NewText(text), err
	}
}
