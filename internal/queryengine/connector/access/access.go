// Package access reads Microsoft Access databases, by running the programs of mdbtools.
package access

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

// Driver opens access:// URLs.
var Driver = connector.Driver{
	Schemes: []string{"access"},
	Open:    func(config connector.Config) (connector.Source, error) { return connector.Opened(Open(config)) },
}

// Source is an .mdb or .accdb file. It is a connector.Scanner.
type Source struct {
	connector.WithoutSQL
	config connector.Config
	path   string
}

// ErrNoTools says that mdbtools is not installed.
var ErrNoTools = errors.New("reading Access files needs mdbtools 1.0 or later on the PATH: " +
	"install it with apt install mdbtools, dnf install mdbtools or brew install mdbtools")

// Open checks the configuration. A login is accepted and not needed.
func Open(config connector.Config) (*Source, error) {
	u, err := connector.ParseURL(config.URL)
	if err != nil {
		return nil, err
	}
	path, ok := session.LocalPath(u)
	if !ok || u.RawQuery != "" {
		return nil, errors.New("an Access URL names a file, and has no options: write access:///absolute/path.mdb, or access:relative/path.mdb")
	}
	return &Source{config: config, path: path}, session.CheckFile(config, path)
}

// Ping returns the file's format.
func (s *Source) Ping(ctx context.Context) (string, error) {
	version, err := s.output(ctx, "mdb-ver", nil)
	return "Access (" + strings.TrimSpace(version) + ")", err
}

// Tables lists the user's tables.
func (s *Source) Tables(ctx context.Context, _ string) (tables []connector.Entry, err error) {
	names, err := s.tableNames(ctx)
	for _, name := range names {
		tables = append(tables, connector.Entry{Name: connector.Name{Table: name}})
	}
	return tables, err
}

func (s *Source) tableNames(ctx context.Context) ([]string, error) {
	list, err := s.output(ctx, "mdb-tables", []string{"-1"})
	return strings.FieldsFunc(list, func(c rune) bool { return c == '\n' || c == '\r' }), err
}

// tool is one run of a program of mdbtools.
type tool struct {
	*exec.Cmd
	ctx        context.Context
	path       string
	complaints head
}

// head keeps the start of what is written to it.
type head struct{ kept []byte }

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), 500-len(h.kept))]...)
	return len(p), nil
}

func (s *Source) tool(ctx context.Context, program string, options []string, operands ...string) (*tool, error) {
	if err := session.CheckFile(s.config, s.path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", s.path)
	}
	t := &tool{Cmd: exec.CommandContext(ctx, program, append(append(options, "--", s.path), operands...)...), ctx: ctx, path: s.path}
	if errors.Is(t.Err, exec.ErrNotFound) {
		return nil, ErrNoTools
	}
	// The locale decides how names are decoded and numbers written.
	t.Env, t.Stderr = append(os.Environ(), "LC_ALL=C.UTF-8", "MDBICONV=UTF-8"), &t.complaints
	return t, nil
}

// failure returns err in the program's own words.
func (t *tool) failure(err error) error {
	if err == nil || t.ctx.Err() != nil {
		return t.ctx.Err()
	}
	return fmt.Errorf("cannot read %s, which may be damaged, encrypted or no Access file: %s: %s (%w)", t.path, t.Args[0], bytes.TrimSpace(t.complaints.kept), err)
}

func (s *Source) output(ctx context.Context, program string, options []string, operands ...string) (string, error) {
	t, err := s.tool(ctx, program, options, operands...)
	if err != nil {
		return "", err
	}
	text, err := t.Output()
	return string(text), t.failure(err)
}

// Close has nothing to close.
func (s *Source) Close() error { return nil }
