//go:build unix

package service

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/executive-sql/executive/internal/datadir"
)

// DefaultAccount is whoever runs this program, or ran sudo to.
func DefaultAccount() string {
	if me, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("SUDO_USER"), me.Username)
	}
	return os.Getenv("SUDO_USER")
}

// provide makes a data folder for the account. One that is there stays whose it is.
func provide(dir datadir.Dir, account string) error {
	owner, err := user.Lookup(account)
	if err != nil {
		return fmt.Errorf("%w; make the account first, or name another with --account", err)
	}
	if err := os.MkdirAll(filepath.Dir(string(dir)), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(string(dir), 0o700); errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(owner.Uid)
	gid, _ := strconv.Atoi(owner.Gid)
	return os.Chown(string(dir), uid, gid)
}

// Host runs the program, and returns its exit status. Service managers here speak in signals, which it already heeds.
func Host(_ chan<- os.Signal, run func() int) int { return run() }
