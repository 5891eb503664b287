package connectortest

import (
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Transcript is a sink that writes what it gets as text, such as "[a,b] 1,NULL (1) !hello".
type Transcript struct {
	Messages []connector.Message
	parts    []string
}

// Message implements connector.Sink.
func (t *Transcript) Message(m connector.Message) {
	t.Messages, t.parts = append(t.Messages, m), append(t.parts, "!"+m.Text)
}

// Columns implements connector.Sink.
func (t *Transcript) Columns(names []string) {
	t.parts = append(t.parts, "["+strings.Join(names, ",")+"]")
}

// Row implements connector.Sink.
func (t *Transcript) Row(values [][]byte) {
	texts := make([]string, len(values))
	for i, value := range values {
		if texts[i] = string(value); value == nil {
			texts[i] = "NULL"
		}
	}
	t.parts = append(t.parts, strings.Join(texts, ","))
}

// Count implements connector.Sink.
func (t *Transcript) Count(rows int64) { t.parts = append(t.parts, fmt.Sprintf("(%d)", rows)) }

// String returns all that was received.
func (t *Transcript) String() string { return strings.Join(t.parts, " ") }
