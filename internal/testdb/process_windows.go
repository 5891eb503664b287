package testdb

import (
	"os"
	"os/exec"
)

// No server is started on Windows, where tests use one named by the environment.

var signals map[string]os.Signal

func unprivileged() (*account, error) { return nil, nil }

func detach(*exec.Cmd, *account) {}
