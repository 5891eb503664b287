package queryengine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Document is a Sink that builds the JSON reply to a query:
//
//	{"results": [{"columns": [{"name", "type"}], "rows": [[…]]}], "messages": ["…"]}
//
// The zero value is ready to use.
type Document struct {
	// Limit is the most bytes that it holds. Zero means DefaultDocumentLimit.
	Limit int

	results  []byte // left open within the last result's rows
	hasRows  bool
	messages []byte
}

// DefaultDocumentLimit is the size in bytes past which a Document ends its script.
const DefaultDocumentLimit = 64 << 20

// ErrTooLarge says that results were more than could be held in memory.
var ErrTooLarge = errors.New("the results are too large")

// Columns starts a result.
func (d *Document) Columns(columns []types.Column) error {
	if len(d.results) > 0 {
		d.results = append(d.results, "]},"...)
	}
	d.results = append(d.results, `{"columns":[`...)
	for i, c := range columns {
		d.results = appendString(append(separate(d.results, i > 0), `{"name":`...), c.Name)
		d.results = append(appendString(append(d.results, `,"type":`...), c.Type.String()), '}')
	}
	d.results, d.hasRows = append(d.results, `],"rows":[`...), false
	return d.checkSize()
}

// Rows adds rows to the last result.
func (d *Document) Rows(batch *types.Batch) error {
	for row := range batch.Rows {
		d.results, d.hasRows = append(separate(d.results, d.hasRows), '['), true
		for i := range batch.Vectors {
			d.results = batch.Vectors[i].AppendJSON(separate(d.results, i > 0), row)
		}
		d.results = append(d.results, ']')
	}
	return d.checkSize()
}

// Count does nothing: the document has no row counts.
func (d *Document) Count(int64) error { return nil }

// Message adds a message's text.
func (d *Document) Message(m Message) error {
	d.messages = appendString(separate(d.messages, len(d.messages) > 0), m.String())
	return d.checkSize()
}

// JSON returns the document.
func (d *Document) JSON() []byte {
	out := make([]byte, 0, len(d.results)+len(d.messages)+32)
	out = append(append(out, `{"results":[`...), d.results...)
	if len(d.results) > 0 {
		out = append(out, "]}"...)
	}
	return append(append(append(out, `],"messages":[`...), d.messages...), "]}"...)
}

// MarshalJSON returns what JSON does.
func (d *Document) MarshalJSON() ([]byte, error) { return d.JSON(), nil }

func (d *Document) checkSize() error {
	if limit := cmp.Or(d.Limit, DefaultDocumentLimit); len(d.results)+len(d.messages) > limit {
		return fmt.Errorf("%w for one reply, which holds %d MB; ask for fewer rows, or stream them", ErrTooLarge, limit>>20)
	}
	return nil
}

func separate(dst []byte, comma bool) []byte {
	if comma {
		return append(dst, ',')
	}
	return dst
}

func appendString(dst []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always marshals
	return append(dst, quoted...)
}
