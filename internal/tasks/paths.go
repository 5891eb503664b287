package tasks

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/grants"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/store"
)

// checkPaths keeps the right to start a task from being the right to any file of the host.
func (t *Task) checkPaths(tx *store.Tx, by auth.Principal, params map[string]string) error {
	for name, path := range params {
		if t.isPath(name) && !t.expects(name, path) {
			if err := grants.Of(tx, by).Path(path); err != nil {
				return fmt.Errorf("parameter %q: %w", name, err)
			}
		}
	}
	return nil
}

// isPath reports whether a parameter is known to name a file.
func (t *Task) isPath(param string) bool {
	names := func(end string) bool {
		name, ok := copyspec.ParseEnd(end).Param()
		return ok && name == param
	}
	return len(t.OnFile) > 0 && store.Fold(param) == fileParam || slices.ContainsFunc(t.Steps, func(s Step) bool {
		return s.Copy != nil && (names(s.Copy.From) || names(s.Copy.To) || names(s.Copy.Rejects))
	})
}

// expects reports whether a path lies beside the parameter's default, or is one that the task waits for.
func (t *Task) expects(param, path string) bool {
	if filepath.Clean(path) != filepath.FromSlash(path) || !filepath.IsAbs(path) {
		return path == t.Params[param]
	}
	return filepath.Dir(path) == filepath.Dir(t.Params[param]) || slices.ContainsFunc(t.OnFile, func(f FileTrigger) bool {
		matches, _ := filepath.Match(f.Path, path)
		return matches
	})
}
