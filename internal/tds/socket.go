package tds

import (
	"bufio"
	"net"
	"sync"
)

// A socket is a client's connection, below TLS. It can hold writes back, so that many packets take one system call.
type socket struct {
	net.Conn
	in *bufio.Reader

	mu      sync.Mutex // TLS may write on behalf of the goroutine that reads
	out     *bufio.Writer
	holding bool
}

func newSocket(client net.Conn) *socket {
	return &socket{Conn: client, in: bufio.NewReader(client)}
}

func (s *socket) Read(p []byte) (int, error) { return s.in.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holding {
		return s.out.Write(p)
	}
	return s.Conn.Write(p)
}

// hold gathers what write writes, and sends it afterwards.
func (s *socket) hold(write func() error) error {
	s.mu.Lock()
	if s.holding = true; s.out == nil {
		s.out = bufio.NewWriterSize(s.Conn, 64<<10)
	}
	s.mu.Unlock()
	err := write()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = false
	if failed := s.out.Flush(); failed != nil {
		return failed
	}
	return err
}
