package app

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/executive-sql/executive/internal/certs"
	"github.com/executive-sql/executive/internal/fault"
)

// TLSConfig says how the API and the dashboard are protected on the network.
type TLSConfig struct {
	// CertFile and KeyFile are in PEM, and are read again when they change.
	CertFile, KeyFile string
	// AllowPlainHTTP lets a daemon without them listen beyond loopback.
	AllowPlainHTTP bool
}

// An httpsDoor is what a daemon with TLS has besides its listener.
type httpsDoor struct {
	certificate *certs.Pair
	// local serves this machine's commands on loopback, whatever names the certificate has and after it has expired.
	local net.Listener
}

func (a *App) bindHTTP() (err error) {
	if a.Listen == "" {
		return nil
	}
	if a.listener, err = net.Listen("tcp", a.Listen); err != nil {
		return fmt.Errorf("%w; name another address with --listen", err)
	}
	own := "http://" + reachable(a.listener)
	switch {
	case a.TLS.CertFile != "":
		own = "https://" + reachable(a.listener)
		if a.https.certificate, err = certs.Load(a.TLS.CertFile, a.TLS.KeyFile); err == nil {
			a.https.local, err = net.Listen("tcp", "127.0.0.1:0")
		}
	case a.isExposed() && !a.TLS.AllowPlainHTTP:
		err = fault.Invalid.Errorf("other machines can reach %s, and would send their tokens unencrypted; "+
			"give --tls-cert and --tls-key, or behind a proxy that has TLS, --allow-plain-http", a.Listen)
	}
	a.URL = strings.TrimRight(cmp.Or(a.URL, own), "/")
	return err
}

// isExposed reports whether other machines can reach the daemon without TLS.
func (a *App) isExposed() bool {
	return a.listener != nil && a.TLS.CertFile == "" && !a.listener.Addr().(*net.TCPAddr).IP.IsLoopback()
}

// LocalURL is the address at which this machine reaches the daemon.
func (a *App) LocalURL() string { return "http://" + reachable(cmp.Or(a.https.local, a.listener)) }

func reachable(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

// underPath serves next both at the root and under the path of the daemon's URL, as a proxy may or may not take that off.
func underPath(address string, next http.Handler) http.Handler {
	u, err := url.Parse(address)
	if err != nil || u.Path == "" {
		return next
	}
	stripped := http.StripPrefix(u.Path, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == u.Path:
			http.Redirect(w, r, u.EscapedPath()+"/", http.StatusFound)
		case strings.HasPrefix(r.URL.Path, u.Path+"/"):
			stripped.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
