// Package output keeps what steps print, in files, with secrets masked and the
// middle of a very long output cut.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// Store is a folder of output. It is safe for concurrent use.
type Store struct {
	dir   string
	limit int64

	mu   sync.Mutex
	live map[Key]*Writer
}

// Key names the output of one attempt at one step.
type Key struct {
	Run uint64
	// Step is any number that tells the run's steps apart. A step that a goto
	// reaches again needs a new Step or Attempt.
	Step    int
	Attempt int
}

// DefaultLimit is how much of one attempt's output is kept.
const DefaultLimit = 16 << 20

// New returns a store that keeps up to limit bytes of each attempt's output,
// or DefaultLimit if that is zero. The folder is made when it is first needed.
func New(dir string, limit int64) *Store {
	const smallestLimit = 1 << 10
	return &Store{dir: dir, limit: max(cmp.Or(limit, DefaultLimit), smallestLimit), live: map[Key]*Writer{}}
}

// Create begins an attempt's output, in which secrets are masked. Their list,
// if there is one, may grow: a step reads a rotated password only once it has begun.
// Nothing touches the disk until something is written, and that replaces any
// earlier output under the key. The writer must be closed.
func (s *Store) Create(key Key, secrets func() []string) *Writer {
	w := &Writer{store: s, key: key, secrets: secrets}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[key] = w
	return w
}

func (s *Store) writer(key Key) *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live[key]
}

func (s *Store) forget(w *Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live[w.key] == w {
		delete(s.live, w.key)
	}
}

// Remove deletes all the output of a finished run, if it has any.
func (s *Store) Remove(run uint64) error {
	dir := s.runDir(run)
	if err := os.RemoveAll(dir); err != nil {
		return fmt.Errorf("remove the output of run %d: %w", run, err)
	}
	_ = os.Remove(filepath.Dir(dir)) // This fails, rightly, while the shard has other runs.
	return nil
}

// Walk visits the files of the runs up to last. They may grow or go meanwhile.
func (s *Store) Walk(last uint64, visit func(path string) error) error {
	return filepath.WalkDir(s.dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if run, err := strconv.ParseUint(filepath.Base(filepath.Dir(path)), 10, 64); err != nil || run > last || !entry.Type().IsRegular() {
			return nil
		}
		return visit(path)
	})
}

const runsPerShard = 1000

func (s *Store) runDir(run uint64) string {
	return filepath.Join(s.dir, strconv.FormatUint(run/runsPerShard, 10), strconv.FormatUint(run, 10))
}
