// Package format reads and writes files as tables: delimited and fixed-width text, JSON Lines,
// Excel workbooks and Parquet, plain or in gzip.
package format

import (
	"context"
	"errors"
	"io"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// File is an open file whose layout is known. It can be read any number of times, at once too.
type File struct{}

// Open reads no more of a file than it takes to find its columns.
func Open(ctx context.Context, path string, o Options) (*File, error) { return nil, errors.ErrUnsupported }

// Spool is Open for a stream, which it first copies to a temporary file. The name gives the format.
func Spool(ctx context.Context, name string, r io.Reader, o Options) (*File, error) {
	return nil, errors.ErrUnsupported
}

// Names returns the columns' names, which are unique.
func (f *File) Names() []string { return nil }

// Describe returns the columns with their types, and the number of rows. Where the format
// has no types it reads the whole file, once, to infer them.
func (f *File) Describe(ctx context.Context) ([]types.Column, int64, error) {
	return nil, 0, errors.ErrUnsupported
}

// Request says what to read from a file.
type Request struct {
	// Columns are the ones wanted, in any order, matched by name. A value that its type cannot hold exactly,
	// in length too, or a NULL where that is not allowed, makes its row bad. Nil means what Describe gives.
	Columns []types.Column
	// Reject is given each bad row, and the read goes on unless it returns an error. If it is nil, a bad row ends the read.
	Reject func(*BadRow) error
}

// BadRow is a row that could not be read, as an error.
type BadRow struct {
	File string
	// Line is where the row starts in text, or its number in a sheet or a Parquet file.
	Line int64
	// Column is empty if the fault is the whole row's.
	Column string
	// Fields are the row's texts, as many as it has.
	Fields []string
	Err    error
}

func (b *BadRow) Error() string { return b.Err.Error() }

// Read starts reading the rows.
func (f *File) Read(ctx context.Context, request Request) (*Rows, error) { return nil, errors.ErrUnsupported }

// Close closes the file.
func (f *File) Close() error { return nil }

// Rows is one read of a file.
type Rows struct{ connector.Rows }

// Line returns the line of row i of the batch last read.
func (r *Rows) Line(i int) int64 { return 0 }

// Progress returns the part of the file that has been read, from 0 to 1. Any goroutine may call it.
func (r *Rows) Progress() float64 { return 0 }

// Mode says what Write does with a file that exists.
type Mode uint8

// The modes.
const (
	Create  Mode = iota // refuse it, with an error that wraps fs.ErrExist
	Replace             // replace it
	Append              // keep its rows, and match the new ones to its columns by name
)

// Write writes all of rows, which it does not close, and returns their number.
// The file appears whole or stays as it was.
func Write(ctx context.Context, path string, rows connector.Rows, o Options, mode Mode) (int64, error) {
	return 0, errors.ErrUnsupported
}

// Encode writes all of rows to a stream, in the format that name and the options give.
func Encode(ctx context.Context, w io.Writer, name string, rows connector.Rows, o Options) (int64, error) {
	return 0, errors.ErrUnsupported
}
