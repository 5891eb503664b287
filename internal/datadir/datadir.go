// Package datadir knows the layout of the data folder, and keeps it from being read as a source of files.
package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// Dir is the absolute path of a data folder.
type Dir string

// Find returns the folder that flag names, else EXECUTIVE_DATA, else one in the user's data directory.
func Find(flag string) (Dir, error) {
	path := cmp.Or(flag, os.Getenv("EXECUTIVE_DATA"))
	if path == "" {
		base, err := userData()
		if err != nil {
			return "", fmt.Errorf("find the data folder: %w; name one with --data", err)
		}
		path = filepath.Join(base, "executive")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

func userData() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return base, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Store is the path of the store.
func (d Dir) Store() string { return d.join("executive.db") }

// Key is the path of the key that seals secrets.
func (d Dir) Key() string { return d.join("secret.key") }

// AdminToken is the path of the first administrator's token.
func (d Dir) AdminToken() string { return d.join("admin.token") }

// URL is the path of the file that holds the running daemon's address.
func (d Dir) URL() string { return d.join("daemon.url") }

// TDSCertificate is the path of the TDS endpoint's self-signed certificate.
func (d Dir) TDSCertificate() string { return d.join("tds-cert.pem") }

// TDSKey is the path of that certificate's private key.
func (d Dir) TDSKey() string { return d.join("tds-key.pem") }

// Output is the folder of steps' output.
func (d Dir) Output() string { return d.join("output") }

// Engine is the folder of the query engine's local tables and spill files.
func (d Dir) Engine() string { return d.join("engine") }

// Spill is the folder for rows that do not fit the engine's memory.
func (d Dir) Spill() string { return filepath.Join(d.Engine(), "spill") }

// LocalTables is the path of the file that holds the engine's local tables.
func (d Dir) LocalTables() string { return filepath.Join(d.Engine(), "local.duckdb") }

// Restoring is the folder that a backup is unpacked in. While it is there, the restore has not finished.
func (d Dir) Restoring() string { return d.join(".restoring") }

// Make makes the folder, for its owner alone, unless it is there.
func (d Dir) Make() error {
	if _, err := os.Stat(string(d)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return store.KeepPrivate(string(d))
}

// Cluster is the folder of a node's identity and its copy of the cluster's log.
func (d Dir) Cluster() string { return d.join("cluster") }

// Node is the path of that identity.
func (d Dir) Node() string { return filepath.Join(d.Cluster(), "node.json") }

// IsNode reports whether the folder is that of a cluster's node, whose store only the cluster may change.
func (d Dir) IsNode() bool {
	_, err := os.Stat(d.Node())
	return err == nil
}

func (d Dir) join(name string) string { return filepath.Join(string(d), name) }

// Allow refuses a path that leads into the data folder, by any link or spelling.
func (d Dir) Allow(path string) error {
	if _, err := filepath.Abs(path); err != nil {
		return err
	}
	if Contains(string(d), path) {
		return fault.Forbidden.Errorf("%s is inside the data folder, which is never a source of files; keep it elsewhere", path)
	}
	return nil
}

// Contains reports whether a path leads to a folder or into it, once links are followed.
func Contains(folder, path string) bool {
	target, err := os.Stat(folder)
	if err != nil {
		return false // what does not exist holds nothing
	}
	for real, err := filepath.Abs(resolve(path, maxLinks)); err == nil; real = filepath.Dir(real) {
		if info, err := os.Stat(real); err == nil && os.SameFile(info, target) {
			return true
		}
		if real == filepath.Dir(real) {
			break
		}
	}
	return false
}

const maxLinks = 40

// resolve follows the links in a path whose end need not exist. It takes the
// path as written: cleaning "link/.." first would change where it leads.
func resolve(path string, links int) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if target, err := os.Readlink(path); err == nil && links > 0 {
		if !filepath.IsAbs(target) {
			target = parent + target
		}
		return resolve(target, links-1)
	}
	if parent == "" || name == "" {
		return path
	}
	return filepath.Join(resolve(parent, links), name)
}

// WriteFile replaces a file with one that only its owner can read. A crash
// leaves the old content or the new, whole.
func WriteFile(path string, data []byte) error {
	return store.ReplaceFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
