package session

import (
	"context"
	"crypto/tls"
	"net"
	"syscall"
	"time"
)

// trustedIdle is how long a quiet connection is taken to be alive. After that, its host may have gone without a word.
const trustedIdle = time.Second

// Alive checks an idle connection, without a round trip if it was in use a moment ago.
// Finding out from the next statement would be too late, since that must not be sent twice.
func Alive(ctx context.Context, socket net.Conn, idle time.Duration, ping func() error) bool {
	if secured, ok := socket.(*tls.Conn); ok {
		socket = secured.NetConn()
	}
	if direct, ok := socket.(syscall.Conn); ok && idle < trustedIdle {
		if raw, err := direct.SyscallConn(); err == nil && quiet(raw) {
			return true
		}
	}
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err := ping()
	return stop() && err == nil
}

// EndSessions calls end, which returns how many sessions it found, until it finds none.
func EndSessions(ctx context.Context, runs []string, end func() (found int, err error)) error {
	if len(runs) == 0 {
		return nil
	}
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if found, err := end(); err != nil || found == 0 {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
