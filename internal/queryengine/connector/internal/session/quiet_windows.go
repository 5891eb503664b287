package session

import "syscall"

// quiet cannot look at a socket here without waiting, so every idle connection is pinged.
func quiet(syscall.RawConn) bool { return false }
