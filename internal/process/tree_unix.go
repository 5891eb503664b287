//go:build unix

package process

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// tree is the processes that one or more commands have started. No one sign
// finds them all: a process can leave its session, clear its environment or
// lose its parent. It takes all of these, and giving up the output pipe, to escape.
type tree struct {
	origin   origin // zero unless the tree is that of one command of ours
	sessions []int  // sessions that are known to be the commands'
	marked   func(mark string) bool
	pipes    []pipe

	members map[int]status
}

// origin is the first process of a tree.
type origin struct {
	pid   int
	began time.Time
}

// status is what the system says of a living process.
type status struct {
	pid, parent, group, session int
	// born tells a process from a later one with the same id.
	born int64
}

func (s status) alive() bool {
	now, ok := statusOf(s.pid)
	return ok && now.born == s.born
}

func (s status) signal(signal syscall.Signal) {
	// Where the system has process handles, the check holds for the handle taken before it.
	p, err := os.FindProcess(s.pid)
	if err != nil {
		return
	}
	if s.alive() {
		_ = p.Signal(signal) // One that survives is reported by kill.
	}
	_ = p.Release()
}

func (t *tree) add(pid int) {
	if s, ok := statusOf(pid); ok {
		t.admit(s)
	}
}

func (t *tree) admit(s status) {
	if t.members == nil {
		t.members = map[int]status{}
	}
	t.members[s.pid] = s
}

func (t *tree) forgetDead() {
	maps.DeleteFunc(t.members, func(_ int, s status) bool { return !s.alive() })
}

// search brings members up to date.
func (t *tree) search() {
	t.forgetDead()
	ownSession, _ := unix.Getsid(0)
	var others []status
	for pid := range candidates(t.origin) {
		// Most processes are ruled out by this one cheap call.
		session, err := unix.Getsid(pid)
		if err != nil || session == 0 || session == ownSession ||
			t.origin.pid != 0 && session != t.origin.pid && watchdog.watches(session) {
			continue
		}
		s, ok := statusOf(pid)
		if !ok {
			continue
		}
		if slices.Contains(t.sessions, s.session) || t.marked(markOf(pid)) || writesTo(pid, t.pipes) {
			t.admit(s)
		} else {
			others = append(others, s)
		}
	}
	for before := -1; before != len(others); {
		before = len(others)
		others = slices.DeleteFunc(others, t.admitKin)
	}
}

// admitKin admits a process whose parent or session leader is a member.
func (t *tree) admitKin(s status) bool {
	for _, pid := range [...]int{s.pid, s.parent, s.session} {
		if _, ok := t.members[pid]; ok {
			t.admit(s)
			return true
		}
	}
	return false
}

// end asks the members of one command's tree to end, and kills those that are
// left after the grace period.
func (t *tree) end(grace time.Duration) error {
	ctx := context.Background()
	// A suspended process must be woken to hear the request.
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT} {
		// Signalling the group also reaches a child that was born after the search.
		_ = syscall.Kill(-t.origin.pid, signal)
		for _, s := range t.members {
			if s.group != t.origin.pid {
				s.signal(signal)
			}
		}
	}
	if t.await(ctx, grace) {
		return nil
	}
	return t.kill(ctx)
}

func (t *tree) kill(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for t.search(); len(t.members) > 0; t.search() {
		for _, s := range t.members {
			s.signal(syscall.SIGKILL)
		}
		if t.await(ctx, 100*time.Millisecond) {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("processes %v are still there after SIGKILL; they may belong to another user, or be stuck on a disk",
				slices.Sorted(maps.Keys(t.members)))
		}
	}
	return nil
}

// await reports whether the tree became empty within a time limit. The system
// sends no word when someone else's child ends, so this looks, less and less often.
func (t *tree) await(ctx context.Context, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if t.forgetDead(); len(t.members) == 0 {
			if t.search(); len(t.members) == 0 {
				return true
			}
		}
		left := time.Until(deadline)
		if left <= 0 || ctx.Err() != nil {
			return false
		}
		time.Sleep(min(pause, left))
	}
}
