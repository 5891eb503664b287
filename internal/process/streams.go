package process

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// streams carries a command's output to its writers.
type streams struct {
	pipes   []pipe
	copying sync.WaitGroup

	mu   sync.Mutex // Writers are never called concurrently.
	errs [2]error   // The first failure of each writer, after which it gets nothing.
	to   [2]io.Writer
}

type pipe struct {
	read, write *os.File
	writers     int // how many of streams.to it feeds
}

// connect gives both streams one pipe, which alone keeps them in order, unless
// standard output must be told apart.
func connect(cmd *exec.Cmd, output, stdout io.Writer) (*streams, error) {
	s := &streams{to: [2]io.Writer{output, stdout}}
	for writers := 1; writers == 1 || writers == 2 && stdout != nil; writers++ {
		read, write, err := os.Pipe()
		if err != nil {
			s.started()
			return nil, errors.Join(fmt.Errorf("open a pipe for the command's output: %w", err), s.finish())
		}
		s.pipes = append(s.pipes, pipe{read, write, writers})
	}
	cmd.Stderr, cmd.Stdout = s.pipes[0].write, s.pipes[len(s.pipes)-1].write
	return s, nil
}

// started lets go of the command's ends, and begins to copy.
func (s *streams) started() {
	for _, p := range s.pipes {
		_ = p.write.Close()
		s.copying.Go(func() { s.copy(p) })
	}
}

const bufferSize = 32 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (s *streams) copy(p pipe) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	var err error
	for err == nil {
		var n int
		n, err = p.read.Read(buffer[:])
		s.deliver(p, buffer[:n])
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	// All that the command wrote is in the pipe by now, and no pipe holds more than this.
	for left := 1 << 20; left > 0; {
		n := readWaiting(p.read, buffer[:])
		if n <= 0 {
			return
		}
		s.deliver(p, buffer[:n])
		left -= n
	}
}

func (s *streams) deliver(p pipe, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, w := range s.to[:p.writers] {
		if w != nil && s.errs[i] == nil && len(data) > 0 {
			_, s.errs[i] = w.Write(data)
		}
	}
}

// finish copies what the pipes hold, without waiting for whoever may still
// have them open.
func (s *streams) finish() error {
	for _, p := range s.pipes {
		_ = p.read.SetReadDeadline(time.Unix(1, 0)) // Not on Windows, where no holder is left.
	}
	s.copying.Wait()
	for _, p := range s.pipes {
		_ = p.read.Close()
	}
	if err := cmp.Or(s.errs[0], s.errs[1]); err != nil {
		return fmt.Errorf("keep the command's output: %w", err)
	}
	return nil
}
