package session

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Address is a server's URL, taken apart and checked.
type Address struct {
	Host, Port     string
	User, Password string
	// Path has no leading slash.
	Path string
	// Options are the connector's own, with keys in lower case.
	Options map[string]string
	// TLS is empty if neither the configuration nor the URL chose.
	TLS     connector.TLS
	Timeout time.Duration
}

// ParseAddress reads a URL that may have the given options. Those in files name local files, which must be allowed.
func ParseAddress(config connector.Config, options, files []string) (*Address, error) {
	u, err := connector.ParseURL(config.URL)
	if err != nil {
		return nil, err
	}
	if u.Opaque != "" {
		return nil, fmt.Errorf("the URL must start with %s://", u.Scheme)
	}
	a := &Address{Host: u.Hostname(), Port: u.Port(), User: u.User.Username(), Path: strings.TrimPrefix(u.Path, "/")}
	a.Password, _ = u.User.Password()
	a.Password = cmp.Or(config.Password, a.Password)
	if port, err := strconv.ParseUint(a.Port, 10, 16); a.Port != "" && (err != nil || port == 0) {
		return nil, errors.New("the URL's port must be from 1 to 65535")
	}
	if a.Options, err = ParseOptions(u, slices.Concat(options, files, []string{"tls", "connect_timeout"})); err != nil {
		return nil, err
	}
	for _, key := range files {
		if path := a.Options[key]; path != "" && path != "system" {
			if err := CheckFile(config, path); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	switch a.TLS = cmp.Or(config.TLS, connector.TLS(strings.ToLower(a.Options["tls"]))); a.TLS {
	case "", connector.TLSVerify, connector.TLSTrust, connector.TLSNone:
	case "true": // the spellings of Go's MySQL driver
		a.TLS = connector.TLSVerify
	case "skip-verify":
		a.TLS = connector.TLSTrust
	case "false":
		a.TLS = connector.TLSNone
	default:
		return nil, fmt.Errorf("tls is %q, and must be verify, trust or none", a.TLS)
	}
	seconds, err := strconv.ParseUint(cmp.Or(a.Options["connect_timeout"], "0"), 10, 16)
	if err != nil {
		return nil, errors.New("connect_timeout must be a number of seconds")
	}
	a.Timeout = cmp.Or(config.ConnectTimeout, time.Duration(seconds)*time.Second, connector.DefaultConnectTimeout)
	delete(a.Options, "tls")
	delete(a.Options, "connect_timeout")
	return a, nil
}

// ParseOptions returns a URL's options, with keys in lower case, and refuses unknown ones.
func ParseOptions(u *url.URL, known []string) (map[string]string, error) {
	options, query := map[string]string{}, u.Query()
	for _, given := range slices.Sorted(maps.Keys(query)) {
		key := strings.ToLower(given)
		_, repeated := options[key]
		switch {
		case key == "password" || key == "pwd":
			return nil, errors.New("a password among the URL's options would not be kept secret: give it as password, or as user:password@host")
		case !slices.Contains(known, key):
			return nil, fmt.Errorf("the URL has an unknown option %q: the options are %s", given, strings.Join(slices.Sorted(slices.Values(known)), ", "))
		case repeated || len(query[given]) > 1:
			return nil, fmt.Errorf("the URL gives option %q twice", given)
		}
		options[key] = query.Get(given)
	}
	return options, nil
}

// TLSConfig follows TLS and the options ssl-ca, ssl-cert and ssl-key. It returns nil for no encryption.
func (a *Address) TLSConfig() (*tls.Config, error) {
	if a.TLS == connector.TLSNone {
		return nil, nil
	}
	config := &tls.Config{ServerName: a.Host, InsecureSkipVerify: a.TLS == connector.TLSTrust}
	if path := a.Options["ssl-ca"]; path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl-ca: %s holds no PEM certificate", path)
		}
	}
	if path := a.Options["ssl-cert"]; path != "" {
		pair, err := tls.LoadX509KeyPair(path, cmp.Or(a.Options["ssl-key"], path))
		if err != nil {
			return nil, fmt.Errorf("ssl-cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// IsLocal reports whether a host is this machine, by loopback or by a Unix socket.
func IsLocal(host string) bool {
	return strings.EqualFold(host, "localhost") || strings.HasPrefix(host, "/") || net.ParseIP(host).IsLoopback()
}

// ConnectError says which server could not be reached and, if TLS was the cause, what would help.
// The option is the one that names a certificate authority's file.
func ConnectError(server string, err error, caOption string) error {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case unverified, strings.Contains(text, "x509: "):
		return fmt.Errorf("connect to %s: %w; add %s=FILE to the URL to name the authority that signed its certificate, "+
			"or tls=trust to encrypt without checking it", server, err, caOption)
	case strings.Contains(text, "refused TLS"), strings.Contains(text, "does not support TLS"), strings.Contains(text, "does not support encryption"):
		return fmt.Errorf("connect to %s: %w; turn TLS on at the server, or add tls=none to the URL to connect without encryption", server, err)
	}
	return fmt.Errorf("connect to %s: %w", server, err)
}

// CheckFile asks whether a local file may be used. It asks about the file that links lead to.
func CheckFile(config connector.Config, path string) error {
	if config.AllowFile == nil {
		return nil
	}
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		path = dir + string(filepath.Separator) + path // Join would drop a .. that follows a link
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return config.AllowFile(resolved)
	}
	if _, err := os.Readlink(path); err == nil {
		return fmt.Errorf("%s is a link to a file that does not exist", path)
	}
	dir, name := filepath.Split(path)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return config.AllowFile(filepath.Join(resolved, name))
	}
	if strings.Contains(filepath.ToSlash(dir), "/../") {
		return fmt.Errorf("the folder %s does not exist", dir)
	}
	return config.AllowFile(filepath.Clean(path))
}
