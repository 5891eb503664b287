package format

import (
	"context"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Whole returns all of a file as one value of a text or binary kind.
func Whole(ctx context.Context, file *os.File, kind types.Kind, o Options) (_ types.Value, err error) {
	var r io.Reader = file
	if kind.IsText() {
		if r, _, err = (&content{file: file, size: cell.MaxRowBytes + 1}).text(ctx, o); err != nil {
			return types.Value{}, err
		}
	}
	info, err := file.Stat()
	if err != nil {
		return types.Value{}, err
	}
	switch data, err := io.ReadAll(io.LimitReader(r, cell.MaxRowBytes+1)); {
	case err != nil:
		return types.Value{}, err
	case len(data) > cell.MaxRowBytes || info.Size() > cell.MaxRowBytes:
		return types.Value{}, fmt.Errorf("%s: %w", info.Name(), cell.ErrLongRow)
	case kind.IsText() && !utf8.Valid(data):
		return types.Value{}, fmt.Errorf("%s: %w", info.Name(), cell.ErrEncoding)
	default:
		return types.NewString(kind, string(data)), nil
	}
}

// Infer gives types to rows of text, as it would if they were a file's. An empty text is NULL.
func Infer(names []string, rows [][]string) (connector.Rows, error) {
	survey := cell.NewSurvey(len(names), cell.Style{}, cell.PointOnly)
	for _, row := range rows {
		for column, text := range row {
			survey.Add(column, cell.Cell{Text: []byte(text), Kind: cell.Bare})
		}
	}
	var columns []types.Column
	values, mark := make([][]types.Value, len(rows)), survey.Mark()
	for column, t := range survey.Types() {
		columns = append(columns, types.Column{Name: names[column], Type: t, Nullable: true})
		parser := cell.Parser{Column: columns[column], Learn: func() (cell.Style, byte) { return survey.Style(column), mark }}
		v := types.Vector{Type: t}
		for i, row := range rows {
			if row[column] == "" {
				v.AppendNull()
			} else if err := parser.Append(&v, cell.Cell{Text: []byte(row[column]), Kind: cell.Bare}); err != nil {
				return nil, &connector.ValueError{Row: int64(i + 1), Column: names[column], Err: err}
			}
			values[i] = append(values[i], v.Value(i))
		}
	}
	return connector.RowsOf(columns, values...), nil
}
