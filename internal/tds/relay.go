package tds

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/executive-sql/executive/internal/tds/wire"
)

// A Relay connects a client to the server that will run its session. That one is sent everything from the login on, without TLS.
type Relay func(ctx context.Context, client net.Addr) (net.Conn, error)

func (c *connection) relayLogin(ctx context.Context, login wire.Message) (err error) {
	if c.relayed, err = c.server.Relay(ctx, c.socket.RemoteAddr()); err != nil {
		return c.refuse(refusal(err.Error()))
	}
	if err := wire.WriteMessage(c.relayed, login); err != nil {
		_ = c.relayed.Close()
		return err
	}
	return nil
}

// relay copies both ways until either side hangs up, which is how a relayed session ends.
func (c *connection) relay() {
	_ = c.socket.SetDeadline(time.Time{}) // the other server times the login
	ended := make(chan struct{})
	pump := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_, _ = c.relayed.Close(), c.socket.Close()
	}
	go func() {
		defer close(ended)
		pump(c.relayed, c.stream)
	}()
	pump(c.stream, wire.Packets{Reader: c.relayed})
	<-ended
}
