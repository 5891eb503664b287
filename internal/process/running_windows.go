package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// running is a command in a job object. The system ends a job's processes when
// its handle closes, so no watchdog is needed.
type running struct {
	cmd     *exec.Cmd
	job     windows.Handle
	waitErr error
}

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func start(cmd *exec.Cmd, _ string, _ *streams) (*running, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	// Suspended, it can start nothing before it is in the job.
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	if err := enter(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	return &running{cmd: cmd, job: job}, nil
}

func enter(job windows.Handle, pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	if err = windows.AssignProcessToJobObject(job, process); err == nil {
		if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
			err = windows.NTStatus(status)
		}
	}
	return errors.Join(err, windows.CloseHandle(process))
}

func (r *running) awaitExit() { r.waitErr = r.cmd.Wait() }

// stop can ask first only if there is a console to send Ctrl+Break through.
func (r *running) stop(grace time.Duration) error {
	if windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(r.cmd.Process.Pid)) == nil {
		r.await(grace)
	}
	return r.kill()
}

func (r *running) endLeftovers(time.Duration) (int, error) {
	r.await(linger)
	count := r.active()
	return count, r.kill()
}

func (r *running) kill() error {
	if err := windows.TerminateJobObject(r.job, 1); err != nil {
		return fmt.Errorf("end the command's processes: %w", err)
	}
	if r.await(patience); r.active() > 0 {
		return errors.New("some of the command's processes are still there after being terminated")
	}
	return nil
}

func (r *running) await(limit time.Duration) {
	for deadline := time.Now().Add(limit); r.active() > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *running) active() int {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	_ = windows.QueryInformationJobObject(r.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return int(accounting.active)
}

func (r *running) release() error { return cmp.Or(r.waitErr, windows.CloseHandle(r.job)) }

// EndTagged has nothing to do on Windows, where the system ends a program's
// commands when the program dies.
func EndTagged(context.Context, []string) error { return nil }

func useShell(cmd *exec.Cmd, text string) {
	cmd.Path = cmp.Or(os.Getenv("ComSpec"), `C:\Windows\System32\cmd.exe`)
	// cmd.exe has quoting rules of its own: with /s it takes all between the outer quotes as written.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + text + `"`}
}

func (c Command) findProgram() (string, error) {
	name := c.Argv[0]
	if strings.ContainsAny(name, `\/:`) {
		return name, nil
	}
	for _, dir := range filepath.SplitList(c.searchPath()) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return exec.LookPath(name)
}

// readWaiting is never needed, since pipes here have no deadlines.
func readWaiting(*os.File, []byte) int { return 0 }

// Leash does nothing on Windows, which has no watchdog: commands end with this program, and go on while it is suspended.
func Leash(time.Duration) error { return nil }
