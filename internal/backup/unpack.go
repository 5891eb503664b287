package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/store"
)

var errNotABackup = errors.New(`it is not a file that "executive backup" wrote`)

// Unpack reads a whole backup into an empty folder. It fails unless every byte is as it was written.
func Unpack(ctx context.Context, r io.Reader, into datadir.Dir) (label Label, err error) {
	zipped, err := gzip.NewReader(r)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return label, errNotABackup
	} else if err != nil {
		return label, damaged(err)
	}
	archive := tar.NewReader(zipped)
	header, err := archive.Next()
	if errors.Is(err, tar.ErrHeader) || (err == nil && header.Name != labelName) {
		return label, errNotABackup
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(archive, 64<<10)).Decode(&label)
	}
	if err == nil && label.Format > format {
		return label, fmt.Errorf("it was written by Executive %s, in a form that this release does not read; restore it with a newer one", label.Version)
	}
	for err == nil {
		if header, err = archive.Next(); err == nil {
			err = errors.Join(unpackFile(header, archive, into), ctx.Err())
		}
	}
	if err == io.EOF { //nolint:errorlint // only the archive's own end is unwrapped
		_, err = io.Copy(io.Discard, zipped) // the checksum is at the very end
	}
	if err != nil {
		return label, damaged(err)
	}
	for _, needed := range []string{into.Store(), into.Key()} {
		if info, err := os.Stat(needed); err != nil || info.Size() == 0 {
			return label, damaged(fmt.Errorf("it has no %s", filepath.Base(needed)))
		}
	}
	return label, nil
}

// damaged blames the backup for any failure but one of this machine.
func damaged(err error) error {
	if _, ours := errors.AsType[*fs.PathError](err); ours || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("it is damaged or cut short (%w); use another copy", err)
}

func unpackFile(header *tar.Header, content io.Reader, into datadir.Dir) error {
	name, err := filepath.Localize(header.Name)
	path := filepath.Join(string(into), name)
	known := slices.Contains([]string{into.Store(), into.Key(), into.LocalTables(), into.AdminToken(), into.TDSCertificate(), into.TDSKey()}, path) ||
		strings.HasPrefix(path, into.Output()+string(filepath.Separator))
	if err != nil || !known || header.Typeflag != tar.TypeReg {
		return fmt.Errorf("it holds %.100q, which is no file of a data folder", header.Name)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Settle puts an unpacked folder's files on disk, and gives them to the owner of the folder that they will move to.
func Settle(unpacked, target datadir.Dir) error {
	var syncs errgroup.Group
	syncs.SetLimit(32) // a disk takes many syncs at once in the time of one
	err := filepath.WalkDir(string(unpacked), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		syncs.Go(func() error {
			if entry.IsDir() {
				return store.SyncFolder(path)
			}
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
		return store.OwnLike(path, string(target))
	})
	return errors.Join(err, syncs.Wait())
}
