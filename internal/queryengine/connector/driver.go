package connector

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Driver opens the sources of some URL schemes.
type Driver struct {
	Schemes []string
	// Open checks the configuration and returns a source. It neither connects nor creates anything.
	Open func(Config) (Source, error)
}

// Config says how to reach a source.
type Config struct {
	URL string
	// Password, if not empty, replaces the URL's.
	Password string
	// TLS, if not empty, replaces the URL's choice.
	TLS TLS
	// PoolSize is the most scripts that run at once. Zero means DefaultPoolSize.
	PoolSize int
	// ConnectTimeout limits one attempt to connect. Zero means the URL's, or DefaultConnectTimeout.
	ConnectTimeout time.Duration
	// IdleTimeout is how long an unused connection stays open. Zero means DefaultIdleTimeout.
	IdleTimeout time.Duration
	// AllowFile may refuse a local file, given by its absolute path, which need not exist. It sees databases
	// and the certificates that a URL names. Nil allows all.
	AllowFile func(path string) error `json:"-"`
}

// Defaults of a Config.
const (
	DefaultPoolSize       = 50
	DefaultConnectTimeout = 15 * time.Second
	DefaultIdleTimeout    = 30 * time.Second
)

// TLS says how a connection is protected. A URL chooses with ?tls=.
// With no choice, it is TLSNone on loopback and TLSVerify elsewhere.
type TLS string

// The choices.
const (
	TLSVerify TLS = "verify" // encrypted, and the certificate must be valid for the host
	TLSTrust  TLS = "trust"  // encrypted, with any certificate
	TLSNone   TLS = "none"
)

// Drivers are the connectors that a program offers.
type Drivers []Driver

// Open opens a source with the driver for its URL's scheme, without connecting.
func (ds Drivers) Open(config Config) (Source, error) {
	scheme, _, found := strings.Cut(config.URL, ":")
	var known []string
	for _, d := range ds {
		if found && slices.Contains(d.Schemes, strings.ToLower(scheme)) {
			return d.Open(config)
		}
		known = append(known, d.Schemes[0]+"://")
	}
	return nil, fmt.Errorf("the URL must start with one of %s", strings.Join(known, ", "))
}

// Check reports what is wrong with a configuration, without connecting.
func (ds Drivers) Check(config Config) error {
	source, err := ds.Open(config)
	if err != nil {
		return err
	}
	return source.Close()
}

// ParseURL is url.Parse with an error that quotes nothing, since the text may hold a password.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	// A fragment, or an @ in the path after a port, is the rest of a password that was cut at a # or /.
	if err != nil || strings.Contains(text, "#") || u.User == nil && strings.Contains(u.Host, ":") && strings.Contains(u.Path+u.RawQuery, "@") {
		return nil, errors.New("the URL is malformed: write it as scheme://user@host:port/database, " +
			"with any of @ : / ? # % ; in a name or password percent-encoded")
	}
	return u, nil
}

// WithUser returns a URL under another account. One that has no accounts, such as a file's, stays as it is.
func WithUser(u *url.URL, user string) string {
	changed := *u
	if u.Scheme == "odbc" {
		return odbcUser.ReplaceAllString(u.String(), "$1") + ";uid={" + strings.ReplaceAll(user, "}", "}}") + "}"
	} else if u.Host != "" {
		changed.User = url.User(user)
	}
	return changed.String()
}

var odbcUser = regexp.MustCompile(`(?i)([:;])\s*(?:uid|user|username)\s*=\s*(?:\{(?:[^}]|\}\})*\}|[^;]*)`)

// Opened adapts a connector's own Open for a Driver, so that a failure gives a nil Source.
func Opened[S Source](source S, err error) (Source, error) {
	if err != nil {
		return nil, err
	}
	return source, nil
}
