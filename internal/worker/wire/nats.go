package wire

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/executive-sql/executive/internal/store"
)

// A Space holds the subjects of one daemon, or one cluster of them, so that several can share a NATS.
type Space string

// SpaceOf returns the space of the daemon with that key.
func SpaceOf(daemon ed25519.PublicKey) Space { return Space(hex.EncodeToString(daemon[:6])) }

// Stream names the work queue.
func (s Space) Stream() string { return "EXECUTIVE_" + string(s) }

// Queue is the subject of the tickets that a consumer takes.
func (s Space) Queue(consumer string) string { return "executive." + string(s) + ".queue." + consumer }

// From is the subject of a worker's requests.
func (s Space) From(worker string) string { return "executive." + string(s) + ".from." + worker }

// To begins every subject on which a worker listens.
func (s Space) To(worker string) string { return "executive." + string(s) + ".to." + worker }

// Nudge is the subject on which the daemon asks a worker to beat now.
func (s Space) Nudge(worker string) string { return s.To(worker) + ".nudge" }

// Consumer names the consumer of a label's tickets. A label may hold any character, and a subject may not.
func Consumer(label string) string {
	digest := sha256.Sum256([]byte(store.Fold(label)))
	return hex.EncodeToString(digest[:12])
}

// A Meeting says where the daemon and its workers meet.
type Meeting struct {
	// Addresses are each host:port, for the daemon's own NATS server, or each a URL, for an existing one.
	Addresses []string
	// CredsFile and CAFile are for an existing NATS.
	CredsFile, CAFile string
}

// IsExternal reports whether the addresses are those of an existing NATS.
func (m Meeting) IsExternal() bool {
	return len(m.Addresses) > 0 && strings.Contains(m.Addresses[0], "://")
}

// Check reports what is wrong with the addresses. It quotes none, as a URL may hold a password.
func (m Meeting) Check() error {
	for _, address := range m.Addresses {
		u, urlErr := url.Parse(address)
		_, port, err := net.SplitHostPort(address)
		switch {
		case m.IsExternal() != strings.Contains(address, "://"):
			return errors.New("give either host:port addresses or the URLs of an existing NATS, not both")
		case m.IsExternal() && (urlErr != nil || u.Host == "" || (u.Scheme != "nats" && u.Scheme != "tls")):
			return errors.New("the URL of an existing NATS looks like tls://nats.example.com:4222")
		case !m.IsExternal() && (err != nil || port == "" || port == "0"):
			return errors.New("an address needs a port, as in db1.example.com:8472")
		}
	}
	if !m.IsExternal() && m.CredsFile+m.CAFile != "" {
		return errors.New("--nats-creds and --nats-ca go with the URL of an existing NATS")
	}
	return nil
}

// Options returns how to connect to an existing NATS: over TLS, unless it is on this machine.
func (m Meeting) Options() (options []nats.Option) {
	for _, address := range m.Addresses {
		if u, err := url.Parse(address); err != nil || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
			options = []nats.Option{nats.Secure()}
		}
	}
	if m.CAFile != "" {
		options = append(options, nats.RootCAs(m.CAFile))
	}
	if m.CredsFile != "" {
		options = append(options, nats.UserCredentials(m.CredsFile))
	}
	return options
}
