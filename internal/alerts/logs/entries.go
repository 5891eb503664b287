package logs

import (
	"bytes"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
)

const (
	// stillWriting is how long after a write an entry may yet get more lines.
	stillWriting = 250 * time.Millisecond
	// unfinishedLine is how long a line waits for its end.
	unfinishedLine = 5 * time.Second
)

// entries reads the whole entries at the start of data, and returns how many
// bytes they take. atEnd says that the file has no more, and idle since when.
func (parse parser) entries(data []byte, atEnd bool, idle time.Duration) (events []eventlog.Event, used int) {
	if end := bytes.LastIndexByte(data, '\n') + 1; (!atEnd && end > 0) || (atEnd && idle < unfinishedLine) {
		data = data[:end]
	}
	last := 0 // where the latest entry begins
	for line := range bytes.Lines(data) {
		text := strings.TrimRight(strings.TrimPrefix(string(line), "\uFEFF"), "\r\n")
		switch e, continues := parse(text); {
		case strings.TrimSpace(text) == "":
		case continues && len(events) > 0:
			if message := &events[len(events)-1].Message; len(*message) < eventlog.MaxMessage {
				*message += "\n" + e.Message
			}
		default:
			events, last = append(events, e), used
		}
		used += len(line)
	}
	// The last entry waits while its other lines may be on their way, unless it alone fills a chunk.
	if len(events) > 0 && (atEnd && idle < stillWriting || !atEnd && last > 0) {
		return events[:len(events)-1], last
	}
	return events, used
}
