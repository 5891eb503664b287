//go:build unix

package process

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// IsPrivileged reports whether an account is root's or this program's own.
func IsPrivileged(account string) bool {
	u, err := user.Lookup(account)
	return err == nil && (u.Uid == "0" || u.Uid == strconv.Itoa(os.Geteuid()))
}

// runAs gives a command an account's ids, groups and home.
func runAs(cmd *exec.Cmd, account string) error {
	u, err := user.Lookup(account)
	switch {
	case err != nil:
		return err
	case u.Uid == strconv.Itoa(os.Geteuid()):
		return nil
	case os.Geteuid() != 0:
		// Capabilities in place of root would pass to the command, which could then become anyone.
		return errors.New("only a daemon or worker that runs as root can do that")
	}
	groups, err := u.GroupIds()
	if err != nil {
		return err
	}
	var ids []uint32
	for _, text := range append([]string{u.Uid, u.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return err
		}
		ids = append(ids, uint32(id))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}}
	// What the step sets itself stays, and what came from this program goes.
	inherited := BaseEnv()
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return isPersonal(entry) && slices.Contains(inherited, entry) })
	cmd.Env = append([]string{"HOME=" + u.HomeDir, "USER=" + u.Username, "LOGNAME=" + u.Username}, cmd.Env...)
	home := "/"
	if info, err := os.Stat(u.HomeDir); err == nil && info.IsDir() {
		home = u.HomeDir
	}
	cmd.Dir = cmp.Or(cmd.Dir, home)
	return nil
}

func isPersonal(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"HOME", "USER", "LOGNAME", "SHELL", "TMPDIR"}, name)
}

// handOver gives the output's pipes to the command's account, without which it could not open /dev/stdout.
func (s *streams) handOver(to *syscall.Credential) (err error) {
	for _, p := range s.pipes {
		if to != nil && runtime.GOOS == "linux" {
			err = cmp.Or(err, p.write.Chown(int(to.Uid), int(to.Gid)))
		}
	}
	return err
}
