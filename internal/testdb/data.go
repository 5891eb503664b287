package testdb

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// account is the system user that servers run as when tests run as root.
type account struct{ uid, gid int }

func (s *Server) dataDir() string { return filepath.Join(s.Dir, "data") }

func (s *Server) setupFile() string { return filepath.Join(s.Dir, "setup") }

// prepareData fills the data folder. Initialising takes seconds, so the result is cached.
func (s *Server) prepareData() error {
	if s.product.configure != nil {
		return s.product.configure(s)
	}
	if s.options.StandbyOf != nil {
		return s.copyPrimary()
	}
	if err := os.WriteFile(s.setupFile(), []byte(s.product.setup), 0o600); err != nil {
		return err
	}
	template, err := s.templateDir()
	if err != nil {
		return err
	}
	if _, err := os.Stat(template); err == nil {
		if err := os.CopyFS(s.dataDir(), os.DirFS(template)); err != nil {
			return err
		}
		if err := os.Chmod(s.dataDir(), 0o700); err != nil {
			return err
		}
		return s.handOver()
	}
	if err := s.handOver(); err != nil {
		return err
	}
	if output, err := s.command(s.product.initialise(s)).CombinedOutput(); err != nil {
		return fmt.Errorf("initialise the data folder: %w\n%s", err, output)
	}
	return saveTemplate(s.dataDir(), template)
}

func (s *Server) copyPrimary() error {
	if err := s.handOver(); err != nil {
		return err
	}
	argv := []string{filepath.Join(filepath.Dir(s.product.program), "pg_basebackup"), "--dbname", s.options.StandbyOf.URL(),
		"--pgdata", s.dataDir(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"}
	if output, err := s.command(argv).CombinedOutput(); err != nil {
		return fmt.Errorf("copy the primary: %w\n%s", err, output)
	}
	return nil
}

// templateDir is named after the server's program file, so an upgrade gets a new one.
func (s *Server) templateDir() (string, error) {
	program, err := os.Stat(s.product.program)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = s.Dir
	}
	key := sha256.Sum256(fmt.Append(nil, s.product.program, program.Size(), program.ModTime().Unix(), s.product.setup))
	return filepath.Join(cache, "executive-testdb", fmt.Sprintf("%s-%x", program.Name(), key[:8])), nil
}

func saveTemplate(data, template string) error {
	if err := os.MkdirAll(filepath.Dir(template), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(template), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, os.DirFS(data)); err != nil {
		return err
	}
	_ = os.Rename(draft, template) // fails when another test binary was first, which is as good
	return nil
}

func (s *Server) handOver() error {
	if s.account == nil {
		return nil
	}
	return filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, s.account.uid, s.account.gid)
	})
}
