package secret

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// KeySize is the length of a key, in bytes.
	KeySize = 32
	// minMasked keeps a secret such as "1" from blotting out all output.
	minMasked = 4
	maxFile   = 64 << 10
)

// A Keeper seals and reveals secrets, and remembers those that
// it has seen so that it can mask them.
type Keeper struct {
	keys  atomic.Pointer[[]cipher.AEAD] // newest first
	allow func(path string) error

	mu    sync.Mutex
	known []string // longest first; replaced, never changed
	seen  map[string]struct{}
}

// NewKey returns a random sealing key.
func NewKey() []byte {
	key := make([]byte, KeySize)
	rand.Read(key)
	return key
}

// NewKeeper returns a keeper that seals with AES-256-GCM. allow, if not nil,
// may refuse the path of a file reference.
func NewKeeper(key []byte, allow func(path string) error) (*Keeper, error) {
	k := &Keeper{allow: allow}
	return k, k.UseKeys(key)
}

// UseKeys makes the keeper seal with the first key, and open with any.
func (k *Keeper) UseKeys(keys ...[]byte) error {
	ciphers := make([]cipher.AEAD, len(keys))
	for i, key := range keys {
		if len(key) != KeySize {
			return fmt.Errorf("the sealing key has %d bytes, not %d", len(key), KeySize)
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return err
		}
		if ciphers[i], err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return err
		}
	}
	k.keys.Store(&ciphers)
	return nil
}

// Seal encrypts text for storage.
func (k *Keeper) Seal(text string) Value {
	return Value{Stored: true, Sealed: (*k.keys.Load())[0].Seal(nil, nil, []byte(text), nil)}
}

// Unseal returns the text that Seal was given. Unlike Reveal, it does not have the text masked from then on.
func (k *Keeper) Unseal(v Value) (string, error) {
	for _, key := range *k.keys.Load() {
		if text, err := key.Open(nil, nil, v.Sealed, nil); err == nil {
			return string(text), nil
		}
	}
	return "", errors.New("a stored secret does not open with this data folder's key; apply it again")
}

// Holds reports whether v is text, sealed under this keeper's key.
func (k *Keeper) Holds(v Value, text string) bool {
	opened, err := k.Unseal(v)
	return err == nil && opened == text
}

// AllowFile refuses a path that a file reference may not name.
func (k *Keeper) AllowFile(path string) error {
	if k.allow == nil {
		return nil
	}
	return k.allow(path)
}

// Reveal returns the secret's text. References are read afresh each time, so a
// rotated password needs no restart.
func (k *Keeper) Reveal(v Value) (string, error) {
	if v.Public != "" {
		return v.Public, nil
	}
	text, err := k.read(v)
	if err == nil {
		k.remember(text)
	}
	return text, err
}

func (k *Keeper) read(v Value) (string, error) {
	switch {
	case v.Env != "":
		text, ok := os.LookupEnv(v.Env)
		if !ok {
			return "", fmt.Errorf("the environment variable %s is not set for the daemon", v.Env)
		}
		return text, nil
	case v.File != "":
		return k.readFile(v.File)
	case v.Stored:
		return k.Unseal(v)
	}
	return v.literal, nil
}

func (k *Keeper) readFile(path string) (string, error) {
	if err := k.AllowFile(path); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return "", fmt.Errorf("the secret %s is not a plain file of at most %d KB", path, maxFile>>10)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read a secret: %w", err)
	}
	return strings.TrimRight(string(data), "\r\n"), nil
}

func (k *Keeper) remember(text string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, seen := k.seen[text]; seen {
		return
	}
	if k.seen == nil {
		k.seen = map[string]struct{}{}
	}
	k.seen[text] = struct{}{}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	known := slices.Clone(k.known)
	for _, form := range formsOf(text) {
		if i, found := slices.BinarySearchFunc(known, form, longestFirst); !found {
			known = slices.Insert(known, i, form)
		}
	}
	k.known = known
}

// Known returns the secrets that have been revealed, for masking a stream. The caller must not change the slice.
func (k *Keeper) Known() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.known
}

// Mask replaces every known secret in text.
func (k *Keeper) Mask(text string) string {
	for _, known := range k.Known() {
		text = strings.ReplaceAll(text, known, Masked)
	}
	return text
}
