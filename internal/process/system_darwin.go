package process

import (
	"errors"
	"iter"
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit reaps the command. Its id stays reserved while its session has members.
func (r *running) awaitExit() { r.waitErr = r.cmd.Wait() }

func candidates(origin) iter.Seq[int] {
	return func(yield func(int) bool) {
		all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
		for i := range all {
			if pid := int(all[i].Proc.P_pid); pid > 0 && !yield(pid) {
				return
			}
		}
	}
}

func statusOf(pid int) (status, bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return status{}, false
	}
	session, err := unix.Getsid(pid)
	return status{
		pid: pid, parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid),
		session: session, born: info.Proc.P_starttime.Nano(),
	}, err == nil
}

func markOf(pid int) string {
	argumentsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return markIn(argumentsAndEnv)
}

// writesTo cannot be answered here without the C library.
func writesTo(int, []pipe) bool { return false }

func newTable() (*os.File, error) {
	file, err := os.CreateTemp("", "executive-sessions")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func ownProgram() (*os.File, string, error) {
	path, err := os.Executable()
	return nil, path, err
}
