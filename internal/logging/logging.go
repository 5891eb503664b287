// Package logging sets up the daemon's own log: structured, free of known secrets, and never in the way of work.
package logging

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"
)

var mask atomic.Pointer[func(string) string]

// MaskWith has every text that is logged from now on pass through hide.
func MaskWith(hide func(string) string) { mask.Store(&hide) }

// masked runs before a value is quoted, which would change how a secret is spelt.
func masked(_ []string, a slog.Attr) slog.Attr {
	hide := mask.Load()
	if kind := a.Value.Kind(); hide != nil && a.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
		a.Value = slog.StringValue((*hide)(fmt.Sprint(a.Value.Any())))
	}
	return a
}

// Start makes out the destination of package slog. It returns a writer for messages
// to people, which in JSON become records too, and a function that writes what still waits.
func Start(out io.Writer, asJSON bool, level slog.Level) (people io.Writer, flush func()) {
	q := &queue{lines: make(chan []byte, queueLength)}
	handler := func(w io.Writer, level slog.Level) slog.Handler {
		options := &slog.HandlerOptions{Level: level, ReplaceAttr: masked}
		if asJSON {
			return slog.NewJSONHandler(w, options)
		}
		return slog.NewTextHandler(w, options)
	}
	direct := slog.New(handler(out, slog.LevelInfo))
	flushed := make(chan struct{}, 1)
	go func() {
		for line := range q.lines {
			if lost := q.lost.Swap(0); lost > 0 {
				direct.Warn("the log was not read fast enough, and lines were dropped", "count", lost)
			}
			if line == nil {
				flushed <- struct{}{}
				return
			}
			_, _ = out.Write(line) // there is nowhere else to tell of it
		}
	}()
	slog.SetDefault(slog.New(handler(q, level)))
	if people = out; asJSON {
		people = records{direct}
	}
	return people, func() {
		patience := time.After(time.Second)
		select {
		case q.lines <- nil:
			select {
			case <-flushed:
			case <-patience:
			}
		case <-patience:
		}
	}
}

const queueLength = 2048

// A queue drops lines sooner than wait: runs are logged from the store's writer, which a full pipe must not stop.
type queue struct {
	lines chan []byte
	lost  atomic.Int64
}

func (q *queue) Write(line []byte) (int, error) {
	select {
	case q.lines <- bytes.Clone(line):
	default:
		q.lost.Add(1)
	}
	return len(line), nil
}

type records struct{ *slog.Logger }

func (r records) Write(message []byte) (int, error) {
	r.Info(strings.Join(strings.Fields(string(message)), " "))
	return len(message), nil
}
