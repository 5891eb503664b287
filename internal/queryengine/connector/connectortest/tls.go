package connectortest

import (
	"crypto/tls"
	"net/url"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Certificates checks a server at address, whose self-signed certificate is in a file that the option can name.
func (s Suite) Certificates(t *testing.T, address, option, certificate string) {
	d := &database{T: t, Suite: s, url: address + "?tls=verify"}
	if _, err := d.open(connector.Config{}).Ping(d.Context()); err == nil || !strings.Contains(err.Error(), option+"=FILE") {
		d.Errorf("an unknown certificate gave %v", err)
	}
	for _, options := range []string{"?tls=trust", "?tls=verify&" + option + "=" + url.QueryEscape(certificate)} {
		d.url = address + options
		d.source = d.open(connector.Config{})
		d.wantRows("SELECT 1", "1")
		d.wantRows("SELECT 2", "2")
	}
}

// Protection says what a TLS configuration gives: plain, encrypted or verified.
func Protection(config *tls.Config) string {
	switch {
	case config == nil:
		return "plain"
	case config.InsecureSkipVerify:
		return "encrypted"
	}
	return "verified"
}
