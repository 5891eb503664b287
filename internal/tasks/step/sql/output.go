package sql

import (
	"fmt"
	"io"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// rowBuffer is how many bytes of rows are written together.
const rowBuffer = 32 << 10

// A printer writes results as tab-separated lines, and messages as they come.
// The output reports its own faults, so writes are not checked here.
type printer struct {
	out  io.Writer
	rows []byte

	value     string
	hasResult bool
	wantsRow  bool
}

func (p *printer) Message(m connector.Message) {
	p.flush()
	fmt.Fprintln(p.out, m.Text)
}

func (p *printer) Columns(names []string) {
	p.rows = append(append(p.rows, strings.Join(names, "\t")...), '\n')
	p.value, p.hasResult, p.wantsRow = "", true, true
}

func (p *printer) Row(values [][]byte) {
	if p.wantsRow && len(values) > 0 {
		p.value, p.wantsRow = string(values[0][:min(len(values[0]), step.MaxValue+1)]), false
	}
	for i, value := range values {
		if i > 0 {
			p.rows = append(p.rows, '\t')
		}
		if value == nil {
			p.rows = append(p.rows, "NULL"...)
		}
		p.rows = append(p.rows, value...)
	}
	if p.rows = append(p.rows, '\n'); len(p.rows) >= rowBuffer {
		p.flush()
	}
}

func (p *printer) Count(rows int64) {
	if p.flush(); rows == 1 {
		step.Note(p.out, "(1 row)")
	} else {
		step.Note(p.out, fmt.Sprintf("(%d rows)", rows))
	}
}

func (p *printer) flush() {
	if len(p.rows) > 0 {
		_, _ = p.out.Write(p.rows)
		p.rows = p.rows[:0]
	}
}

// asText gives the engine's typed results to a sink of text, so that both kinds of SQL read alike.
type asText struct{ sink connector.Sink }

func (t *asText) Columns(columns []types.Column) error {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	t.sink.Columns(names)
	return nil
}

func (t *asText) Rows(batch *types.Batch) error {
	var texts [][]byte
	for i := range batch.Len() {
		texts = texts[:0]
		for _, value := range batch.Row(i) {
			if value.IsNull() {
				texts = append(texts, nil)
			} else {
				texts = append(texts, value.Append([]byte{}))
			}
		}
		t.sink.Row(texts)
	}
	return nil
}

func (t *asText) Count(rows int64) error {
	t.sink.Count(rows)
	return nil
}

func (t *asText) Message(m queryengine.Message) error {
	t.sink.Message(connector.Message{Number: m.Number, Severity: m.Severity, Text: m.String(), Line: m.Line})
	return nil
}
