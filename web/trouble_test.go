package web_test

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/apptest"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/testdb"
)

// hangUp returns the port of a server on loopback that closes every connection.
func hangUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func TestAServerThatIsDownShowsUntilItIsMended(t *testing.T) {
	d := apptest.Start(t)
	v := signedIn(t, d, auth.Viewer)
	await := func(path, text string) {
		t.Helper()
		for changed := d.Probes.Changed(); !strings.Contains(v.get(path).body, text); changed = d.Probes.Changed() {
			select {
			case <-changed:
			case <-time.After(time.Minute):
				t.Fatalf("%s never shows %q", path, text)
			}
		}
	}
	d.Apply(fmt.Sprintf(`servers: {sales: {url: "postgres://app@127.0.0.1:%s/sales"}}`, hangUp(t)))
	await("/", "<title>(1) Overview")
	v.get("/").want(t, http.StatusOK, `id="down-sales"`)
	d.Apply(fmt.Sprintf(`servers: {sales: {url: %q}}`, testdb.SQLite(t)))
	await("/servers", "SQLite")
	v.get("/").want(t, http.StatusOK, "<title>Overview")
	d.Apply(fmt.Sprintf(`servers: {far: {url: "postgres://app@127.0.0.1:%s/far", probe: false}}`, hangUp(t)))
	v.get("/servers").want(t, http.StatusOK, "Not probed")
}

func TestASearchOfEventsSaysHowFarBackItWent(t *testing.T) {
	d := apptest.Start(t)
	v := signedIn(t, d, auth.Operator)
	v.post("/do/raise", "number", "50001", "message", "the needle").want(t, http.StatusOK, "events/1")
	needle, _ := d.Events.Get(apptest.Admin, 1)
	hay := slices.Repeat([]eventlog.Event{{Message: "hay"}}, 50_000)
	if err := d.DB.Update(t.Context(), func(tx *store.Tx) error { return d.Events.Append(tx, hay...) }); err != nil {
		t.Fatal(err)
	}
	v.get("/events?text=needle").want(t, http.StatusOK, "No recent event matches", "depth=all")
	v.get("/events?text=needle&depth=all").want(t, http.StatusOK, "the needle")
	if list, err := d.Events.List(apptest.Admin, eventlog.Filter{Until: needle.Time}, store.Page{}); err != nil || len(list.Items) != 1 {
		t.Errorf("%d events up to the first one's time, %v", len(list.Items), err)
	}
}
