//go:build unix

package process

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// running is a command that leads a session of its own.
type running struct {
	cmd     *exec.Cmd
	tree    tree
	slot    int
	waitErr error
}

// markVariable marks a command's processes. Its value is INSTANCE.SEQUENCE.TAG:
// the first part serves the watchdog, and the last serves EndTagged.
const markVariable = "EXECUTIVE_PROCESS"

var (
	instance = rand.Text()
	sequence atomic.Uint64
)

func start(cmd *exec.Cmd, tag string, s *streams) (*running, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	if err := s.handOver(cmd.SysProcAttr.Credential); err != nil {
		return nil, err
	}
	slot, err := watchdog.reserve()
	if err != nil {
		return nil, fmt.Errorf("watchdog: %w", err)
	}
	mark := fmt.Sprintf("%s.%d.%s", instance, sequence.Add(1), url.QueryEscape(tag))
	cmd.Env = append(cmd.Env, markVariable+"="+mark)
	began := time.Now()
	if err := cmd.Start(); err != nil {
		watchdog.release(slot, 0)
		return nil, err
	}
	pid := cmd.Process.Pid
	watchdog.record(slot, pid)
	return &running{cmd: cmd, slot: slot, tree: tree{
		origin:   origin{pid, began},
		sessions: []int{pid},
		marked:   func(other string) bool { return other == mark },
		pipes:    s.pipes,
	}}, nil
}

func (r *running) stop(grace time.Duration) error {
	r.tree.add(r.tree.origin.pid)
	r.tree.search()
	return r.tree.end(grace)
}

func (r *running) endLeftovers(grace time.Duration) (int, error) {
	if r.tree.await(context.Background(), linger) {
		return 0, nil
	}
	r.tree.search()
	count := len(r.tree.members)
	return count, r.tree.end(grace)
}

// release gives up the command's process id, and returns how it exited.
func (r *running) release() error {
	watchdog.release(r.slot, r.cmd.Process.Pid)
	if r.cmd.ProcessState == nil {
		r.waitErr = r.cmd.Wait()
	}
	return r.waitErr
}

// EndTagged kills every process that carries one of the tags, with all that it
// has started, and waits until they are gone or ctx ends.
func EndTagged(ctx context.Context, tags []string) error {
	wanted := map[string]bool{}
	for _, tag := range tags {
		if tag != "" {
			wanted[url.QueryEscape(tag)] = true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	t := tree{marked: func(mark string) bool {
		parts := strings.SplitN(mark, ".", 3)
		return len(parts) == 3 && wanted[parts[2]]
	}}
	return t.kill(ctx)
}

func useShell(cmd *exec.Cmd, text string) {
	cmd.Path, cmd.Args = shell, []string{"sh", "-c", text}
}

const shell = "/bin/sh"

// findProgram searches the command's PATH, where exec.LookPath would search ours.
func (c Command) findProgram() (string, error) {
	name := c.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	path := cmp.Or(c.searchPath(), "/usr/local/bin:/usr/bin:/bin")
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			dir, _ = filepath.Abs(filepath.Join(c.Dir, dir))
		}
		if found, err := exec.LookPath(dir + "/" + name); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%q: %w (%s)", name, exec.ErrNotFound, path)
}

// readWaiting reads what a pipe holds, without blocking.
func readWaiting(pipe *os.File, buffer []byte) (n int) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) })
	}
	return n
}
