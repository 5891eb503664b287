package datadir_test

import (
	"errors"
	"os"
	"testing"

	"github.com/executive-sql/executive/internal/datadir"
)

func TestNoPathLeadsIntoTheDataFolder(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	dir := datadir.Dir(root + "/data")
	err := errors.Join(
		os.MkdirAll("data/output", 0o700), os.MkdirAll("data-files", 0o700), datadir.WriteFile(dir.Key(), []byte("key")),
		os.Symlink(dir.Key(), "link"), os.Symlink(dir.Output(), "folder-link"), os.Symlink(root+"/data/new.db", "dangling"),
	)
	if err != nil {
		t.Fatal(err)
	}
	for path, allowed := range map[string]bool{
		dir.Key(): false, "data": false, "data/secret.key": false, "data/not/yet/there": false, "data-files/../data/x": false,
		"link": false, "folder-link/new": false, "folder-link/../secret.key": false, "dangling": false,
		"data-files/x": true, "data/../x": true, root: true,
	} {
		if err := dir.Allow(path); (err == nil) != allowed {
			t.Errorf("%s: %v", path, err)
		}
	}
}
