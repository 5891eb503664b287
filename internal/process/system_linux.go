package process

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// awaitExit leaves the command unreaped, so that its id, which also names its
// session, cannot pass to another process while its tree is being ended.
func (r *running) awaitExit() {
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, r.cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
}

// candidates yields the ids that may belong to processes descended from an
// origin. Ids are given out in turn, so after a short command these are the
// few since its own, and /proc need not be listed.
func candidates(o origin) iter.Seq[int] {
	const (
		tooSoonToWrap = time.Second
		fewEnough     = 4096
		maxRounds     = 8
	)
	return func(yield func(int) bool) {
		seen, last := o.pid, lastPID()
		if o.pid == 0 || last < seen || last-seen > fewEnough || time.Since(o.began) > tooSoonToWrap {
			if seen = last; !listed(yield) {
				return
			}
			last = lastPID()
		}
		// A process can fork and exit while we look, so look at the newest ones too.
		for round := 0; seen != last && round < maxRounds; round++ {
			if last < seen && !listed(yield) {
				return
			}
			for pid := seen + 1; pid <= last; pid++ {
				if !yield(pid) {
					return
				}
			}
			seen, last = last, lastPID()
		}
	}
}

func listed(yield func(int) bool) bool {
	dir, err := os.Open("/proc")
	if err != nil {
		return true
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && !yield(pid) {
			return false
		}
	}
	return true
}

var lastPIDFile = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/sys/kernel/ns_last_pid") })

// lastPID returns the id that was given out last, or 0 if the system does not say.
func lastPID() int {
	file, err := lastPIDFile()
	if err != nil {
		return 0
	}
	var text [16]byte
	n, _ := file.ReadAt(text[:], 0)
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(text[:n])))
	return pid
}

// stat is the fields of /proc/PID/stat that follow the program's name.
type stat []string

// Field numbers are those of proc_pid_stat(5).
const (
	statState, statParent, statGroup, statSession = 3, 4, 5, 6
	statThreads, statBorn, statMemory, statCode   = 20, 22, 23, 26
	statExitSignal, statEnvStart, statEnvEnd      = 38, 50, 51
)

func statOf(pid int) (stat, bool) {
	text, err := os.ReadFile(procPath(pid, "stat"))
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	return fields, err == nil && len(fields) > statEnvEnd-statState
}

func (s stat) number(field int) int64 {
	n, _ := strconv.ParseInt(s[field-statState], 10, 64)
	return n
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func statusOf(pid int) (status, bool) {
	s, ok := statOf(pid)
	if !ok {
		return status{}, false
	}
	dead := (s[0] == "Z" || s[0] == "X") && s.number(statThreads) <= 1
	thread := s.number(statExitSignal) == -1
	return status{
		pid: pid, parent: int(s.number(statParent)), group: int(s.number(statGroup)),
		session: int(s.number(statSession)), born: s.number(statBorn),
	}, !dead && !thread
}

func markOf(pid int) string {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for range 1000 {
		// One large read sees one program's environment, even if an exec follows.
		env := bytes.NewBuffer(buffer[:0])
		file, err := os.Open(procPath(pid, "environ"))
		if err != nil {
			return ""
		}
		_, err = env.ReadFrom(file)
		_ = file.Close()
		if err != nil || env.Len() > 0 || !changingProgram(pid) {
			return markIn(env.Bytes())
		}
		time.Sleep(time.Millisecond)
	}
	return ""
}

// changingProgram tells a process in the middle of an exec, whose environment
// reads as empty for a moment, from one that has none.
func changingProgram(pid int) bool {
	s, ok := statOf(pid)
	return ok && s.number(statMemory) != 0 && (s.number(statCode) == 0 || s.number(statEnvStart) != s.number(statEnvEnd))
}

// writesTo reports whether a process's output or errors go to one of the pipes.
func writesTo(pid int, pipes []pipe) bool {
	for _, p := range pipes {
		info, err := p.read.Stat()
		if err != nil {
			continue
		}
		name := fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
		for _, fd := range []string{"fd/1", "fd/2"} {
			if target, _ := os.Readlink(procPath(pid, fd)); target == name {
				return true
			}
		}
	}
	return false
}

// newTable needs no disk, which may be full.
func newTable() (*os.File, error) {
	fd, err := unix.MemfdCreate("sessions", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "sessions"), nil
}

// ownProgram returns this program's file, and the path by which the watchdog
// can run it even after an upgrade has replaced it.
func ownProgram() (*os.File, string, error) {
	fd, err := unix.Open("/proc/self/exe", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, "", fmt.Errorf("open /proc/self/exe: %w", err)
	}
	return os.NewFile(uintptr(fd), "program"), "/proc/self/fd/4", nil
}
