package types

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// Reasons for which a value is refused.
var (
	ErrSyntax  = errors.New("not a valid value")
	ErrRange   = errors.New("out of range")
	ErrInexact = errors.New("more precise than the type holds")
)

// AppendText adds a value from the text that databases send: plain numbers, ISO 8601 dates and times, UTF-8
// text, raw binary, and 0, 1, t, f, true or false for a bit. It allocates nothing. A value that the type cannot
// hold exactly is refused with an error that wraps ErrSyntax, ErrRange or ErrInexact, and nothing is added.
// The lengths of text and binary are not checked.
func (v *Vector) AppendText(text []byte) error {
	if err := v.appendText(text); err != nil {
		return v.refuse(string(text), err)
	}
	return nil
}

func (v *Vector) refuse(text string, reason error) error {
	return fmt.Errorf("cannot read %q as %s: %w", Excerpt(text), v.Type, reason)
}

func (v *Vector) appendText(text []byte) error {
	switch k := v.Type.Kind; {
	case k.IsText() && !utf8.Valid(text):
		return fmt.Errorf("%w in UTF-8", ErrSyntax)
	case k.IsText(), k.IsBinary():
		v.AppendBytes(text)
	case k == Bit:
		b, err := strconv.ParseBool(string(text))
		if err != nil {
			return ErrSyntax
		}
		v.Append(NewBit(b))
	case k.IsInteger():
		return v.appendIntText(text)
	case k.IsDecimal():
		x, err := ParseDecimal(text, v.Type.Scale)
		if err != nil {
			return err
		}
		if !x.Fits(v.Type) {
			return ErrRange
		}
		v.AppendDecimal(x)
	case k.IsFloat():
		return v.appendFloatText(text)
	case k == UniqueIdentifier:
		id, ok := ParseGUID(text)
		if !ok {
			return ErrSyntax
		}
		v.AppendBytes(id[:])
	case k.IsTemporal():
		return v.appendISO(text)
	default:
		return ErrSyntax
	}
	return nil
}

func (v *Vector) appendIntText(text []byte) error {
	x, err := ParseDecimal(text, 0)
	if err != nil {
		return err
	}
	n, ok := x.Int64()
	if lo, hi := v.Type.Kind.IntRange(); !ok || n < lo || n > hi {
		return ErrRange
	}
	v.AppendInt(n)
	return nil
}

func (v *Vector) appendFloatText(text []byte) error {
	size := 64
	if v.Type.Kind == Real {
		size = 32
	}
	f, err := strconv.ParseFloat(string(text), size)
	switch {
	case math.IsInf(f, 0):
		return ErrRange
	case err != nil, math.IsNaN(f), bytes.ContainsAny(text, "_xX"): // Go's own notations
		return ErrSyntax
	}
	v.AppendFloat(f)
	return nil
}

// ParseGUID reads the 36 characters of a uniqueidentifier, with or without braces.
func ParseGUID(text []byte) (id [16]byte, ok bool) {
	if len(text) == 38 && text[0] == '{' && text[37] == '}' {
		text = text[1:37]
	}
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return id, false
	}
	for i, at := range [...]int{0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34} {
		if _, err := hex.Decode(id[i:], text[at:at+2]); err != nil {
			return id, false
		}
	}
	return id, true
}

// AppendTime adds what t's own clock shows, with its offset for a datetimeoffset, and without its date for
// a time. Like AppendText, it refuses what the type cannot hold exactly.
func (v *Vector) AppendTime(t time.Time) error {
	wall := WallTicks(t)
	_, offset := t.Zone()
	var err error
	switch year := t.Year(); {
	case t.Nanosecond()%100 != 0:
		err = ErrInexact
	case v.Type.Kind == Time:
		_, clock := SplitTicks(wall)
		err = v.appendWall(clock, 0)
	case year < 1 || year > 9999:
		err = ErrRange
	default:
		err = v.appendWall(wall, offset)
	}
	if err != nil {
		return v.refuse(t.Format(time.RFC3339Nano), err)
	}
	return nil
}

func (v *Vector) appendWall(wall int64, offsetSeconds int) error {
	lo, hi := v.Type.Kind.TickRange()
	switch {
	case wall < lo || wall > hi:
		return ErrRange
	case wall%v.Type.TickUnit() != 0:
		return ErrInexact
	case v.Type.Kind != DateTimeOffset:
		v.AppendInt(wall)
		return nil
	}
	utc, offset := wall-int64(offsetSeconds)*TicksPerSecond, offsetSeconds/60
	if utc < lo || utc > hi {
		return ErrRange
	}
	if offsetSeconds%60 != 0 || offset < -MaxOffset || offset > MaxOffset {
		offset = 0 // T-SQL cannot write a local mean time's offset, but the instant is kept.
	}
	v.AppendZoned(utc, offset)
	return nil
}

func (v *Vector) appendISO(text []byte) error {
	wall, offset, err := ParseISO(text, v.Type.Kind)
	if err != nil {
		return err
	}
	return v.appendWall(wall, offset)
}
