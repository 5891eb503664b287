package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"
)

// All that nodes say to each other goes through one port, over mutual TLS. A
// caller names a door in its first line, and gets one byte back if that is open.
const (
	raftDoor = "raft"
	peerDoor = "peer"
	joinDoor = "join" // the only one that needs no certificate
	// These are open on the leader.
	leaderDoor = "leader"
	httpDoor   = "http"
	// TDSDoor takes SQL Server's clients, from their login on.
	TDSDoor = "tds"
)

// greetingTime bounds connecting, the handshake and the naming of the door.
const greetingTime = 2 * time.Second

var errDoorShut = errors.New("it is not the leader")

type port struct {
	listener net.Listener
	tls      *tls.Config
	// alive ends every connection when it ends.
	alive context.Context
	end   context.CancelFunc

	doors   sync.Map // of *door, by name
	callers sync.Map // of *caller, by route
}

func openPort(id *identity) (_ *port, err error) {
	p := &port{}
	if p.tls, err = id.Authority.tlsFor(id.ID); err != nil {
		return nil, fmt.Errorf("make this node's certificate: %w", err)
	}
	if p.listener, err = net.Listen("tcp", id.Bind); err != nil {
		return nil, fmt.Errorf("listen for the other nodes: %w", err)
	}
	p.alive, p.end = context.WithCancel(context.Background())
	return p, nil
}

func (p *port) close() {
	p.end()
	_ = p.listener.Close() // it may be closed already
}

func (p *port) serve(ctx context.Context) {
	for ctx.Err() == nil {
		if socket, err := p.listener.Accept(); err == nil {
			go p.admit(socket)
		} else {
			sleep(ctx, 100*time.Millisecond) // a lack of file descriptors passes
		}
	}
}

func (p *port) admit(socket net.Conn) {
	secured := tls.Server(socket, p.tls)
	c := newConn(secured)
	c.endWith(p.alive)
	_ = c.SetDeadline(time.Now().Add(greetingTime))
	name, client, _ := strings.Cut(readLine(c), " ")
	found, isOpen := p.doors.Load(name)
	if !isOpen || (name != joinDoor && len(secured.ConnectionState().VerifiedChains) == 0) {
		_ = c.Close()
		return
	}
	if address, err := netip.ParseAddrPort(client); err == nil {
		c.remote = net.TCPAddrFromAddrPort(address)
	}
	if _, err := c.Write([]byte{'+'}); err == nil && c.SetDeadline(time.Time{}) == nil {
		select {
		case found.(*door).arrivals <- c:
			return
		case <-found.(*door).shut.Done():
		}
	}
	_ = c.Close()
}

// readLine reads no further than the line's end. It returns nothing if there is none.
func readLine(r io.Reader) string {
	var line [128]byte
	for i := range line {
		if _, err := io.ReadFull(r, line[i:i+1]); err != nil {
			break
		} else if line[i] == '\n' {
			return string(line[:i])
		}
	}
	return ""
}

// dial connects to a door of a node that shows the right id.
func (p *port) dial(ctx context.Context, to peer, greeting string) (*conn, error) {
	ctx, cancel := either(ctx, p.alive)
	defer cancel()
	c, err := dial(ctx, p.tls, to, greeting)
	if err == nil {
		c.endWith(p.alive)
	}
	return c, err
}

func dial(ctx context.Context, config *tls.Config, to peer, greeting string) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	config = config.Clone()
	config.ServerName = string(to.ID)
	secured, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return nil, err
	}
	c := newConn(secured.(*tls.Conn))
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	if _, err = io.WriteString(c, greeting+"\n"); err == nil {
		_, err = io.ReadFull(c, make([]byte, 1))
	}
	if !stop() {
		return nil, ctx.Err()
	}
	if errors.Is(err, io.EOF) {
		err = errDoorShut
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// A conn is a connection between nodes.
type conn struct {
	net.Conn
	socket net.Conn
	// remote is the client on whose behalf the other node has called, or else that node.
	remote net.Addr
	closed context.Context
	close  context.CancelFunc
}

func newConn(secured *tls.Conn) *conn {
	c := &conn{Conn: secured, socket: secured.NetConn(), remote: secured.RemoteAddr()}
	c.closed, c.close = context.WithCancel(context.Background())
	return c
}

func (c *conn) RemoteAddr() net.Addr { return c.remote }

// Close says no farewell in TLS, which would wait for a peer that is frozen.
func (c *conn) Close() error {
	c.close()
	return c.socket.Close()
}

func (c *conn) endWith(ctx context.Context) {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	context.AfterFunc(c.closed, func() { stop() })
}

// A door is a listener for the connections that name it.
type door struct {
	port     *port
	name     string
	arrivals chan net.Conn
	shut     context.Context
	close    context.CancelFunc
}

func (p *port) open(name string) *door {
	d := &door{port: p, name: name, arrivals: make(chan net.Conn)}
	d.shut, d.close = context.WithCancel(p.alive)
	p.doors.Store(name, d)
	return d
}

func (d *door) Accept() (net.Conn, error) {
	select {
	case c := <-d.arrivals:
		return c, nil
	case <-d.shut.Done():
		return nil, net.ErrClosed
	}
}

func (d *door) Close() error {
	d.port.doors.CompareAndDelete(d.name, d)
	d.close()
	return nil
}

func (d *door) Addr() net.Addr { return d.port.listener.Addr() }
