package app

import (
	"net/http"
	"net/netip"
	"testing"
)

func TestOnlyTrustedProxiesNameTheClient(t *testing.T) {
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:5", "198.51.100.7", "192.0.2.1:5"},
		{"10.0.0.1:5", "203.0.113.9, 198.51.100.7, 10.0.0.2", "198.51.100.7:0"},
		{"10.0.0.1:5", "[2001:db8::1]:443", "[2001:db8::1]:0"},
		{"10.0.0.1:5", "", "10.0.0.1:5"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}
		fromClients([]netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.RemoteAddr != c.want {
				t.Errorf("%+v: got %s", c, r.RemoteAddr)
			}
		})).ServeHTTP(nil, r)
	}
}
