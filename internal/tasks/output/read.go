package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// Copy writes what there is so far of an attempt's output, with each cut
// marked, and returns the number of bytes. No output is not an error.
func (s *Store) Copy(to io.Writer, key Key) (int64, error) {
	r := reader{store: s, key: key, to: to}
	_, err := r.catchUp(s.writer(key))
	return r.written, err
}

// Follow is Copy that goes on as the output grows, until its writer is closed
// or ctx ends. An attempt that has not been created yet counts as finished. A
// slow follower never holds up the step; it sees a cut if it falls far behind.
func (s *Store) Follow(ctx context.Context, to io.Writer, key Key) (int64, error) {
	r, w := reader{store: s, key: key, to: to}, s.writer(key)
	for {
		changed, err := r.catchUp(w)
		if err != nil || changed == nil {
			return r.written, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return r.written, context.Cause(ctx)
		}
	}
}

// tailBytes bounds the last lines, however long they are.
const tailBytes = 4 << 10

// Tail returns up to the given number of last lines, from the last 4 KB of an
// attempt's files, as valid UTF-8 with no final line break.
func (s *Store) Tail(key Key, lines int) (string, error) {
	segments, err := s.segments(key)
	if err != nil {
		return "", fmt.Errorf("read the output of run %d: %w", key.Run, err)
	}
	var ending bytes.Buffer
	r := reader{store: s, key: key, to: &ending}
	for i, wanted := len(segments)-1, int64(tailBytes); i >= 0 && wanted > 0; i-- {
		r.position = max(segments[i].start, segments[i].end()-wanted)
		wanted -= segments[i].size
	}
	_, err = r.catchUp(nil)
	return lastLines(ending.Bytes(), lines), err
}

func lastLines(text []byte, count int) string {
	text = bytes.TrimRight(last(text, tailBytes), "\r\n")
	start := len(text)
	for ; count > 0 && start >= 0; count-- {
		start = bytes.LastIndexByte(text[:start], '\n')
	}
	return strings.ToValidUTF8(string(text[min(start+1, len(text)):]), "\uFFFD")
}

// reader copies an attempt's output from a position on.
type reader struct {
	store    *Store
	key      Key
	to       io.Writer
	position int64
	written  int64
}

// catchUp copies what is new. If a writer is still at work, it returns a
// channel that is closed when there is more.
func (r *reader) catchUp(w *Writer) (<-chan struct{}, error) {
	parts, changed, err := r.open(w)
	for _, p := range parts {
		if err == nil {
			err = r.copy(p)
		}
		_ = p.file.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("read the output of run %d: %w", r.key.Run, err)
	}
	return changed, nil
}

type openSegment struct {
	segment
	file *os.File
}

// open takes hold of all the unread files before the writer can delete one.
func (r *reader) open(w *Writer) (parts []openSegment, changed chan struct{}, err error) {
	var segments []segment
	if w == nil {
		segments, err = r.store.segments(r.key)
	} else {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.changed == nil && !w.closed {
			w.changed = make(chan struct{})
		}
		segments, changed = w.segments, w.changed
	}
	for _, g := range segments {
		if g.end() <= r.position {
			continue
		}
		file, err := os.Open(r.store.path(r.key, g))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return parts, nil, err
		}
		parts = append(parts, openSegment{g, file})
	}
	return parts, changed, err
}

func (r *reader) copy(p openSegment) error {
	if gap := p.start - r.position; gap > 0 {
		n, err := fmt.Fprintf(r.to, "\n[... %d bytes of output were cut here ...]\n", gap)
		if r.position, r.written = p.start, r.written+int64(n); err != nil {
			return err
		}
	}
	unread := p.end() - r.position
	n, err := io.CopyBuffer(r.to, io.NewSectionReader(p.file, r.position-p.start, unread), make([]byte, min(unread+1, 32<<10)))
	r.position, r.written = r.position+n, r.written+n
	return err
}
