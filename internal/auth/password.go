package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/executive-sql/executive/internal/fault"
)

// The lengths of a password. TDS carries no longer one.
const (
	MinPassword = 8
	MaxPassword = 128
)

// A passwordHash is Argon2id's, with its costs.
type passwordHash struct {
	Passes uint32 `json:"passes"`
	KB     uint32 `json:"kb"`
	Salt   string `json:"salt"`
	Sum    []byte `json:"sum"`
}

func newPasswordHash() passwordHash { return passwordHash{Passes: 2, KB: 19 << 10, Salt: rand.Text()} }

// sumOf gives the same sum however a keyboard composes its accents.
func (h passwordHash) sumOf(password string) []byte {
	return argon2.IDKey([]byte(norm.NFC.String(password)), []byte(h.Salt), h.Passes, h.KB, 1, sha256.Size)
}

// A checker hashes one password at a time, so that a crowd of guesses takes neither the memory nor the processors that tasks need.
type checker struct {
	turn chan struct{}
	key  string
	// right remembers until when a password that was right needs no second hashing, since a pool of connections shows it again and again.
	right map[string]time.Time
}

const rememberRight = time.Hour

func newChecker() checker {
	return checker{turn: make(chan struct{}, 1), key: rand.Text(), right: map[string]time.Time{}}
}

func (c *checker) await(ctx context.Context) (leave func(), err error) {
	select {
	case c.turn <- struct{}{}:
		return func() { <-c.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// hash checks a new password, and returns what is stored of it.
func (c *checker) hash(ctx context.Context, user, password string) (passwordHash, error) {
	switch {
	case !utf8.ValidString(password) || utf8.RuneCountInString(password) < MinPassword || len(utf16.Encode([]rune(password))) > MaxPassword:
		return passwordHash{}, fault.Invalid.Errorf("a password has from %d to %d characters", MinPassword, MaxPassword)
	case SameName(password, user):
		return passwordHash{}, fault.Invalid.Errorf("a password cannot be the user's name")
	case strings.HasPrefix(password, tokenPrefix):
		return passwordHash{}, fault.Invalid.Errorf("a password cannot begin as a token does")
	}
	leave, err := c.await(ctx)
	if err != nil {
		return passwordHash{}, err
	}
	defer leave()
	hash := newPasswordHash()
	hash.Sum = hash.sumOf(password)
	return hash, nil
}

// matches is for whoever has the turn. fresh says that the password was not remembered from this origin.
func (c *checker) matches(hash passwordHash, password string, from Origin) (ok, fresh bool) {
	if hash.Sum == nil {
		hash = newPasswordHash() // so that a name which is no user's takes as long to refuse
	}
	mac := hmac.New(sha256.New, []byte(c.key))
	mac.Write([]byte(strings.Join([]string{hash.Salt, string(from.Door), from.Address, password}, "\x00")))
	mark := string(mac.Sum(nil))
	if time.Now().Before(c.right[mark]) {
		return true, false
	}
	if !hmac.Equal(hash.sumOf(password), hash.Sum) {
		return false, true
	}
	if len(c.right) >= maxTracked {
		clear(c.right)
	}
	c.right[mark] = time.Now().Add(rememberRight)
	return true, true
}
