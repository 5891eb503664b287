// Package parquet reads and writes Parquet files whose columns are flat.
package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// File is an open Parquet file.
type File struct {
	// Columns have the types that hold their values, or those that Executive wrote them from.
	Columns []types.Column

	file   *parquet.File
	fields []field
}

// typesKey names the metadata that keeps the columns' T-SQL types, as a JSON list of declarations.
const typesKey = "executive.types"

// Open reads a file's schema.
func Open(r io.ReaderAt, size int64) (f *File, err error) {
	defer catch(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	f = &File{file: file}
	var declared []string
	if text, found := file.Lookup(typesKey); found && json.Unmarshal([]byte(text), &declared) != nil {
		declared = nil
	}
	columns := file.Root().Columns()
	for i, c := range columns {
		field := fieldOf(c)
		column := types.Column{Name: c.Name(), Type: field.plain, Nullable: !c.Required()}
		// Another program may have changed the columns and kept the metadata.
		if len(declared) == len(columns) && field.print != nil {
			if t, err := types.Parse(declared[i]); err == nil && parquet.EqualTypes(nodeOf(t).Type(), c.Type()) {
				column.Type = t.Collate(types.DefaultCollation)
			}
		}
		field.shown = column.Type
		f.Columns, f.fields = append(f.Columns, column), append(f.fields, field)
	}
	return f, nil
}

// Rows returns the number of rows.
func (f *File) Rows() int64 { return f.file.NumRows() }

// Readable returns the indexes of the wanted columns, and of all others that can be read.
func (f *File) Readable(wanted []int) (all []int) {
	for i, field := range f.fields {
		if field.print != nil || slices.Contains(wanted, i) {
			all = append(all, i)
		}
	}
	return all
}

func damaged(cause any) error {
	return fmt.Errorf("this is not a Parquet file, or it is damaged: %v", cause)
}

// catch turns the library's panics, which a damaged file can cause, into an error.
func catch(err *error) {
	if p := recover(); p != nil {
		*err = damaged(p)
	}
}

// Scanner reads some columns of each row, and leaves the others NULL.
type Scanner struct {
	file    *File
	readers []*reader
	groups  []parquet.RowGroup
	// left counts the rows still to come in the present group.
	left, row int64
	texts     []byte
}

type reader struct {
	place        int
	chunk        parquet.ColumnChunkValueReader
	buffer, rest []parquet.Value
}

// Scan starts reading the columns with these indexes.
func (f *File) Scan(wanted []int) (*Scanner, error) {
	s := &Scanner{file: f, groups: f.file.RowGroups()}
	for _, i := range wanted {
		if f.fields[i].print == nil {
			return nil, fmt.Errorf("column %q is nested, or of a type that T-SQL lacks: select the others", f.Columns[i].Name)
		}
		s.readers = append(s.readers, &reader{place: i, buffer: make([]parquet.Value, 256)})
	}
	return s, nil
}

// Scan reads the next record.
func (s *Scanner) Scan(r *cell.Record) (err error) {
	defer catch(&err)
	for ; s.left <= 0; s.groups = s.groups[1:] {
		if err := s.Close(); err != nil {
			return err
		}
		if len(s.groups) == 0 {
			return io.EOF
		}
		s.left = s.groups[0].NumRows()
		for _, c := range s.readers {
			c.chunk, c.rest = parquet.NewColumnChunkValueReader(s.groups[0].ColumnChunks()[s.file.fields[c.place].index]), nil
		}
	}
	s.left, s.row, s.texts = s.left-1, s.row+1, s.texts[:0]
	r.Line, r.Cells, r.Fault = s.row, append(r.Cells[:0], make([]cell.Cell, len(s.file.fields))...), nil
	for _, c := range s.readers {
		if len(c.rest) == 0 {
			n, err := c.chunk.ReadValues(c.buffer)
			if c.rest = c.buffer[:n]; n == 0 {
				return damaged(err)
			}
		}
		if value, field, start := c.rest[0], &s.file.fields[c.place], len(s.texts); !value.IsNull() {
			s.texts = field.print(s.texts, value, field.shown)
			r.Cells[c.place] = cell.Cell{Text: s.texts[start:], Kind: field.kind}
		}
		c.rest = c.rest[1:]
	}
	return nil
}

// Close frees the pages that are being read.
func (s *Scanner) Close() (err error) {
	for _, c := range s.readers {
		if c.chunk != nil {
			err, c.chunk = errors.Join(err, c.chunk.Close()), nil
		}
	}
	return err
}
