package api

import (
	"bytes"
	"strings"

	quickjson "github.com/goccy/go-json"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/fault"
)

// decodeEvents reads one event, or with many an array of them.
func decodeEvents(body []byte, many bool) ([]eventlog.Event, error) {
	given := make([]client.NewEvent, 1)
	var into any = &given[0]
	if many {
		// Commas bound the count. Millions of empty objects are refused before they take gigabytes.
		if bytes.Count(body, []byte(",")) >= eventlog.MaxBatch {
			count, err := countItems(body)
			if err != nil {
				return nil, err
			} else if count > eventlog.MaxBatch {
				return nil, fault.Invalid.Errorf("%d events are more than the limit of %d at a time", count, eventlog.MaxBatch)
			}
		}
		if batch, ok := decodeQuickly(body); ok {
			return batch, nil
		}
		into = &given
	}
	if err := decodeJSON(body, into); err != nil {
		return nil, err
	}
	batch := make([]eventlog.Event, len(given))
	for i, e := range given {
		batch[i] = eventlog.Event{Number: e.Number, Severity: e.Severity, Message: e.Message, Source: e.Source, Server: e.Server, Database: e.Database}
	}
	return batch, nil
}

// decodeQuickly reads an array with a library that is faster but passes over unknown keys.
// Each key has one colon, so none was passed over if every colon in the body is accounted for.
// Anything else is left to the strict decoder, which also words the errors.
func decodeQuickly(body []byte) ([]eventlog.Event, bool) {
	var given []struct {
		Number   *int   `json:"number"`
		Severity *int   `json:"severity"`
		Message  string `json:"message"`
		Source   string `json:"source"`
		Server   string `json:"server"`
		Database string `json:"database"`
	}
	escapedColon := bytes.Contains(body, []byte(`\u003a`)) || bytes.Contains(body, []byte(`\u003A`))
	if escapedColon || quickjson.Unmarshal(body, &given) != nil {
		return nil, false
	}
	batch, colons := make([]eventlog.Event, len(given)), 0
	number := func(n *int) int {
		if n == nil {
			return 0
		}
		colons++
		return *n
	}
	text := func(s string) string {
		if s != "" {
			colons += 1 + strings.Count(s, ":")
		}
		return s
	}
	for i, e := range given {
		batch[i] = eventlog.Event{
			Number: number(e.Number), Severity: number(e.Severity),
			Message: text(e.Message), Source: text(e.Source), Server: text(e.Server), Database: text(e.Database),
		}
	}
	return batch, colons == bytes.Count(body, []byte(":"))
}

// skipped is any JSON value, and takes no memory.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func countItems(array []byte) (int, error) {
	var items []skipped
	err := decodeJSON(array, &items)
	return len(items), err
}
