package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/executive-sql/executive/internal/app/bintest"
)

const insideVariable = "EXECUTIVE_TEST_OWN_NETWORK"

// ownNetwork returns a command that runs as root in a new network namespace, where it reaches nothing of this machine's.
func ownNetwork(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd
}

// canMakeNetworks tries all that a network needs.
func canMakeNetworks() error {
	out, err := ownNetwork("sh", "-ec", `ip link add name one type veth peer name two; ip rule add from 10.1.0.2 blackhole
		echo 1 >/proc/sys/net/ipv4/ip_forward; nsenter --version; unshare --pid --fork --mount-proc true`).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// runInOwnNetwork runs the test again, in a process with a network of its own.
func runInOwnNetwork(t *testing.T) {
	cmd := ownNetwork(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), insideVariable+"=1", "EXECUTIVE_TEST_BINARY="+bintest.Binary(t))
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}

// A network gives each daemon a machine: namespaces for its network and its processes.
// The test's own namespace is the router between them, and can always reach them.
type network struct {
	t     *testing.T
	hosts map[*bintest.Daemon]string
}

const routerHost = "10.0.0.1"

func newNetwork(t *testing.T) *network {
	n := &network{t, map[*bintest.Daemon]string{}}
	n.shell("ip link set lo up; ip address add %s/32 dev lo; echo 1 >/proc/sys/net/ipv4/ip_forward", routerHost)
	return n
}

func (n *network) shell(format string, args ...any) {
	n.t.Helper()
	if out, err := exec.Command("sh", "-ec", fmt.Sprintf(format, args...)).CombinedOutput(); err != nil {
		n.t.Fatalf("%v: %s", err, out)
	}
}

// newNode returns a daemon on a new machine, not yet started.
func (n *network) newNode() *bintest.Daemon {
	keeper := ownNetwork("sleep", "infinity")
	bintest.Must(n.t, keeper.Start())
	n.t.Cleanup(func() { _, _ = keeper.Process.Kill(), keeper.Wait() })
	number, pid := len(n.hosts)+1, strconv.Itoa(keeper.Process.Pid)
	n.shell(`ip link add name to%[1]d type veth peer name eth0 netns %[2]s; ip address add 10.%[1]d.0.1/24 dev to%[1]d; ip link set to%[1]d up
		nsenter -t %[2]s -n sh -ec 'ip link set lo up; ip address add 10.%[1]d.0.2/24 dev eth0; ip link set eth0 up; ip route add default via 10.%[1]d.0.1'`, number, pid)

	d, host := bintest.New(n.t), fmt.Sprintf("10.%d.0.2", number)
	n.hosts[d], d.URL, d.Flags = host, "http://"+host+":8470", []string{"--allow-plain-http", "--cluster", host + ":8471"}
	d.Enclose = func(cmd *exec.Cmd) {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `exec nsenter -t "$0" -n sh -c 'mount -t proc proc /proc && exec "$@"' sh "$@"`, pid}, cmd.Args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	}
	return d
}

// cut drops every packet between a daemon and the others, without a word to either side.
func (n *network) cut(d *bintest.Daemon, others ...*bintest.Daemon) (heal func()) {
	var rules []string
	for _, other := range others {
		rules = append(rules, fmt.Sprintf("ip rule VERB from %[1]s to %[2]s blackhole; ip rule VERB from %[2]s to %[1]s blackhole", n.hosts[d], n.hosts[other]))
	}
	script := strings.Join(rules, "\n")
	n.shell("%s", strings.ReplaceAll(script, "VERB", "add"))
	return func() { n.shell("%s", strings.ReplaceAll(script, "VERB", "delete")) }
}

// publish lets the machines reach a server on the test's loopback, and returns its URL for them.
func (n *network) publish(address string) string {
	target, err := url.Parse(address)
	bintest.Must(n.t, err)
	listener, err := net.Listen("tcp", routerHost+":0")
	bintest.Must(n.t, err)
	server := &http.Server{Handler: httputil.NewSingleHostReverseProxy(target)}
	go func() { _ = server.Serve(listener) }()
	n.t.Cleanup(func() { _ = server.Close() })
	return "http://" + listener.Addr().String()
}
