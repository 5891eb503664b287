package store

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Key is a sequence of parts that sorts part by part, so that a shorter key
// is a prefix of all that extend it.
type Key []byte

// ID starts a key with a number.
func ID(n uint64) Key { return Key(nil).ID(n) }

// Name starts a key with a name, which ignores letter case.
func Name(name string) Key { return Key(nil).Name(name) }

// Text starts a key with exact text.
func Text(text string) Key { return Key(nil).Text(text) }

// Time starts a key with an instant, to the microsecond.
func Time(t time.Time) Key { return Key(nil).Time(t) }

// ID returns k followed by a number, in eight bytes.
func (k Key) ID(n uint64) Key { return binary.BigEndian.AppendUint64(slices.Clip(k), n) }

// Name returns k followed by a name, which ignores letter case.
func (k Key) Name(name string) Key { return k.Text(Fold(name)) }

// Text returns k followed by exact text.
func (k Key) Text(text string) Key { return append(append(slices.Clip(k), text...), 0) }

// Time returns k followed by an instant, in eight bytes.
func (k Key) Time(t time.Time) Key { return k.ID(uint64(t.UnixMicro()) ^ 1<<63) }

// FirstID returns the number that k starts with.
func (k Key) FirstID() uint64 { return binary.BigEndian.Uint64(k) }

// LastID returns the number that k ends with.
func (k Key) LastID() uint64 { return k[len(k)-8:].FirstID() }

// FirstTime returns the instant that k starts with.
func (k Key) FirstTime() time.Time { return time.UnixMicro(int64(k.FirstID() ^ 1<<63)) }

// FirstText returns the text or folded name that k starts with.
func (k Key) FirstText() string {
	text, _, _ := bytes.Cut(k, []byte{0})
	return string(text)
}

// end returns the least key above all that start with k, or nil if there is none.
func (k Key) end() Key {
	for i := len(k) - 1; i >= 0; i-- {
		if k[i] != 0xff {
			return append(slices.Clone(k[:i]), k[i]+1)
		}
	}
	return nil
}

// Fold returns the spelling under which two names are the same.
func Fold(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFC.String(name))
}
