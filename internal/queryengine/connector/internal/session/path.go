package session

import (
	"net/url"
	"path/filepath"
	"strings"
)

// LocalPath returns the absolute path in a URL such as files:///absolute/path or files:relative/path,
// and whether the URL has that form.
func LocalPath(u *url.URL) (string, bool) {
	path, err := u.Path, error(nil)
	if u.Opaque != "" {
		path, err = url.PathUnescape(u.Opaque)
	}
	if err != nil || u.Host != "" || path == "" || strings.Contains(path, "\x00") {
		return "", false
	}
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	path, err = filepath.Abs(filepath.FromSlash(path))
	return path, err == nil
}
