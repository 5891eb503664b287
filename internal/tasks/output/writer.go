package output

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

// Writer takes the output of one attempt. It is safe for concurrent use.
//
// The first half of the limit goes to a file that is kept. The rest goes to a
// few smaller files, of which the oldest is deleted as a new one is begun.
type Writer struct {
	store   *Store
	key     Key
	secrets func() []string

	mu       sync.Mutex
	masker   masker
	known    int    // how many secrets the masker has been given
	total    int64  // bytes taken in, after masking
	recent   []byte // the last of them, for when the disk has failed
	segments []segment
	file     *os.File // the last segment, while it can be added to
	err      error
	retryAt  time.Time
	closed   bool
	changed  chan struct{} // made for followers, and closed to wake them
}

const (
	tailSegments = 4
	retryDelay   = time.Second
)

// Write fails only after Close. What the disk refuses is dropped, so that a
// full disk does not stop a backup to another one; Close reports it.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, fs.ErrClosed
	}
	if w.secrets != nil {
		if all := w.secrets(); len(all) != w.known {
			w.masker.hide(all)
			w.known = len(all)
		}
	}
	for chunk := range slices.Chunk(p, 64<<10) {
		w.take(w.masker.mask(chunk, false))
	}
	w.wake()
	return len(p), nil
}

func (w *Writer) take(p []byte) {
	if w.err == nil || !time.Now().Before(w.retryAt) {
		w.save(w.total, p)
	}
	w.total += int64(len(p))
	if w.recent = append(w.recent, last(p, tailBytes)...); len(w.recent) > 2*tailBytes {
		w.recent = append(w.recent[:0], last(w.recent, tailBytes)...)
	}
}

func last(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }

// save writes bytes that belong at the given place in the output.
func (w *Writer) save(at int64, p []byte) {
	for len(p) > 0 {
		if w.file == nil || w.room() == 0 {
			if err := w.beginSegment(at); err != nil {
				w.fail(err)
				return
			}
		}
		n, err := w.file.Write(p[:min(int64(len(p)), w.room())])
		w.segments[len(w.segments)-1].size += int64(n)
		if err != nil {
			w.fail(err)
			return
		}
		at, p = at+int64(n), p[n:]
	}
}

func (w *Writer) room() int64 {
	current := w.segments[len(w.segments)-1]
	if len(w.segments) == 1 {
		return w.store.limit - tailSegments*w.tailSegmentSize() - current.size
	}
	return w.tailSegmentSize() - current.size
}

func (w *Writer) tailSegmentSize() int64 { return w.store.limit / 2 / tailSegments }

func (w *Writer) beginSegment(at int64) error {
	if err := w.closeFile(); err != nil {
		return err
	}
	switch n := len(w.segments); {
	case n == 0:
		if err := w.store.prepare(w.key); err != nil {
			return err
		}
	case w.segments[n-1].size == 0:
		w.drop(n - 1) // The disk took nothing of it.
	case n > tailSegments:
		w.drop(1)
	}
	next := segment{start: at}
	file, err := os.OpenFile(w.store.path(w.key, next), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	w.file, w.segments = file, append(w.segments, next)
	return nil
}

func (w *Writer) drop(index int) {
	// Windows refuses while a reader has it open. It then stays until its run is removed.
	_ = os.Remove(w.store.path(w.key, w.segments[index]))
	w.segments = slices.Delete(w.segments, index, index+1)
}

func (w *Writer) closeFile() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

func (w *Writer) fail(err error) {
	w.err, w.retryAt = cmp.Or(w.err, err), time.Now().Add(retryDelay)
	_ = w.closeFile()
}

func (w *Writer) wake() {
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// Close ends the output. An error means that the disk did not take all of it;
// the step itself has not failed.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.take(w.masker.mask(nil, true))
		w.saveEnding()
		w.err = cmp.Or(w.err, w.closeFile())
		w.closed, w.masker = true, masker{}
		w.store.forget(w)
		w.wake()
	}
	if w.err != nil {
		return fmt.Errorf("not all of the output could be saved: %w", w.err)
	}
	return nil
}

// saveEnding tries once more to save the last lines, if the disk refused them.
func (w *Writer) saveEnding() {
	missing := w.total
	if n := len(w.segments); n > 0 && w.segments[n-1].size > 0 {
		missing -= w.segments[n-1].end()
	} else if n > 0 {
		missing -= w.segments[n-1].start
	}
	ending := last(w.recent, int(min(missing, tailBytes)))
	w.save(w.total-int64(len(ending)), ending)
}

// Size returns how many bytes the writer has taken.
func (w *Writer) Size() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.total
}

// Tail returns the last lines as Store.Tail does, but from memory, so that a
// failure message has them even when the disk is full. Call it after Close to
// include an ending that looked like the start of a secret.
func (w *Writer) Tail(lines int) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return lastLines(w.recent, lines)
}
