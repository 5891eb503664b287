package files

import (
	"context"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format"
	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// listingName is that of the table that lists the folder.
const listingName = "_files"

var (
	listing        = place{sheet: listingName}
	listingColumns = []types.Column{
		{Name: "name", Type: types.Sized(types.NVarChar, 255).Collate(types.DefaultCollation)},
		{Name: "size", Type: types.Of(types.BigInt), Nullable: true},
		{Name: "modified_at", Type: types.TimeOf(types.DateTimeOffset, 6)},
		{Name: "is_folder", Type: types.Of(types.Bit)},
	}
)

func (s *Source) list(columns []types.Column) (connector.Rows, error) {
	entries, err := s.entries(".")
	if err != nil {
		return nil, err
	}
	var rows [][]types.Value
	for _, entry := range entries {
		values := map[string]types.Value{
			"name":        types.NewText(strings.ToValidUTF8(entry.Name(), "\ufffd")),
			"modified_at": types.NewTime(listingColumns[2].Type, entry.ModTime()),
			"is_folder":   types.NewBit(entry.IsDir()),
		}
		if !entry.IsDir() {
			values["size"] = types.NewInt(types.BigInt, entry.Size())
		}
		rows = append(rows, connector.Pick(values, columns))
	}
	return connector.RowsOf(columns, rows...), nil
}

// wholeColumn is SQL Server's name for a whole file's content.
const wholeColumn = "BulkColumn"

func (s *Source) wholeColumns() []types.Column {
	if s.whole == "text" {
		return []types.Column{{Name: wholeColumn, Type: cell.Text}}
	}
	return []types.Column{{Name: wholeColumn, Type: types.Of(types.VarBinary)}}
}

func (s *Source) readWhole(ctx context.Context, at place, columns []types.Column) (connector.Rows, error) {
	file, _, err := s.open(at.file)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	value, err := format.Whole(ctx, file, s.wholeColumns()[0].Type.Kind, s.options)
	if err != nil {
		return nil, err
	}
	return connector.RowsOf(columns, connector.Pick(map[string]types.Value{wholeColumn: value}, columns)), nil
}
