// Package wire is what the daemon and its workers say to each other over NATS.
//
// The work queue holds only tickets, which say nothing of their steps. All else is a worker's
// request and the daemon's reply, each sealed under a key that only those two have. So NATS
// itself, and whoever else may use it, can delay work but neither read nor invent any.
package wire

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/secret"
)

// A Token is how one worker and the daemon know each other.
type Token struct {
	// Daemon is the public key of the daemon's certificate.
	Daemon ed25519.PublicKey
	secret []byte
}

const (
	tokenPrefix = "exw_"
	secretSize  = 32
)

// NewToken returns a token for a new worker of the daemon with that key.
func NewToken(daemon ed25519.PublicKey) Token {
	t := Token{Daemon: daemon, secret: make([]byte, secretSize)}
	rand.Read(t.secret)
	return t
}

// ParseToken reads what Text wrote.
func ParseToken(text string) (Token, error) {
	encoded, ok := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), tokenPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || len(data) != ed25519.PublicKeySize+secretSize {
		return Token{}, errors.New(`this is not a worker's token, or not all of one; "executive worker token NAME" prints one`)
	}
	return Token{Daemon: data[:ed25519.PublicKeySize], secret: data[ed25519.PublicKeySize:]}, nil
}

// Text returns the token as people pass it on.
func (t Token) Text() string {
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(slices.Concat([]byte(t.Daemon), t.secret))
}

// ID stands for the worker in subjects, and is its user name on the daemon's own NATS server.
func (t Token) ID() string { return hex.EncodeToString(t.derive("id")[:8]) }

// Password goes with ID.
func (t Token) Password() string { return hex.EncodeToString(t.derive("password")) }

// Requests returns the seal of what the worker sends.
func (t Token) Requests() Seal { return t.seal("requests") }

// Replies returns the seal of what the daemon answers.
func (t Token) Replies() Seal { return t.seal("replies") }

func (t Token) seal(purpose string) Seal {
	keeper, _ := secret.NewKeeper(t.derive(purpose), nil) // the key has the right size
	return Seal{keeper}
}

func (t Token) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, t.secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// A Seal encrypts and authenticates the messages that go one way.
type Seal struct{ keeper *secret.Keeper }

// Close returns a message, sealed.
func (s Seal) Close(message any) ([]byte, error) {
	data, err := json.Marshal(message)
	return s.keeper.Seal(string(data)).Sealed, err
}

// Open reads a sealed message.
func (s Seal) Open(sealed []byte, message any) error {
	data, err := s.keeper.Unseal(secret.Value{Sealed: sealed})
	if err != nil {
		return errors.New("a message was not sealed with the worker's token")
	}
	return json.Unmarshal([]byte(data), message)
}
