// Package files shows a folder's files, or a workbook's sheets, as tables.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/format"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Driver opens files:// URLs.
var Driver = connector.Driver{
	Schemes: []string{"files", "file"},
	Open:    func(config connector.Config) (connector.Source, error) { return connector.Opened(Open(config)) },
}

// Source is a folder or one file. It is a connector.Scanner.
type Source struct {
	connector.WithoutSQL
	config  connector.Config
	path    string
	options format.Options
	// whole is text or binary if each file is to be one value.
	whole string

	mutex sync.Mutex
	known map[place]description
}

// description is what a whole reading of a file found, which holds for as long as the file is unchanged.
type description struct {
	info    fs.FileInfo
	columns []types.Column
	rows    int64
}

const maxDescriptions = 1000

// Open checks the configuration. The folder need not exist yet.
func Open(config connector.Config) (*Source, error) {
	u, err := connector.ParseURL(config.URL)
	if err != nil {
		return nil, err
	}
	path, ok := session.LocalPath(u)
	if !ok {
		return nil, errors.New("a files URL names a folder or a file: write files:///absolute/path, or files:relative/path")
	}
	query := u.Query()
	s := &Source{config: config, path: path, whole: query.Get("whole"), known: map[place]description{}}
	if query.Del("whole"); s.whole != "" && s.whole != "text" && s.whole != "binary" {
		return nil, errors.New("the option whole must be text or binary")
	}
	if s.options, err = format.ParseOptions(query); err != nil {
		return nil, err
	}
	return s, session.CheckFile(config, path)
}

// Ping checks that the folder or file is there.
func (s *Source) Ping(context.Context) (string, error) {
	folder, err := s.isFolder()
	if folder {
		return "folder", err
	}
	return "file", err
}

// Table infers a file's columns from all of its rows.
func (s *Source) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	table := &connector.Table{Name: name, RowEstimate: -1}
	at, err := s.find(name)
	if err != nil {
		return nil, err
	}
	var columns []types.Column
	switch {
	case at == listing:
		columns = listingColumns
	case s.whole != "":
		columns = s.wholeColumns()
	default:
		file, d, err := s.describe(ctx, at)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		columns, table.RowEstimate = d.columns, d.rows
	}
	for _, c := range columns {
		table.Columns = append(table.Columns, connector.Column{Column: c})
	}
	return table, nil
}

// Scan reads a table.
func (s *Source) Scan(ctx context.Context, table *connector.Table, columns []types.Column) (connector.Rows, error) {
	at, err := s.find(table.Name)
	switch {
	case err != nil:
		return nil, err
	case at == listing:
		return s.list(columns)
	case s.whole != "":
		return s.readWhole(ctx, at, columns)
	}
	file, d, err := s.describe(ctx, at)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(d.columns, connector.Plain(table.Columns)) {
		return nil, errors.Join(fmt.Errorf("%s: %w", at.file, connector.ErrChanged), file.Close())
	}
	return file.ReadAndClose(ctx, format.Request{Columns: append([]types.Column{}, columns...)})
}

func (s *Source) describe(ctx context.Context, at place) (*format.File, description, error) {
	opened, info, err := s.open(at.file)
	if err != nil {
		return nil, description{}, err
	}
	options := s.options
	options.Sheet = at.sheet
	file, err := format.Adopt(ctx, at.file, opened, options)
	if err != nil {
		return nil, description{}, err
	}
	s.mutex.Lock()
	d, known := s.known[at]
	s.mutex.Unlock()
	// A file can be rewritten within one tick of its clock, so the names are compared too.
	if known && format.Unchanged(d.info, info) && slices.EqualFunc(d.columns, file.Names(), func(c types.Column, name string) bool { return c.Name == name }) {
		return file, d, nil
	}
	d.info = info
	if d.columns, d.rows, err = file.Describe(ctx); err != nil {
		return nil, d, errors.Join(err, file.Close())
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.known) >= maxDescriptions {
		clear(s.known)
	}
	s.known[at] = d
	return file, d, nil
}

func (s *Source) isFolder() (bool, error) {
	if err := session.CheckFile(s.config, s.path); err != nil {
		return false, err
	}
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("file or folder %s %w", s.path, connector.ErrNotFound)
	}
	return err == nil && info.IsDir(), err
}

// Close has nothing to close.
func (s *Source) Close() error { return nil }
