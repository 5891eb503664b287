package cell

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Parser reads the cells of one column as one type.
type Parser struct {
	Column types.Column
	Given  Style
	Custom Custom
	// Numerals says that a column of text takes only numbers, and keeps the digits that each has.
	Numerals bool
	// Learn surveys the whole file, and returns the column's style and the file's decimal mark.
	// It is called only for a value that could be read in two ways.
	Learn func() (Style, byte)

	numbers [2]numeral
	moments [2]moment
	scratch []byte
}

// ErrEncoding says that a file's bytes are not the text that was expected.
var ErrEncoding = errors.New("the text is not UTF-8: name its character set with the option encoding, such as windows-1252")

var errNull = errors.New("there is no value, and the column does not allow NULL")

// Append adds c to v, or refuses it and adds nothing.
func (p *Parser) Append(v *types.Vector, c Cell) error {
	kind, text := v.Type.Kind, c.Text
	if kind.IsText() && c.Kind != Null && !p.Numerals {
		return p.appendText(v, c)
	}
	if c.Kind == Bytes {
		if kind.IsBinary() {
			return appendBinary(v, text)
		}
		return refuse(v, appendHex(nil, text), types.ErrSyntax)
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		if !p.Column.Nullable {
			return errNull
		}
		v.AppendNull()
		return nil
	}
	switch {
	case kind == types.Bit:
		return appendBit(v, text)
	case kind.IsNumeric(), p.Numerals:
		return p.appendNumber(v, text, c.Kind)
	case kind.IsTemporal():
		if v.AppendText(text) == nil {
			return nil
		}
		return p.appendMoment(v, text)
	case kind.IsBinary():
		return p.appendHex(v, text)
	}
	return v.AppendText(text)
}

func refuse(v *types.Vector, text []byte, reason error) error {
	return fmt.Errorf("cannot read %q as %s: %w", types.Excerpt(string(text)), v.Type, reason)
}

func (p *Parser) appendText(v *types.Vector, c Cell) error {
	text := c.Text
	if c.Kind == Bytes {
		p.scratch = appendHex(p.scratch[:0], text)
		text = p.scratch
	}
	if !utf8.Valid(text) {
		return ErrEncoding
	}
	if limit := v.Type.Length; limit != types.Max && len(text) > limit && utf8.RuneCount(text) > limit {
		return refuse(v, text, fmt.Errorf("its %d characters are %w", utf8.RuneCount(text), types.ErrRange))
	}
	v.AppendBytes(text)
	return nil
}

func appendBinary(v *types.Vector, data []byte) error {
	if v.Type.Length != types.Max && len(data) > v.Type.Length {
		return refuse(v, appendHex(nil, data), fmt.Errorf("its %d bytes are %w", len(data), types.ErrRange))
	}
	v.AppendBytes(data)
	return nil
}

func (p *Parser) appendHex(v *types.Vector, text []byte) (err error) {
	digits := text
	if len(text) >= 2 && (text[0] == '0' || text[0] == '\\') && text[1]|0x20 == 'x' {
		digits = text[2:]
	}
	if p.scratch, err = hex.AppendDecode(p.scratch[:0], digits); err != nil {
		return refuse(v, text, fmt.Errorf("%w in hexadecimal", types.ErrSyntax))
	}
	return appendBinary(v, p.scratch)
}

func appendBit(v *types.Vector, text []byte) error {
	switch strings.ToLower(string(text)) {
	case "1", "true", "t", "yes", "y":
		v.AppendInt(1)
	case "0", "false", "f", "no", "n":
		v.AppendInt(0)
	default:
		return refuse(v, text, types.ErrSyntax)
	}
	return nil
}

func (p *Parser) appendNumber(v *types.Vector, text []byte, kind Kind) error {
	mark := p.Given.Mark
	if kind >= Number {
		mark = '.'
	}
	plain := mark == '.' || mark == 0 && p.Custom == PointOnly || bytes.IndexByte(text, '.') < 0
	asIs := !p.Numerals && (!v.Type.Kind.IsFloat() || isShort(text, v.Type.Kind))
	if asIs && plain && (mark == '.' || bytes.IndexByte(text, ',') < 0) && v.AppendText(text) == nil {
		return nil
	}
	if value, ok := boolean(text); ok && v.Type.Kind.IsInteger() {
		v.AppendInt(types.NewBit(value).Int())
		return nil
	}
	n, err := p.number(text, mark)
	if err != nil {
		return refuse(v, text, err)
	}
	if err = p.appendNumeral(v, n, text); kind == Double && errors.Is(err, types.ErrInexact) {
		// What a spreadsheet holds as 0.30000000000000004 is 0.3 to those who use it.
		f, _ := strconv.ParseFloat(string(text), 64)
		n.read(strconv.AppendFloat(nil, f, 'e', DoubleDigits-1, 64), '.')
		return p.appendNumeral(v, n, text)
	}
	return err
}

func floatBits(k types.Kind) int {
	if k == types.Real {
		return 32
	}
	return 64
}

// isShort reports whether a number has too few digits for a float to round it.
func isShort(text []byte, k types.Kind) bool {
	digits, _ := floatLimits(floatBits(k))
	return len(text) <= digits && !bytes.ContainsAny(text, "eE")
}

func (p *Parser) appendNumeral(v *types.Vector, n *numeral, text []byte) error {
	if k := v.Type.Kind; k.IsFloat() && !n.fitsFloat(floatBits(k)) {
		return refuse(v, text, types.ErrInexact)
	}
	p.scratch = n.appendPlain(p.scratch[:0])
	return v.AppendText(p.scratch)
}

func (p *Parser) number(text []byte, mark byte) (*numeral, error) {
	point, comma := &p.numbers[0], &p.numbers[1]
	withPoint, withComma := mark != ',' && point.read(text, '.'), mark != '.' && comma.read(text, ',')
	if withPoint && withComma && point.marked != comma.marked {
		style, fileMark := p.Learn()
		if mark = cmp.Or(style.Mark, fileMark); mark == 0 && (comma.marked || p.Custom.doubtsPoint()) {
			return nil, fmt.Errorf("%w, as its mark may set off decimals or thousands: set the option decimal", types.ErrSyntax)
		}
		withPoint = mark != ','
	}
	switch {
	case withPoint:
		return point, nil
	case withComma:
		return comma, nil
	}
	return nil, types.ErrSyntax
}

func (p *Parser) appendMoment(v *types.Vector, text []byte) error {
	m, other, order := &p.moments[0], &p.moments[1], p.Given.Order
	m.shortYears, m.runOnDay = order != "", true
	valid := m.read(text, cmp.Or(order, "dmy"))
	if order == "" && other.read(text, "mdy") {
		if valid && !bytes.Equal(m.iso, other.iso) {
			style, _ := p.Learn()
			if order = style.Order; order == "" {
				return refuse(v, text, fmt.Errorf("%w, as either the day or the month may be first: set the option date_format to dmy or mdy", types.ErrSyntax))
			}
		}
		if order != "dmy" {
			m, valid = other, true
		}
	}
	switch other := (moment{shortYears: true}); {
	case !valid && order == "" && (other.read(text, "dmy") || other.read(text, "mdy") || other.read(text, "ymd")):
		return refuse(v, text, fmt.Errorf("%w (a year of two digits needs the option date_format)", types.ErrSyntax))
	case !valid:
		return refuse(v, text, types.ErrSyntax)
	case m.zoned && v.Type.Kind != types.DateTimeOffset:
		return refuse(v, text, fmt.Errorf("its time zone makes it %w", types.ErrInexact))
	}
	return v.AppendText(m.iso)
}
