// Package secret seals passwords and tokens for storage, reveals them at the
// moment of use, and masks them in text.
package secret

// Masked stands in for a secret wherever one would be shown.
const Masked = "********"

// A Value is a secret in a definition: a literal, or a reference to an
// environment variable or a file. It always prints masked.
type Value struct {
	Env    string `json:"env,omitempty"`
	File   string `json:"file,omitempty"`
	Stored bool   `json:"stored,omitempty"`

	// Sealed is a literal, encrypted.
	Sealed []byte `json:"sealed,omitempty" def:"-"`
	// Public is text that turned out to be no secret, as a Slack channel's
	// name is in the place where a webhook URL may stand.
	Public string `json:"public,omitempty" def:"-"`

	literal string
}

// Literal returns a secret that has not been sealed yet.
func Literal(text string) Value { return Value{literal: text} }

// Literal returns the text of a secret that has not been sealed yet.
func (v Value) Literal() string { return v.literal }

// IsZero reports whether no secret was given.
func (v Value) IsZero() bool {
	return v.Env == "" && v.File == "" && !v.Stored && v.Public == "" && v.literal == ""
}

// ParseShort reads a secret that is written as plain text.
func (v *Value) ParseShort(text string) error {
	*v = Literal(text)
	return nil
}

// Short returns the text of a public value.
func (v Value) Short() (string, bool) { return v.Public, v.Public != "" }

func (Value) String() string { return Masked }

// GoString masks the value under %#v too.
func (Value) GoString() string { return Masked }
