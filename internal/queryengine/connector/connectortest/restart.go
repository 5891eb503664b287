package connectortest

import (
	"errors"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Restarts checks what a restart of the server at url does to work, to idle connections, and to errors while it is down.
func (s Suite) Restarts(t *testing.T, url, password string, stop func(), resume func() error) {
	d := &database{T: t, Suite: s, url: url}
	d.source = d.open(connector.Config{})
	d.exec("CREATE TABLE t (n int)")
	outcome := make(chan error)
	go func() {
		_, err := d.script(d.join("INSERT INTO t VALUES (1)", d.Slow, "INSERT INTO t VALUES (0)"), nil)
		outcome <- err
	}()
	d.awaitSlow(1)
	d.exec("INSERT INTO t VALUES (2)") // leaves an idle connection
	stop()
	if err := <-outcome; !errors.Is(err, connector.ErrConnectionLost) {
		d.Errorf("the script that was cut off gave %v", err)
	}
	if _, err := d.open(connector.Config{}).Ping(d.Context()); err == nil || strings.Contains(err.Error(), password) {
		d.Errorf("while the server is down: %v", err)
	}
	d.must(resume())
	d.exec("INSERT INTO t VALUES (3)")
	d.wantRows("SELECT n FROM t ORDER BY n", "1;2;3")

	const wrong = "not-the-password"
	if _, err := d.open(connector.Config{Password: wrong}).Ping(d.Context()); err == nil || strings.Contains(err.Error(), wrong) {
		d.Errorf("with a wrong password: %v", err)
	}
	if _, err := d.open(connector.Config{TLS: connector.TLSVerify}).Ping(d.Context()); err == nil || !strings.Contains(err.Error(), "tls=none") {
		d.Errorf("asking TLS of a server without it: %v", err)
	}
}
