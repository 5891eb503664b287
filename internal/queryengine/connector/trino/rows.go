package trino

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// A cursor reads a statement's rows as the wanted types.
type cursor struct {
	*statement
	want []types.Column
}

func (c *cursor) Columns() []types.Column { return c.want }

func (c *cursor) Fill(b *types.Batch) error {
	for !b.Full() {
		row, err := c.row()
		if err != nil {
			return err
		}
		if row == nil {
			return io.EOF
		}
		for i, raw := range row {
			if err := appendValue(&b.Vectors[i], &c.columns[i], raw); err != nil {
				return session.Unreadable(b, c.want[i].Name, err,
					func(i int, v *types.Vector) error { return appendValue(v, &c.columns[i], row[i]) },
					func(i int) []byte { return display(&c.columns[i], row[i]) })
			}
		}
		b.EndRow()
	}
	return nil
}

// Drain stops the statement, except in a transaction, which that would end.
func (c *cursor) Drain() error {
	if open, _ := c.conn.InTransaction(c.ctx); open {
		return c.finish()
	}
	c.cancel()
	return nil
}

// emit passes a query's result to a script's sink.
func emit(st *statement, sink connector.Sink) error {
	names, texts := make([]string, len(st.columns)), make([][]byte, len(st.columns))
	for i, column := range st.columns {
		names[i] = column.Name
	}
	sink.Columns(names)
	for count := int64(0); ; count++ {
		row, err := st.row()
		if row == nil {
			st.count = &count
			return err
		}
		for i, raw := range row {
			texts[i] = display(&st.columns[i], raw)
		}
		sink.Row(texts)
	}
}

// plain returns a string's text, any other value's JSON, and nil for null.
func plain(raw json.RawMessage) []byte {
	switch {
	case len(raw) == 0 || raw[0] == 'n':
		return nil
	case raw[0] != '"':
		return raw
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	var text string
	_ = json.Unmarshal(raw, &text) // the page was valid
	return []byte(text)
}

func display(column *connector.Column, raw json.RawMessage) []byte {
	switch text := plain(raw); {
	case text == nil:
		return nil
	case column.Type.Kind == types.Bit:
		return types.NewBit(text[0] == 't').Append(nil)
	case column.Type.Kind.IsBinary():
		data, _ := base64.StdEncoding.AppendDecode(nil, text)
		return fmt.Appendf(nil, "0x%X", data)
	default:
		return text
	}
}

func appendValue(v *types.Vector, column *connector.Column, raw json.RawMessage) error {
	text := plain(raw)
	switch k := column.Type.Kind; {
	case text == nil:
		v.AppendNull()
		return nil
	case k == types.Bit:
		return session.AppendInt(v, types.NewBit(text[0] == 't').Int())
	case k.IsFloat():
		bits := map[types.Kind]int{types.Real: 32, types.Float: 64}[k]
		f, err := strconv.ParseFloat(string(text), bits)
		if err != nil {
			return fmt.Errorf("cannot read %q as %s: %w", text, v.Type, types.ErrSyntax)
		}
		return session.AppendFloat(v, f, bits)
	case k.IsNumeric():
		return session.AppendExact(v, text)
	case k.IsBinary():
		data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
		if err != nil {
			return fmt.Errorf("cannot read a binary value: %w", types.ErrSyntax)
		}
		return v.AppendText(data)
	case k == types.DateTimeOffset:
		stamp, err := withOffset(string(text))
		if err != nil {
			return err
		}
		return v.AppendText([]byte(stamp))
	}
	return v.AppendText(text)
}

// zones holds time zones by name, since loading one reads a file.
var zones sync.Map

// withOffset writes a time that ends in a zone's name with its offset instead.
func withOffset(text string) (string, error) {
	at := strings.LastIndexByte(text, ' ')
	stamp, name := text[:max(at, 0)], text[at+1:]
	if strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") {
		return text, nil
	}
	zone, known := zones.Load(name)
	if !known {
		loaded, err := time.LoadLocation(name)
		if err != nil {
			return "", fmt.Errorf("cannot read %q: its time zone is unknown here: %w", text, types.ErrSyntax)
		}
		zone, _ = zones.LoadOrStore(name, loaded)
	}
	wall, err := time.Parse(time.DateTime, stamp)
	if err != nil {
		return "", fmt.Errorf("cannot read %q: %w", text, types.ErrRange)
	}
	// The offsets in force a day before and a day after are the only ones that the time can have.
	offsetAt := func(t time.Time) int {
		_, offset := t.In(zone.(*time.Location)).Zone()
		return offset
	}
	fitting := slices.DeleteFunc(slices.Compact([]int{offsetAt(wall.AddDate(0, 0, -1)), offsetAt(wall.AddDate(0, 0, 1))}), func(offset int) bool {
		return offsetAt(wall.Add(-time.Duration(offset)*time.Second)) != offset
	})
	if len(fitting) != 1 || fitting[0]%60 != 0 {
		return "", fmt.Errorf("%q has no one offset in whole minutes; read it AT TIME ZONE 'UTC': %w", text, types.ErrInexact)
	}
	return stamp + wall.In(time.FixedZone("", fitting[0])).Format(" -07:00"), nil
}
