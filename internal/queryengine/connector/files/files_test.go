package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/connectortest"
	"github.com/executive-sql/executive/internal/queryengine/oledb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder returns a source on the folder "in", beside which lies outside.csv. Whatever is called private is forbidden.
func folder(t *testing.T) (*Source, string) {
	top := t.TempDir()
	for _, name := range []string{"outside.csv", "in/a.csv", "in/b.csv", "in/b.tsv", "in/.hidden.csv", "in/notes.pdf", "in/2027/c.csv", "in/private.csv", "in/private/d.csv"} {
		path := filepath.Join(top, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("path\n"+name+"\n"), 0o600)))
	}
	s, err := Open(connector.Config{URL: oledb.FileURL("files", filepath.Join(top, "in")), AllowFile: func(path string) error {
		if strings.Contains(strings.TrimPrefix(path, "/private"), "private") {
			return errors.New("forbidden")
		}
		return nil
	}})
	must(t, err)
	return s, filepath.Join(top, "in")
}

func TestFilesAreFoundWithOrWithoutTheirExtensions(t *testing.T) {
	s, _ := folder(t)
	for name, want := range map[string]string{
		"a": "in/a.csv", "A.CSV": "in/a.csv", "b.tsv": "in/b.tsv", "b#csv": "in/b.csv", "2027/c": "in/2027/c.csv",
		"b": "could be b.csv or b.tsv", "aa": `not found; did you mean "a"`, "notes.pdf": "set the option format",
	} {
		if got := connectortest.Scan(t.Context(), s, name, "path"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	tables, err := s.Tables(t.Context(), "")
	if got := fmt.Sprint(tables, err); got != "[{a false} {b.csv false} {b.tsv false}] <nil>" {
		t.Error(got)
	}
}

func TestNothingOutsideTheFolderOrForbiddenIsRead(t *testing.T) {
	s, in := folder(t)
	for link, target := range map[string]string{"out.csv": "../outside.csv", "up": "..", "alias.csv": "private.csv", "same.csv": "a.csv"} {
		if err := os.Symlink(target, filepath.Join(in, link)); err != nil {
			t.Skip("this system makes no links:", err)
		}
	}
	for _, name := range []string{"../outside.csv", "2027/../../outside.csv", filepath.Join(in, "../outside.csv"), "out.csv", "up/outside.csv", "private", "private/d.csv", "alias.csv"} {
		if got := connectortest.Scan(t.Context(), s, name, "path"); !strings.HasPrefix(got, "error: ") {
			t.Errorf("%s gave %s", name, got)
		}
	}
	const want = ".hidden.csv|0; 2027|1; a.csv|0; b.csv|0; b.tsv|0; notes.pdf|0; same.csv|0"
	if got := connectortest.Scan(t.Context(), s, "_files", "name", "is_folder"); got != want {
		t.Error(got)
	}
	if _, err := Open(connector.Config{URL: oledb.FileURL("files", filepath.Join(in, "alias.csv")), AllowFile: s.config.AllowFile}); err == nil {
		t.Error("a link to a forbidden file was opened")
	}
}

func TestAFileThatChangesIsDescribedAgain(t *testing.T) {
	s, in := folder(t)
	table, err := s.Table(t.Context(), connector.Name{Table: "a"})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(in, "a.csv"), []byte("path\n1.5\n"), 0o600))
	if _, err := s.Scan(t.Context(), table, nil); !errors.Is(err, connector.ErrChanged) {
		t.Errorf("got %v", err)
	}
	if got := connectortest.Scan(t.Context(), s, "a", "path"); got != "1.5" {
		t.Error(got)
	}
}
