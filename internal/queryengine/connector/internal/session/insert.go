package session

import (
	"context"
	"encoding/hex"
	"io"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// ColumnList writes the names of columns in parentheses.
func ColumnList(dialect connector.Dialect, columns []connector.Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = sqltext.Quote(dialect, c.Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// Limits of one INSERT that all servers accept. SQL Server's are the lowest.
const (
	insertRows  = 1000
	insertArgs  = 2000
	insertBytes = 1 << 20
)

// InsertValues adds rows by INSERT statements of many rows each, for where there is no bulk path.
// The head is the statement up to VALUES.
func InsertValues(ctx context.Context, conn Conn, head string, rows connector.Rows) (count int64, err error) {
	dialect := conn.Syntax().Dialect
	err = connector.EachBatch(rows, func(b *types.Batch) error {
		for row := 0; row < b.Rows; {
			var args []types.Value
			text := []byte(head + " VALUES ")
			for n, size := 0, 0; row < b.Rows && (n == 0 || n < insertRows && len(args)+len(b.Vectors) <= insertArgs && size < insertBytes); n++ {
				text = append(text, '(')
				for i := range b.Vectors {
					value, marker := b.Vectors[i].Value(row), "NULL" // a NULL argument would have a type, and maybe the wrong one
					if !value.IsNull() {
						args, size = append(args, value), size+len(value.Str())
						marker = sqltext.Placeholder(dialect, len(args))
					}
					text = append(append(text, marker...), ',')
				}
				text = append(text[:len(text)-1], "),"...)
				row, count = row+1, count+1
			}
			if _, err := conn.Exec(ctx, connector.Statement{SQL: string(text[:len(text)-1]), Args: args}); err != nil {
				return err
			}
		}
		return nil
	})
	return count, err
}

// TabText reads rows as the tab-separated text of PostgreSQL's COPY and MySQL's LOAD DATA.
// It ends early, between two rows, if they fail: look at Err afterwards.
type TabText struct {
	Rows connector.Rows
	// HexPrefix goes before the hexadecimal digits of a binary value.
	HexPrefix string
	// Count is the number of rows given out.
	Count int64
	Err   error

	batch      *types.Batch
	text, rest []byte
}

// Read implements io.Reader.
func (t *TabText) Read(p []byte) (int, error) {
	if len(t.rest) == 0 {
		if t.batch == nil {
			t.batch = types.NewBatch(t.Rows.Columns())
		}
		if err := t.Rows.Read(t.batch); err != nil {
			if err != io.EOF { //nolint:errorlint // a failed source may wrap io.EOF
				t.Err = err
			}
			return 0, io.EOF
		}
		t.encode()
	}
	n := copy(p, t.rest)
	t.rest = t.rest[n:]
	return n, nil
}

func (t *TabText) encode() {
	text := t.text[:0]
	for row := range t.batch.Rows {
		for i := range t.batch.Vectors {
			switch v := &t.batch.Vectors[i]; {
			case v.Nulls[row]:
				text = append(text, `\N`...)
			case v.Type.Kind.IsText():
				text = appendEscaped(text, v.Bytes(row))
			case v.Type.Kind.IsBinary():
				text = hex.AppendEncode(append(text, t.HexPrefix...), v.Bytes(row))
			default:
				text = v.Value(row).Append(text)
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
	}
	t.text, t.rest = text, text
	t.Count += int64(t.batch.Rows)
}

var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendEscaped(dst, s []byte) []byte {
	start := 0
	for i, c := range s {
		if escapes[c] != 0 {
			dst, start = append(append(dst, s[start:i]...), '\\', escapes[c]), i+1
		}
	}
	return append(dst, s[start:]...)
}
