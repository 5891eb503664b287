package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/format"
)

// place is where a table is: a file, by its path within the folder, and perhaps a sheet.
type place struct{ file, sheet string }

// Tables lists a workbook's sheets, or the files of known formats, without their extensions where that leaves no doubt.
func (s *Source) Tables(context.Context, string) (tables []connector.Entry, err error) {
	var names []string
	switch folder, err := s.isFolder(); {
	case err != nil:
		return nil, err
	case folder:
		entries, err := s.entries(".")
		if err != nil {
			return nil, err
		}
		names = s.tableNames(entries)
	case s.isWorkbook():
		file, _, err := s.open(filepath.Base(s.path))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if names, err = format.Sheets(file); err != nil {
			return nil, err
		}
	default:
		names = []string{stem(filepath.Base(s.path))}
	}
	for _, name := range names {
		tables = append(tables, connector.Entry{Name: connector.Name{Table: name}})
	}
	return tables, nil
}

func (s *Source) tableNames(entries []fs.FileInfo) []string {
	names, stems := s.readable(entries), map[string]int{}
	for _, name := range names {
		stems[strings.ToLower(stem(name))]++
	}
	for i, name := range names {
		if stems[strings.ToLower(stem(name))] == 1 {
			names[i] = stem(name)
		}
	}
	return names
}

// readable returns the files that have a format, but for hidden ones and the locks that Excel leaves.
func (s *Source) readable(entries []fs.FileInfo) (names []string) {
	for _, entry := range entries {
		name := entry.Name()
		if _, err := s.options.FormatOf(name); err == nil && entry.Mode().IsRegular() && name[0] != '.' && !strings.HasPrefix(name, "~$") {
			names = append(names, name)
		}
	}
	return names
}

func stem(name string) string {
	name, _ = format.Split(name)
	return name
}

func (s *Source) isWorkbook() bool {
	kind, _ := s.options.FormatOf(s.path)
	return kind == format.Excel
}

// find takes a file as the table, or as the schema of a sheet: folder..[book.xlsx].[Sheet1$].
func (s *Source) find(name connector.Name) (place, error) {
	folder, err := s.isFolder()
	switch own := filepath.Base(s.path); {
	case err != nil:
		return place{}, err
	case folder && name.Schema != "" && !strings.EqualFold(name.Schema, "dbo"):
		file, err := s.findFile(name.Schema)
		if kind, _ := s.options.FormatOf(file); err == nil && kind != format.Excel {
			err = fmt.Errorf("sheet %q %w: %s is no workbook", name.Table, connector.ErrNotFound, file)
		}
		return place{file, name.Table}, err
	case folder && strings.EqualFold(name.Table, listingName):
		return listing, nil
	case folder:
		file, err := s.findFile(name.Table)
		return place{file, s.options.Sheet}, err
	case strings.EqualFold(name.Table, own), !s.isWorkbook() && strings.EqualFold(name.Table, stem(own)):
		return place{own, s.options.Sheet}, nil
	case s.isWorkbook():
		return place{own, name.Table}, nil
	default:
		return place{}, fmt.Errorf("table %q %w: this source is the one file %s", name.Table, connector.ErrNotFound, own)
	}
}

func (s *Source) findFile(name string) (string, error) {
	name = filepath.ToSlash(name)
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is outside the server's folder", name)
	}
	folder, base := path.Split(name)
	entries, err := s.entries(cmp.Or(folder, "."))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("folder %q %w", folder, connector.ErrNotFound)
	} else if err != nil {
		return "", err
	}
	var all []string
	for _, entry := range entries {
		if !entry.IsDir() {
			all = append(all, entry.Name())
		}
	}
	// The Jet provider writes orders.csv as orders#csv.
	for _, written := range []string{base, strings.ReplaceAll(base, "#", ".")} {
		if at, err := connector.Match("file", written, all); err == nil {
			return folder + all[at], nil
		} else if !errors.Is(err, connector.ErrNotFound) {
			return "", err
		}
	}
	switch same := slices.DeleteFunc(s.readable(entries), func(file string) bool { return !strings.EqualFold(stem(file), base) }); len(same) {
	case 0:
		return "", fmt.Errorf("file %q %w%s", name, connector.ErrNotFound, fault.Suggest(base, slices.Values(s.tableNames(entries))))
	case 1:
		return folder + same[0], nil
	default:
		return "", fmt.Errorf("%q could be %s: write its whole name", name, strings.Join(same, " or "))
	}
}

// entries lists a folder within the source's, leaving out what is forbidden and links that lead outside.
func (s *Source) entries(folder string) (entries []fs.FileInfo, err error) {
	root, err := os.OpenRoot(s.path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folder = path.Clean(folder)
	all, err := fs.ReadDir(root.FS(), folder)
	for _, entry := range all {
		name := path.Join(folder, entry.Name())
		if info, err := root.Stat(name); err == nil && session.CheckFile(s.config, filepath.Join(s.path, name)) == nil {
			entries = append(entries, info)
		}
	}
	return entries, err
}

// open opens a file that find has named.
func (s *Source) open(name string) (*os.File, fs.FileInfo, error) {
	whole, stat, open := s.path, os.Stat, os.Open
	if folder, err := s.isFolder(); err != nil {
		return nil, nil, err
	} else if folder {
		root, err := os.OpenRoot(s.path)
		if err != nil {
			return nil, nil, err
		}
		defer root.Close()
		whole, stat, open = s.path+string(filepath.Separator)+name, root.Stat, root.Open
	} else {
		name = s.path
	}
	if err := session.CheckFile(s.config, whole); err != nil {
		return nil, nil, err
	}
	// Opening a pipe would wait for its writer.
	if info, err := stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a plain file", name)
	}
	file, err := open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}
