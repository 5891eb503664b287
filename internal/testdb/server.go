package testdb

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Password is the password of the administrator on every server that this package starts.
const Password = "throw-away-Pw1"

// Server is a throw-away database server on loopback.
type Server struct {
	// Port is the TCP port on 127.0.0.1. It stays the same over restarts.
	Port int
	// Dir holds the data, the log and the Unix socket.
	Dir string

	product *product
	options Options
	account *account
	janitor *exec.Cmd
	leash   io.WriteCloser
	process *os.Process
	exited  chan struct{}
}

// Options tune a server. The zero value suits tests: small, and never waiting for the disk.
type Options struct {
	// Durable keeps the product's own defaults for syncing and memory, as benchmarks need.
	Durable bool
	// TLS has the server offer encryption, with the self-signed Server.Certificate.
	TLS bool
	// Settings are further server settings, each as name=value.
	Settings []string
	// StandbyOf makes a PostgreSQL server a streaming copy of another.
	StandbyOf *Server
	// Catalogs gives Trino a catalog, by name, for each PostgreSQL or MariaDB URL.
	Catalogs map[string]string
}

// janitorScript outlives a test process that is killed. It reads the server's process id
// until its input closes, then ends that process and removes the folder.
const janitorScript = `while read -r line; do pid=$line; done
if [ -n "$pid" ] && kill -s "$2" "$pid"; then
  n=0; while [ $n -lt 30 ] && kill -0 "$pid"; do sleep 0.1; n=$((n+1)); done
fi
rm -rf "$1"`

// Start starts a server, which ends with Close or with this process.
// The error wraps ErrNotInstalled if the product is missing.
func Start(kind Kind, options Options) (*Server, error) {
	product, err := findProduct(kind)
	if err != nil {
		return nil, err
	}
	s := &Server{product: product, options: options}
	if product.configure == nil {
		if s.account, err = unprivileged(); err != nil {
			return nil, err
		}
	}
	if s.Dir, err = os.MkdirTemp("", "testdb-"); err != nil {
		return nil, err
	}
	if err := s.firstStart(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) firstStart() (err error) {
	s.janitor = exec.Command("sh", "-c", janitorScript, "janitor", s.Dir, s.product.abortSignal)
	detach(s.janitor, nil)
	if s.leash, err = s.janitor.StdinPipe(); err != nil {
		return err
	}
	if err := s.janitor.Start(); err != nil {
		return err
	}
	if s.options.TLS {
		if err := s.writeCertificate(); err != nil {
			return err
		}
	}
	if err := s.prepareData(); err != nil {
		return err
	}
	// Another process can take the port between our finding it and the server binding it.
	for range 3 {
		if s.Port, err = freePort(); err != nil {
			return err
		}
		if err = s.Resume(); err == nil {
			break
		}
	}
	return err
}

// URL is the administrator's URL for the server's default database.
func (s *Server) URL() string { return fmt.Sprintf(s.product.url, Password, s.Port) }

// Database returns the URL of a new, empty database.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	address, err := s.CreateDatabase(newName())
	if err != nil {
		t.Fatal(err)
	}
	return address
}

// CreateDatabase makes a database of that name and returns its URL.
func (s *Server) CreateDatabase(name string) (string, error) { return createDatabase(s.URL(), name) }

// Restart stops the server, cutting its connections, and returns once it answers again.
func (s *Server) Restart() error {
	s.Stop()
	return s.Resume()
}

// Stop shuts the server down and keeps its data.
func (s *Server) Stop() { s.end(s.product.stopSignal) }

// Resume starts a stopped server and returns once it answers.
func (s *Server) Resume() error {
	logPath := filepath.Join(s.Dir, "log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(s.product.serve(s))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	_, _ = fmt.Fprintln(s.leash, cmd.Process.Pid)
	go func() {
		_ = cmd.Wait()
		_, _ = fmt.Fprintln(s.leash) // the id is free for reuse, so the janitor must forget it
		close(exited)
	}()
	if err := s.awaitReady(); err != nil {
		s.end(s.product.abortSignal)
		text, _ := os.ReadFile(logPath)
		return fmt.Errorf("%w\n%s", err, text)
	}
	return nil
}

// Close ends the server and removes its data.
func (s *Server) Close() {
	s.end(s.product.abortSignal)
	if s.leash != nil {
		_ = s.leash.Close()
		_ = s.janitor.Wait()
	}
	_ = os.RemoveAll(s.Dir)
}

func (s *Server) awaitReady() error {
	deadline := time.After(4 * time.Minute)
	for {
		err := s.probe()
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New("the server exited while starting")
		case <-deadline:
			return fmt.Errorf("the server did not answer: %w", err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (s *Server) probe() error {
	if s.product.probe != nil {
		return s.product.probe(s)
	}
	return execute(s.URL(), "SELECT 1")
}

func (s *Server) end(signal string) {
	if s.process != nil {
		_ = s.process.Signal(signals[signal])
		<-s.exited
		s.process = nil
	}
}

func (s *Server) command(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = s.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "TMPDIR=" + s.Dir, "TZ=UTC", "LC_ALL=C"}
	detach(cmd, s.account)
	return cmd
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
