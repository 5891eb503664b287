package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/executive-sql/executive/internal/app"
	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/datadir"
)

// behindProxy starts a daemon whose address is a proxy's, under a path. The proxy changes the Host header, and serves nothing else.
func behindProxy(t *testing.T, strips bool) *apptest.Daemon {
	const prefix = "/tools/executive"
	mux := http.NewServeMux()
	front := httptest.NewServer(mux)
	t.Cleanup(func() { front.CloseClientConnections(); front.Close() })
	d := apptest.StartWith(t, app.Config{Dir: datadir.Dir(filepath.Join(t.TempDir(), "data")), Listen: "127.0.0.1:0", URL: front.URL + prefix})
	back, _ := url.Parse(d.LocalURL())
	var proxy http.Handler = &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(back) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	if strips {
		proxy = http.StripPrefix(prefix, proxy)
	}
	mux.Handle(prefix+"/", proxy)
	return d
}

func TestTheAPIAndTheSignInLinkWorkUnderAPrefix(t *testing.T) {
	for _, strips := range []bool{true, false} {
		d := behindProxy(t, strips)
		v := newVisitor(t, d)
		v.get("/healthz").want(t, http.StatusOK)
		if to := v.get("/tasks?show=failed").header.Get("Location"); to != "/tools/executive/sign-in?next=%2Ftasks%3Fshow%3Dfailed" {
			t.Errorf("sent to %q", to)
		}
		if to := v.get(d.SignInLink()[len(d.URL):]).header.Get("Location"); to != "/tools/executive/" {
			t.Errorf("signing in led to %q", to)
		}
		// Over plain HTTP a browser says only where the page came from.
		origin, _ := url.Parse(d.URL)
		v.send(http.MethodPost, "/do/resume", nil, http.Header{"Origin": {"http://" + origin.Host}}).want(t, http.StatusOK)
	}
}
