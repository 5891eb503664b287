package process

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// TestMain also plays a daemon that the tests can kill.
func TestMain(m *testing.M) {
	script := os.Getenv("TEST_DAEMON_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	if _, err := Run(context.Background(), Command{Shell: "true"}); err != nil {
		panic(err)
	}
	fmt.Println(watchdog.pid)
	_, err := Run(context.Background(), Command{Shell: script, Env: BaseEnv(), Tag: os.Getenv("TEST_DAEMON_TAG"), Output: os.Stdout})
	panic(err)
}

// sleeper prints its process id and stays.
const sleeper = `sh -c 'echo $$; exec sleep 600'`

// hidden also lets go of the output pipe.
const hidden = `sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1'`

// family has members that each can be found in only one way.
const (
	family = `(env -i ` + hidden + ` &); (setsid ` + hidden + ` &); env -i setsid ` + hidden + ` & exec ` + sleeper

	familySize = 4
)

func readProcesses(t *testing.T, lines *bufio.Scanner, count int) (found []status) {
	t.Helper()
	for range count {
		lines.Scan()
		pid, _ := strconv.Atoi(lines.Text())
		s, ok := statusOf(pid)
		if !ok {
			t.Fatalf("%q is not a living process", lines.Text())
		}
		t.Cleanup(func() { s.signal(syscall.SIGKILL) })
		found = append(found, s)
	}
	return found
}

func wantAlive(t *testing.T, want bool, processes []status) {
	t.Helper()
	for i, s := range processes {
		if s.alive() != want {
			t.Errorf("process %d (%d): alive is %v", i, s.pid, !want)
		}
	}
}

func awaitDeath(t *testing.T, processes []status) {
	t.Helper()
	for _, s := range processes {
		if fd, err := unix.PidfdOpen(s.pid, 0); err == nil {
			for s.alive() {
				if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 30_000); n == 0 && err == nil {
					break
				}
			}
			_ = unix.Close(fd)
		}
	}
	wantAlive(t, false, processes)
}

// background runs a script until stop is called.
func background(t *testing.T, c Command) (lines *bufio.Scanner, stop func() error) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	c.Env, c.Output = BaseEnv(), write
	group.Go(func() error {
		defer write.Close()
		_, err := Run(ctx, c)
		return err
	})
	stop = func() error { cancel(); return group.Wait() }
	t.Cleanup(func() { _ = stop(); _ = read.Close() })
	return bufio.NewScanner(read), stop
}

func TestOutputAndErrorsArriveInOrderWithTheExitCode(t *testing.T) {
	var out bytes.Buffer
	result, err := Run(t.Context(), Command{Shell: `for i in 1 2 3; do printf "o$i\r"; printf "e$i\377" >&2; done; cat; exit 3`, Output: &out})
	var exit *exec.ExitError
	if !errors.As(err, &exit) || result != (Result{ExitCode: 3}) || out.String() != "o1\re1\xffo2\re2\xffo3\re3\xff" {
		t.Errorf("got %+v, %v, %q", result, err, out.String())
	}
}

func TestStandardOutputCanBeCapturedAlone(t *testing.T) {
	var all, value bytes.Buffer
	_, err := Run(t.Context(), Command{Shell: "echo 42; echo note >&2", Output: &all, Stdout: &value})
	if err != nil || value.String() != "42\n" || all.Len() != len("42\nnote\n") {
		t.Errorf("got %v, %q, %q", err, value.String(), all.String())
	}
}

func TestCommandsSeeOnlyTheEnvironmentTheyAreGiven(t *testing.T) {
	t.Setenv("SALES_PASSWORD", "hunter2")
	dir := t.TempDir()
	if err := os.Symlink("/usr/bin/env", filepath.Join(dir, "show")); err != nil {
		t.Fatal(err)
	}
	for _, env := range [][]string{{"PATH=.", "A=1", "A=$(two words)"}, append(BaseEnv(), "PATH="+dir, "A=$(two words)")} {
		var out bytes.Buffer
		_, err := Run(t.Context(), Command{Argv: []string{"show"}, Dir: dir, Env: env, Output: &out})
		if got := out.String(); err != nil || strings.Contains(got, "hunter2") || !strings.Contains(got, "A=$(two words)\n") {
			t.Errorf("got %v, %q", err, got)
		}
	}
}

func TestACommandThatCannotStartSaysWhy(t *testing.T) {
	for want, c := range map[string]Command{
		"working folder /no/such/folder: no such": {Shell: "true", Dir: "/no/such/folder"},
		`"no-such-program": executable file not`:  {Argv: []string{"no-such-program"}},
		"./missing: no such file":                 {Argv: []string{"./missing"}},
		"needs either":                            {},
	} {
		if result, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) || result.ExitCode != -1 {
			t.Errorf("got %+v, %v; want %q", result, err, want)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAFailingWriterIsReportedAndTheCommandFinishes(t *testing.T) {
	var all bytes.Buffer
	full := writerFunc(func([]byte) (int, error) { return 0, io.ErrShortWrite })
	result, err := Run(t.Context(), Command{Shell: "head -c 3000000 /dev/zero", Output: &all, Stdout: full})
	if !errors.Is(err, io.ErrShortWrite) || result.ExitCode != 0 || all.Len() != 3_000_000 {
		t.Errorf("got %+v, %v, %d bytes", result, err, all.Len())
	}
}

func TestASlowWriterLosesNothing(t *testing.T) {
	total := 0
	slow := writerFunc(func(p []byte) (int, error) {
		time.Sleep(20 * time.Millisecond)
		total += len(p)
		return len(p), nil
	})
	if _, err := Run(t.Context(), Command{Shell: "head -c 100000 /dev/zero", Output: slow}); err != nil || total != 100_000 {
		t.Errorf("got %v, %d bytes", err, total)
	}
}

func TestStoppingEndsTheWholeTreeAndNothingElse(t *testing.T) {
	siblingLines, _ := background(t, Command{Shell: family, Tag: "run"})
	lines, stop := background(t, Command{Shell: `(env -i setsid ` + sleeper + ` &); ` + family, Tag: "run"})
	siblings, processes := readProcesses(t, siblingLines, familySize), readProcesses(t, lines, familySize+1)
	if err := stop(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantAlive(t, false, processes)
	wantAlive(t, true, siblings)
}

func TestStoppingAsksFirst(t *testing.T) {
	lines, stop := background(t, Command{Shell: `exec 2>/dev/null; trap 'sleep 0.05 && echo cleaned up; exit' TERM; ` + sleeper, Grace: time.Hour})
	readProcesses(t, lines, 1)[0].signal(syscall.SIGSTOP)
	if err := stop(); !errors.Is(err, context.Canceled) || !lines.Scan() || lines.Text() != "cleaned up" {
		t.Errorf("got %v, %q", err, lines.Text())
	}
}

func TestWhatIgnoresTheRequestIsKilled(t *testing.T) {
	lines, stop := background(t, Command{Shell: `trap '' TERM; ` + family, Grace: 20 * time.Millisecond})
	processes := readProcesses(t, lines, familySize)
	if err := stop(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantAlive(t, false, processes)
}

func TestWhatAFinishedCommandLeavesBehindIsEnded(t *testing.T) {
	var group errgroup.Group
	for _, script := range []string{
		"sleep 600 & echo $!",
		"setsid sleep 600 >/dev/null 2>&1 & echo $!",
		"env -i sleep 600 >/dev/null 2>&1 & echo $!",
		"env -i setsid sleep 600 & echo $!",
		"setsid sleep 600 >/dev/null 2>&1 & echo $!; sleep 1.1",
	} {
		for range 10 {
			group.Go(func() error {
				var out bytes.Buffer
				result, err := Run(t.Context(), Command{Shell: script, Env: BaseEnv(), Output: &out})
				pid, _ := strconv.Atoi(strings.TrimSpace(out.String()))
				s, alive := statusOf(pid)
				if alive {
					s.signal(syscall.SIGKILL)
				}
				if alive || result.LeftBehind != 1 {
					t.Errorf("%s: alive is %v, with %+v", script, alive, result)
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAProcessThatEscapesWithThePipeDoesNotHangTheCommand(t *testing.T) {
	var out bytes.Buffer
	script := `env -i setsid sh -c 'exec 5>&1 >/dev/null 2>&1; : >ready; exec sleep 600' & echo $!; until [ -e ready ]; do sleep 0.01; done`
	if _, err := Run(t.Context(), Command{Shell: script, Dir: t.TempDir(), Env: BaseEnv(), Output: &out}); err != nil {
		t.Error(err)
	}
	readProcesses(t, bufio.NewScanner(&out), 1)
}

func startDaemon(t *testing.T, script, tag string, count int) (daemon *os.Process, dog status, processes []status) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "TEST_DAEMON_SCRIPT="+script, "TEST_DAEMON_TAG="+tag)
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	all := readProcesses(t, bufio.NewScanner(out), 1+count)
	return cmd.Process, all[0], all[1:]
}

func TestCommandsDieWithAKilledDaemon(t *testing.T) {
	bystanderLines, _ := background(t, Command{Shell: sleeper, Tag: "run"})
	bystander := readProcesses(t, bystanderLines, 1)
	for script, count := range map[string]int{family: familySize, "exec env -i " + sleeper: 1} {
		daemon, dog, processes := startDaemon(t, script, "run", count)
		if err := daemon.Kill(); err != nil {
			t.Fatal(err)
		}
		awaitDeath(t, append(processes, dog))
	}
	wantAlive(t, true, bystander)
}

func TestEndTaggedEndsOnlyTheTaggedTrees(t *testing.T) {
	tag := rand.Text() + " run.1"
	_, _, bystanders := startDaemon(t, family, tag+"0", familySize)
	daemon, dog, processes := startDaemon(t, family, tag, familySize)
	// Suspended, the daemon cannot replace its watchdog.
	if err := daemon.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	dog.signal(syscall.SIGKILL)
	awaitDeath(t, []status{dog})
	if err := daemon.Kill(); err != nil {
		t.Fatal(err)
	}
	wantAlive(t, true, processes)
	if err := EndTagged(t.Context(), []string{"", tag}); err != nil {
		t.Error(err)
	}
	wantAlive(t, false, processes)
	wantAlive(t, true, bystanders)
	if err := EndTagged(t.Context(), []string{tag + "0"}); err != nil {
		t.Error(err)
	}
}

func TestAReusedProcessIDIsNotSignalled(t *testing.T) {
	lines, _ := background(t, Command{Shell: `trap 'echo survived' USR1; echo $$; sleep 600 & wait`})
	current := readProcesses(t, lines, 1)[0]
	earlier := current
	earlier.born--
	earlier.signal(syscall.SIGKILL)
	current.signal(syscall.SIGUSR1)
	if !lines.Scan() || lines.Text() != "survived" {
		t.Errorf("got %q", lines.Text())
	}
}

// BenchmarkAThousandCommands puts Run beside xargs, with the same commands and width.
func BenchmarkAThousandCommands(b *testing.B) {
	for _, width := range []int{8, 64, 1000} {
		b.Run(fmt.Sprint("run/", width), func(b *testing.B) {
			env := BaseEnv()
			for b.Loop() {
				var group errgroup.Group
				group.SetLimit(width)
				for range 1000 {
					group.Go(func() error {
						_, err := Run(b.Context(), Command{Shell: "echo hello", Env: env, Output: io.Discard})
						return err
					})
				}
				if err := group.Wait(); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("xargs/", width), func(b *testing.B) {
			for b.Loop() {
				cmd := exec.Command("xargs", "-n1", "-P", fmt.Sprint(width), shell, "-c", "echo hello")
				cmd.Env, cmd.Stdin = BaseEnv(), strings.NewReader(strings.Repeat("x\n", 1000))
				if err := cmd.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
