package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// segment is a file that holds an unbroken part of an attempt's output. It is
// named SHARD/RUN/STEP.ATTEMPT.START.log, where START is its place in the whole
// output. The names alone therefore show what was cut or lost, after a crash too.
type segment struct{ start, size int64 }

func (g segment) end() int64 { return g.start + g.size }

func (k Key) prefix() string { return fmt.Sprintf("%d.%d.", k.Step, k.Attempt) }

func (s *Store) path(key Key, g segment) string {
	return filepath.Join(s.runDir(key.Run), key.prefix()+strconv.FormatInt(g.start, 10)+".log")
}

// segments lists an attempt's files in order.
func (s *Store) segments(key Key) ([]segment, error) {
	entries, err := os.ReadDir(s.runDir(key.Run))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found []segment
	prefix := key.prefix()
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		start, err := strconv.ParseInt(strings.TrimSuffix(rest, ".log"), 10, 64)
		if !ours || err != nil {
			continue
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		found = append(found, segment{start, info.Size()})
	}
	slices.SortFunc(found, func(a, b segment) int { return cmp.Compare(a.start, b.start) })
	return found, nil
}

// prepare makes the run's folder, and removes older output under the same key,
// which there can be when a restored backup gives out run ids again.
func (s *Store) prepare(key Key) error {
	dir := s.runDir(key.Run)
	err := os.Mkdir(dir, 0o700)
	// Remove can take an empty shard away between the making of it and its use.
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 10; tries++ {
		err = os.MkdirAll(dir, 0o700)
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	stale, err := s.segments(key)
	for _, g := range stale {
		err = errors.Join(err, os.Remove(s.path(key, g)))
	}
	return err
}
