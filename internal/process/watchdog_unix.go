//go:build unix

package process

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// guard keeps a watchdog: one shell, asleep on a pipe that closes when this
// program ends, however it ends. If commands were running then, the shell
// becomes this program, which kills their trees (see init).
//
// Their sessions are listed in a file that both hold open, so that starting a
// command does not even wake the watchdog.
type guard struct {
	mu       sync.RWMutex
	table    *os.File // a 4-byte session id in each slot; empty when nothing runs
	lifeline *os.File // nil while there is no watchdog
	leashed  bool     // the watchdog must keep time, which a shell cannot
	pid      int
	slots    int
	free     []int
	sessions map[int]bool
}

var watchdog = guard{sessions: map[int]bool{}}

const (
	watchdogVariable = "EXECUTIVE_WATCHDOG_OF"
	watchdogScript   = `trap '' HUP INT TERM; read -r line; [ -s /dev/fd/3 ] && exec "$1"`
	slotSize         = 4
)

// reserve must come before a command starts. Should this program die before
// record, the command is found by its mark.
func (g *guard) reserve() (slot int, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.wake(); err != nil {
		return 0, err
	}
	if n := len(g.free); n > 0 {
		slot, g.free = g.free[n-1], g.free[:n-1]
		return slot, nil
	}
	if err := g.write(g.slots, 0); err != nil {
		return 0, err
	}
	g.slots++
	return g.slots - 1, nil
}

// wake starts a watchdog if there is none. The caller holds mu.
func (g *guard) wake() (err error) {
	if g.table == nil {
		if g.table, err = newTable(); err != nil {
			return err
		}
	}
	if g.lifeline == nil {
		return g.start()
	}
	return nil
}

// Leash has every command killed once so much time passes without another call, even while
// this program is suspended. The first call must come before the first command.
func Leash(slack time.Duration) error {
	g := &watchdog
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leashed = true
	if err := g.wake(); err != nil {
		return err
	}
	// Only a watchdog that is itself suspended lets the pipe fill.
	return errors.Join(g.lifeline.SetWriteDeadline(time.Now().Add(time.Second)), binary.Write(g.lifeline, binary.NativeEndian, slack))
}

func (g *guard) record(slot, session int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sessions[session] = true
	_ = g.write(slot, session) // reserve has made the room.
}

func (g *guard) release(slot, session int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, session)
	_ = g.write(slot, 0)
	if g.free = append(g.free, slot); len(g.free) == g.slots && g.table.Truncate(0) == nil {
		g.free, g.slots = g.free[:0], 0
	}
}

func (g *guard) write(slot, session int) error {
	_, err := g.table.WriteAt(binary.NativeEndian.AppendUint32(nil, uint32(session)), int64(slot)*slotSize)
	return err
}

// watches reports whether a session is that of a running command, or the watchdog's.
func (g *guard) watches(session int) bool {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.sessions[session] || session == g.pid
}

func (g *guard) start() error {
	program, path, err := ownProgram()
	if err != nil {
		return err
	}
	defer program.Close()
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	defer read.Close()
	cmd := &exec.Cmd{
		Path: shell, Args: []string{"sh", "-c", watchdogScript, "watchdog", path},
		Env: append(loaderEnv(), watchdogVariable+"="+instance), Dir: "/",
		Stdin: read, ExtraFiles: []*os.File{g.table, program},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if _, err := os.Stat(shell); g.leashed || errors.Is(err, fs.ErrNotExist) {
		cmd.Path, cmd.Args = path, []string{"watchdog"} // On a leash, or in a bare container, the program waits by itself.
	}
	if err := cmd.Start(); err != nil {
		return errors.Join(err, write.Close())
	}
	g.lifeline, g.pid = write, cmd.Process.Pid
	go g.replace(cmd, time.Now())
	return nil
}

// loaderEnv is what this program may need to find its libraries.
func loaderEnv() []string {
	if path, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		return []string{"LD_LIBRARY_PATH=" + path}
	}
	return nil
}

// replace starts another watchdog if someone kills this one.
func (g *guard) replace(cmd *exec.Cmd, began time.Time) {
	_ = cmd.Wait()
	time.Sleep(time.Until(began.Add(time.Second))) // One that cannot live must not be restarted in a tight loop.
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = g.lifeline.Close()
	g.lifeline, g.pid = nil, 0
	_ = g.wake() // The next command tries again, and reports the error.
}

// init takes over when this program is run as the watchdog. It is here and not
// in main so that no program that runs commands can be built without it.
func init() {
	owner := os.Getenv(watchdogVariable)
	if owner == "" {
		return
	}
	leash := time.AfterFunc(math.MaxInt64, func() { _ = killCommandsOf(owner) })
	for slack := time.Duration(0); binary.Read(os.Stdin, binary.NativeEndian, &slack) == nil; {
		leash.Reset(slack)
	}
	if killCommandsOf(owner) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

var sessionTable = sync.OnceValue(func() *os.File { return os.NewFile(3, "sessions") })

func killCommandsOf(owner string) error {
	t := tree{marked: func(mark string) bool { return strings.HasPrefix(mark, owner+".") }}
	table, _ := io.ReadAll(io.NewSectionReader(sessionTable(), 0, math.MaxInt32))
	for ; len(table) >= slotSize; table = table[slotSize:] {
		if session := binary.NativeEndian.Uint32(table); session != 0 {
			t.sessions = append(t.sessions, int(session))
		}
	}
	return t.kill(context.Background())
}

// markIn finds the mark in a block of NUL-separated NAME=value entries.
func markIn(env []byte) string {
	for entry := range bytes.SplitSeq(env, []byte{0}) {
		if mark, ok := bytes.CutPrefix(entry, []byte(markVariable+"=")); ok {
			return string(mark)
		}
	}
	return ""
}
