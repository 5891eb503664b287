package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var errJustMade = errors.New("the first local table was made meanwhile")

// SaveStored copies the Stored database to a new file on SpillDir's disk, unless there is none. The copy
// is as of the instant at which choose calls now. Statements go on meanwhile, but only one copy may be made at a time.
func (x *Executor) SaveStored(ctx context.Context, path string, choose func(now func() error) error) error {
	if !x.hasFile() {
		// Opening the database only to find it empty would cost an idle daemon its small size.
		err := choose(func() error {
			if x.hasFile() {
				return errJustMade
			}
			return nil
		})
		if !errors.Is(err, errJustMade) {
			return err
		}
	}
	c, err := x.Connect()
	if err != nil {
		return err
	}
	defer c.Close()
	// The spill folder is the one place where DuckDB may still make files.
	if err := os.MkdirAll(x.spill, 0o700); err != nil {
		return err
	}
	draft := filepath.Join(x.spill, "saved.duckdb")
	defer os.Remove(draft)
	defer os.Remove(draft + ".wal")
	if err := c.Exec(ctx, nil, "ATTACH '"+strings.ReplaceAll(draft, "'", "''")+"' AS saved (TYPE duckdb)"); err != nil {
		return err
	}
	err = c.Transact(ctx, func() error {
		// A transaction takes its view of a database when it first reads there.
		if err := choose(func() error { return c.Exec(ctx, nil, "SELECT count(*) FROM duckdb_schemas()") }); err != nil {
			return err
		}
		return c.Exec(ctx, nil, "COPY FROM DATABASE "+Stored+" TO saved")
	})
	if err == nil {
		err = c.Exec(ctx, nil, "CHECKPOINT saved")
	}
	if err := errors.Join(err, c.Exec(context.WithoutCancel(ctx), nil, "DETACH saved")); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func (x *Executor) hasFile() bool {
	_, err := os.Stat(x.options.File)
	return !errors.Is(err, fs.ErrNotExist)
}
