package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/tds"
)

func newCertificate(t *testing.T) (datadir.Dir, *http.Client) {
	t.Helper()
	dir := datadir.Dir(t.TempDir())
	certificate, err := tds.OwnCertificate(dir)
	bintest.Must(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	return dir, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
}

func TestBothDoorsServeTheCertificateAndFollowItsRenewal(t *testing.T) {
	t.Parallel()
	served, trustsFirst := newCertificate(t)
	renewed, trustsSecond := newCertificate(t)
	d := bintest.Start(t, "--tls-cert", served.TDSCertificate(), "--tls-key", served.TDSKey(), "--tds", "127.0.0.1:0")
	bintest.Eventually(t, "the addresses are printed", func() bool { return strings.Contains(d.Log(), "can connect at") })
	addresses := regexp.MustCompile(`(?s)serving at (https://\S+),.*connect at (\S+),`).FindStringSubmatch(d.Log())
	reach := func(by *http.Client) error {
		c := client.New(addresses[1], d.Token)
		c.HTTP = by
		_, err := c.Cluster(t.Context())
		return err
	}
	bintest.Must(t, reach(trustsFirst))

	bintest.Must(t, os.Rename(renewed.TDSCertificate(), served.TDSCertificate()))
	bintest.Must(t, reach(trustsFirst))
	if report, _, status := d.Command("doctor"); status != 1 || !strings.Contains(report, "does not match") {
		t.Errorf("midway through a renewal, the doctor exited with %d:\n%s", status, report)
	}
	bintest.Must(t, os.Rename(renewed.TDSKey(), served.TDSKey()))
	bintest.Must(t, reach(trustsSecond))

	db, err := sql.Open("sqlserver", "sqlserver://admin:"+d.Token+"@"+addresses[2]+"?encrypt=true&certificate="+url.QueryEscape(served.TDSCertificate()))
	bintest.Must(t, err)
	defer db.Close()
	bintest.Must(t, db.PingContext(t.Context()))
}

func TestPlainHTTPBeyondLoopbackMustBeAskedFor(t *testing.T) {
	t.Parallel()
	wantRefusal(t, bintest.New(t), "--allow-plain-http", "serve", "--listen", ":0")
}

func TestAPIWorksUnderAPathAndLogsInJSON(t *testing.T) {
	t.Parallel()
	d := bintest.Start(t, "--url", "https://example.com/jobs/", "--log-format", "json")
	d.Apply(`tasks: {a/b: {steps: {exec: 'echo "$PASSWORD"; exit 1', env: {PASSWORD: "open \"sesame"}}}}`)
	call := func(method, path string) string {
		request, err := http.NewRequest(method, d.URL+path, nil)
		bintest.Must(t, err)
		request.Header.Set("Authorization", "Bearer "+d.Token)
		reply, err := bintest.Client.Do(request)
		bintest.Must(t, err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		bintest.Must(t, err)
		return reply.Header.Get("Location") + string(body)
	}
	for _, base := range []string{"", "/jobs"} {
		wantAll(t, "a start", call("POST", base+"/api/v1/tasks/a%2Fb/runs?wait=30s"), "/jobs/api/v1/runs/")
		wantAll(t, "the description", call("GET", base+"/api/openapi.json"), `"servers":[{"url":"/jobs"}]`)
		wantAll(t, "readiness", call("GET", base+"/readyz"), `{"status":"ok"}`)
	}
	d.Stop()
	var failures int
	for line := range strings.Lines(d.Log()) {
		var record struct{ Level, Task, Status string }
		if err := json.Unmarshal([]byte(line), &record); err != nil || strings.Contains(line, "sesame") {
			t.Errorf("%v in the log's line %s", err, line)
		}
		if record.Level == "WARN" && record.Task == "a/b" && record.Status == "failed" {
			failures++
		}
	}
	if failures != 2 {
		t.Errorf("%d failures were logged", failures)
	}
}
