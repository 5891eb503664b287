package process

import (
	"errors"
	"os/exec"
)

// IsPrivileged reports false, since no command runs as another account here.
func IsPrivileged(string) bool { return false }

func runAs(*exec.Cmd, string) error { return errors.New("that is not supported on Windows") }
