package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/executive-sql/executive/internal/fault"
)

// Open returns what Copy would write. Nothing is read until it is asked for.
func (s *Store) Open(key Key) io.ReadCloser {
	r, w := io.Pipe()
	return &lazyReader{PipeReader: r, begin: func() {
		go func() {
			_, err := s.Copy(w, key)
			w.CloseWithError(err)
		}()
	}}
}

type lazyReader struct {
	*io.PipeReader
	begin func()
	once  sync.Once
}

func (r *lazyReader) Read(p []byte) (int, error) {
	r.once.Do(r.begin)
	return r.PipeReader.Read(p)
}

// HandOver gives keep every attempt's output, and removes each run whose output it
// has all taken, unless that is in use. A conflict means "not yet", and is no error.
func (s *Store) HandOver(ctx context.Context, keep func(Key, io.Reader) error, inUse func(run uint64) bool) error {
	shards, err := numbersIn(s.dir)
	for _, shard := range shards {
		runs, failure := numbersIn(filepath.Join(s.dir, strconv.FormatUint(shard, 10)))
		err = cmp.Or(err, failure)
		for _, run := range runs {
			if failure = s.handOverRun(run, keep); failure == nil && !inUse(run) {
				failure = s.Remove(run)
			}
			if ctx.Err() != nil || errors.Is(failure, fault.Unavailable) {
				return errors.Join(ctx.Err(), failure)
			}
			if err == nil && !errors.Is(failure, fault.Conflict) {
				err = failure
			}
		}
	}
	return err
}

func (s *Store) handOverRun(run uint64, keep func(Key, io.Reader) error) error {
	files, err := os.ReadDir(s.runDir(run))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var keys []Key
	for _, file := range files {
		key := Key{Run: run}
		if _, err := fmt.Sscanf(file.Name(), "%d.%d.", &key.Step, &key.Attempt); err == nil {
			keys = append(keys, key)
		}
	}
	for _, key := range slices.Compact(keys) {
		from := s.Open(key)
		if err := errors.Join(keep(key, from), from.Close()); err != nil {
			return err
		}
	}
	return nil
}

// numbersIn returns the numbers that name a folder's entries.
func numbersIn(dir string) (numbers []uint64, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if n, err := strconv.ParseUint(entry.Name(), 10, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}
