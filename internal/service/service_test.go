package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var awkward = Plan{
	Program: "/bin/sh", Dir: `/srv/100% "my" $data\x`, Account: "nobody", Drain: 5 * time.Minute,
	Flags: []string{"--listen=:8470", "--url=https://example.com/a&b;c"},
}

func definitionFor(t *testing.T, system string) string {
	t.Helper()
	plan := awkward
	plan.System = system
	definition, err := plan.Definition()
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func TestUnitKeepsArgumentsWholeAndOutwaitsTheDrain(t *testing.T) {
	unit := definitionFor(t, "linux")
	for _, line := range []string{
		`ExecStart=/bin/sh serve --data "/srv/100%% \"my\" $$data\\x" --listen=:8470 "--url=https://example.com/a&b;c" $EXECUTIVE_FLAGS`,
		"TimeoutStopSec=360",
	} {
		if !strings.Contains(unit, "\n"+line+"\n") {
			t.Errorf("no line %s in\n%s", line, unit)
		}
	}
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	path := filepath.Join(t.TempDir(), "executive.service")
	if err := os.WriteFile(path, []byte(strings.Replace(unit, "User=nobody", "User=root", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("systemd-analyze", "verify", path).CombinedOutput(); err != nil || strings.Contains(string(out), "executive.service") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestPlistKeepsArgumentsWhole(t *testing.T) {
	var plist struct {
		Words []string `xml:"dict>array>string"`
	}
	err := xml.Unmarshal([]byte(definitionFor(t, "darwin")), &plist)
	want := append([]string{"/bin/sh", "serve", "--data", string(awkward.Dir), "--log-file", filepath.Join(string(awkward.Dir), "daemon.log")}, awkward.Flags...)
	if err != nil || !slices.Equal(plist.Words, want) {
		t.Errorf("got %q, %v", plist.Words, err)
	}
}

func TestALineBreakCannotAddToAUnit(t *testing.T) {
	if _, err := (Plan{System: "linux", Flags: []string{"--url=x\nUser=root"}}).Definition(); err == nil {
		t.Error("it was accepted")
	}
}
