//go:build unix

package session

import (
	"errors"
	"syscall"
)

// quiet reports whether a socket is open with nothing to read. A server that stops says so, or closes it.
func quiet(socket syscall.RawConn) bool {
	var err error
	if socket.Control(func(fd uintptr) { _, _, err = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) }) != nil {
		return false
	}
	return errors.Is(err, syscall.EAGAIN)
}
