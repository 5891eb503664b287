package pump

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A Sample is the beginning of a source.
type Sample struct {
	// Parts are a workbook's sheets, or the tables of a source that names no one table. That has no columns.
	Parts   []string
	Columns []connector.Column
	// Key is a table's primary key.
	Key  []string
	Rows [][]types.Value
	// Total is the number of rows in a file, or -1.
	Total int64
	// BadRow is the fault of the first row that was passed over, if one was.
	BadRow error
}

// Preview reads the columns and up to limit rows of a copy's source, before any transform.
// With an error, it still returns what it had found.
func Preview(ctx context.Context, host Host, spec copyspec.Copy, limit int) (Sample, error) {
	host.Log = cmp.Or(host.Log, io.Discard)
	c := &copier{Host: host, spec: &spec, from: copyspec.ParseEnd(spec.From), opened: map[string]connector.Source{}}
	sample := Sample{Total: -1}
	if err := c.settlePaths(); err != nil {
		return sample, err
	}
	defer c.close()
	sample.Parts = sheetsOf(c.from.Path)
	sources, err := c.sources(ctx)
	if err != nil {
		return sample, err
	}
	if spec.Query == "" && c.from.IsMany() {
		for _, s := range sources {
			sample.Parts = append(sample.Parts, s.name)
		}
		return sample, nil
	}
	j := &job{copier: c, source: sources[0]}
	defer j.source.close()
	err = sample.take(ctx, j, limit)
	return sample, err
}

// sheetsOf returns nothing for what is not a workbook.
func sheetsOf(path string) (sheets []string) {
	if _, kind := format.Split(path); kind != format.Excel {
		return nil
	}
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		sheets, _ = format.Sheets(file) // reading its rows gives the reason
	}
	return sheets
}

func (sample *Sample) take(ctx context.Context, j *job, limit int) (err error) {
	s := j.source
	if sample.Columns = s.columns; s.table != nil && len(s.table.Keys) > 0 && s.table.Keys[0].Primary {
		sample.Key = s.table.Keys[0].Columns
	}
	if limit == 0 {
		return nil
	}
	var rows connector.Rows
	if s.file != nil {
		rows, err = sample.openFile(ctx, s)
	} else {
		rows, err = j.open(ctx, connector.Plain(s.columns))
	}
	if err != nil {
		return err
	}
	defer rows.Close()
	for len(sample.Rows) < limit {
		batch := types.NewBatch(rows.Columns())
		if err := rows.Read(batch); isEnd(err) {
			break
		} else if err != nil {
			return err
		}
		for i := range min(batch.Rows, limit-len(sample.Rows)) {
			sample.Rows = append(sample.Rows, batch.Row(i))
		}
	}
	return nil
}

func (sample *Sample) openFile(ctx context.Context, s *source) (connector.Rows, error) {
	columns, total, err := s.file.Describe(ctx)
	if err != nil {
		return nil, err
	}
	sample.Total = total
	for i, c := range columns {
		sample.Columns[i].Column = c
	}
	return s.file.Read(ctx, format.Request{Columns: columns, Reject: func(bad *format.BadRow) error {
		if sample.BadRow == nil {
			sample.BadRow = errors.New(bad.Error()) // the row itself is reused
		}
		return nil
	}})
}
