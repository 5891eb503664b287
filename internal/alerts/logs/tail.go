package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
)

// A tail reads what has been added to the files that a path stands for. A file
// is known by its content rather than its name, so one that was renamed or
// copied away is read to its end, even if that happened while the daemon was down.
type tail struct {
	path  string
	parse parser
	allow func(path string) error
	// settled holds the files as they were when nothing was left to read, to spare opening them.
	settled []file
}

// A mark is how far one file has been read, with enough to know the file again.
type mark struct {
	Offset int64 `json:"offset"`
	// Print is a checksum of the file's first bytes and of those before Offset.
	Print uint32 `json:"print"`
	// Name is what the file was last called.
	Name string `json:"name"`
}

const (
	printed = 256
	// chunk is the most that is read for one transaction. A longer line is split.
	chunk = 256 << 10
	// stillWriting is how long after a write an entry may yet get more lines.
	stillWriting = 250 * time.Millisecond
)

type file struct {
	name     string
	size     int64
	modified time.Time
	// named is false for a neighbour, such as error.log.1, which may be what the log was rotated to.
	named bool
}

// list returns the files, oldest first.
func (t *tail) list() (files []file, err error) {
	folder, pattern := filepath.Split(t.path)
	entries, err := os.ReadDir(folder)
	stem := strings.TrimSuffix(pattern, filepath.Ext(pattern))
	for _, entry := range entries {
		named, _ := filepath.Match(pattern, entry.Name())
		if near, _ := filepath.Match(stem+"*", entry.Name()); !named && !near {
			continue
		}
		name := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			files = append(files, file{name, info.Size(), info.ModTime(), named})
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return a.modified.Compare(b.modified) })
	if err == nil && !slices.ContainsFunc(files, func(f file) bool { return f.named }) {
		err = fmt.Errorf("%s: %w", t.path, fs.ErrNotExist)
	}
	return files, err
}

func (t *tail) read(_ context.Context, from position) (events []eventlog.Event, next position, more bool, err error) {
	files, missing := t.list()
	if len(files) == 0 {
		from.Begun = from.Begun || errors.Is(missing, fs.ErrNotExist) // all of a file that appears later is new
		return nil, from, false, missing
	}
	if slices.Equal(files, t.settled) {
		return nil, from, false, missing
	}
	next.Begun, t.settled = true, nil
	settled := true
	for _, f := range files {
		found, m, err := t.readFile(f, from, more)
		switch {
		case err != nil && (f.named || slices.ContainsFunc(from.Files, func(m mark) bool { return m.Name == f.name })):
			return nil, from, false, err
		case err != nil || m == nil:
			continue
		case m.Offset > 0:
			next.Files = append(next.Files, *m)
		}
		events, settled = append(events, found...), settled && m.Offset >= f.size
		more = more || len(events) >= chunk/256 || f.size-m.Offset >= chunk
	}
	if settled && slices.Equal(next.Files, from.Files) {
		t.settled = files
	}
	return events, next, more && !settled, missing
}

// readFile returns the file's next entries, unless told to wait, and its new mark, which is nil for a file that is not part of the log.
func (t *tail) readFile(f file, from position, wait bool) (_ []eventlog.Event, _ *mark, err error) {
	if err := t.allow(f.name); err != nil {
		return nil, nil, err
	}
	r, err := os.Open(f.name)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()

	offset := recognize(r, f, from.Files)
	switch {
	case offset == 0 && !f.named:
		return nil, nil, nil
	case !from.Begun:
		offset = f.size
	}
	var events []eventlog.Event
	if offset < f.size && !wait {
		data := make([]byte, min(f.size-offset, chunk))
		if _, err := r.ReadAt(data, offset); err != nil {
			return nil, nil, fmt.Errorf("%s was cut short while it was read: %w", f.name, err)
		}
		var used int
		events, used = t.entries(data, offset+int64(len(data)) == f.size, time.Since(f.modified).Abs(), f.named)
		offset += int64(used)
	}
	sum, err := fingerprint(r, offset)
	return events, &mark{offset, sum, f.name}, err
}

// recognize returns how far the file has been read under any name, trying its own first.
func recognize(r io.ReaderAt, f file, marks []mark) (offset int64) {
	for _, ownName := range []bool{true, false} {
		for _, m := range marks {
			if (m.Name == f.name) == ownName && m.Offset <= f.size && m.Offset > offset {
				if sum, err := fingerprint(r, m.Offset); err == nil && sum == m.Print {
					offset = m.Offset
				}
			}
		}
		if offset > 0 {
			break
		}
	}
	return offset
}

func fingerprint(r io.ReaderAt, offset int64) (uint32, error) {
	n, sum := min(offset, printed), crc32.NewIEEE()
	_, err := io.CopyN(sum, io.MultiReader(io.NewSectionReader(r, 0, n), io.NewSectionReader(r, offset-n, n)), 2*n)
	return sum.Sum32(), err
}

// entries parses the whole entries at the start of data, and returns how many bytes they take.
// idle is the time since the file was written, and a file that is not live will get no more.
func (t *tail) entries(data []byte, atEnd bool, idle time.Duration, live bool) (events []eventlog.Event, used int) {
	const unfinishedLine = 5 * time.Second
	if end := bytes.LastIndexByte(data, '\n') + 1; !atEnd && end > 0 || atEnd && live && idle < unfinishedLine {
		data = data[:end]
	}
	last := 0 // where the latest entry begins
	for line := range bytes.Lines(data) {
		text := strings.TrimRight(strings.TrimPrefix(string(line), "\uFEFF"), "\r\n")
		switch e, continues := t.parse(text); {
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
