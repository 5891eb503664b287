package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/executive-sql/executive/internal/store"
)

// A draft is a file from the daemon, which waits beside its place until it is whole.
type draft struct {
	*os.File
	path      string
	published bool
}

func newDraft(path string) (*draft, error) {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	path, mode := filepath.Clean(path), os.FileMode(0o666)
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		mode = old.Mode().Perm()
	} else if err == nil && !old.IsDir() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".draft-"+rand.Text()), os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	return &draft{File: file, path: path}, nil
}

func (d *draft) publish() error {
	if err := cmp.Or(d.Sync(), d.Close()); err != nil {
		return err
	}
	if err := os.Rename(d.Name(), d.path); err != nil {
		return err
	}
	d.published = true
	return store.SyncFolder(filepath.Dir(d.path))
}

// discard removes a draft that has not been published.
func (d *draft) discard() {
	_ = d.Close()
	_ = os.Remove(d.Name())
}
