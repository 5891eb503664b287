package web

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/executive-sql/executive/internal/tasks"
)

const (
	// shownBytes is how much of the end of one attempt's output a page is sent at once.
	shownBytes = 256 << 10
	// shownParts is how many of a run's attempts a page is sent at once, unless it is searching.
	shownParts = 200
	outputGap  = 100 * time.Millisecond
)

// A chunk is more of one attempt's output.
type chunk struct {
	Part  string `json:"part"`
	Title string `json:"title"`
	Text  string `json:"text"`
	// Cut says that output before Text was left out.
	Cut bool `json:"cut"`
}

// streamOutput sends a run's output as it is written, branches side by side.
func (d *Dashboard) streamOutput(w http.ResponseWriter, r request) error {
	run, err := d.runOf(r)
	if err != nil {
		return err
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()

	stream, find := d.openStream(w, r), bytes.ToLower([]byte(r.query("find")))
	seen, open := map[tasks.Part]bool{}, []*tail{}
	for alive := stream.send("begin", nil); alive && err == nil; run, err = d.runOf(r) {
		parts := run.Parts()
		for i, part := range parts {
			if seen[part] {
				continue
			}
			seen[part] = true
			t, run := &tail{chunk: chunk{Part: fmt.Sprint(part), Title: part.Title(&run)}, find: find}, run
			open = append(open, t)
			switch {
			case len(find) == 0 && i < len(parts)-shownParts:
				t.Cut, t.ended = true, true
			case part.Of(&run).Status.Ended() || part.Attempt < part.Of(&run).Attempts:
				t.end(d.Tasks.LogPart(ctx, r.who, &run, part, t, false))
			default:
				readers.Go(func() { t.end(d.Tasks.LogPart(ctx, r.who, &run, part, t, true)) })
			}
		}
		if open, alive = sendTails(stream, open); run.Status.Ended() && len(open) == 0 {
			stream.send("end", nil)
			break
		}
		alive = alive && stream.rest(outputGap)
	}
	return nil
}

// sendTails sends what is new, and returns the tails that may have more.
func sendTails(s stream, tails []*tail) (open []*tail, alive bool) {
	for _, t := range tails {
		c, ended := t.take()
		if (c.Text != "" || c.Cut) && !s.send("output", c) {
			return tails, false
		}
		if !ended {
			open = append(open, t)
		}
	}
	return open, true
}

// A tail holds the end of the output that has not been sent yet.
type tail struct {
	// find, in lower case, keeps only the lines that contain it.
	find []byte

	mu sync.Mutex
	chunk
	line, unsent []byte
	ended        bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.find) == 0 {
		t.keep(p)
		return len(p), nil
	}
	for piece := range bytes.Lines(p) {
		if t.line = append(t.line, piece...); piece[len(piece)-1] == '\n' || len(t.line) > shownBytes {
			t.sift()
		}
	}
	return len(p), nil
}

func (t *tail) sift() {
	if bytes.Contains(bytes.ToLower(t.line), t.find) {
		t.keep(t.line)
	}
	t.line = t.line[:0]
}

func (t *tail) keep(p []byte) {
	if t.unsent = append(t.unsent, p...); len(t.unsent) > shownBytes {
		t.unsent, t.Cut = t.unsent[len(t.unsent)-shownBytes:], true
	}
}

func (t *tail) end(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sift(); err != nil {
		t.keep(fmt.Appendf(nil, "\n[%v]\n", err))
	}
	t.ended = true
}

// take leaves behind a character of which only a part has arrived.
func (t *tail) take() (c chunk, ended bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	whole := len(t.unsent)
	for i := max(0, whole-utf8.UTFMax+1); i < whole && !t.ended; i++ {
		if !utf8.FullRune(t.unsent[i:]) {
			whole = i
		}
	}
	c = t.chunk
	c.Text, t.unsent, t.Cut = string(t.unsent[:whole]), t.unsent[whole:], false
	return c, t.ended
}

func (d *Dashboard) downloadOutput(w http.ResponseWriter, r request) error {
	run, err := d.runOf(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="run-%d.log"`, run.ID))
	if err := d.Tasks.Log(r.Context(), r.who, run.ID, w, false); err != nil {
		slog.Warn("a download of output was cut short", "run", run.ID, "error", err)
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
	return nil
}
