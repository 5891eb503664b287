package worker

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/executive-sql/executive/internal/worker/wire"
)

// An output sends what a step writes to the daemon, in order and once. While the daemon
// is away the step runs on until a report is full, and then waits.
type output struct {
	worker *Worker
	claim  wire.Claim
	// reporting ends when no report can arrive any more, and working when the step is to end.
	reporting, working context.Context

	mu       sync.Mutex
	pieces   []wire.Piece
	size     int
	sequence int
	// sent is nil while no report is on its way, and is closed when that one has arrived.
	sent chan struct{}
}

// maxReport keeps a report, with its outcome, within the megabyte that NATS allows by default.
const (
	maxReport     = 192 << 10
	pieceOverhead = 32
)

func (w *Worker) newOutput(reporting, working context.Context, claim wire.Claim) *output {
	return &output{worker: w, claim: claim, reporting: reporting, working: working}
}

func (o *output) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, maxReport/4) {
		o.add(wire.Piece{Data: bytes.Clone(chunk)})
	}
	return len(p), nil
}

// Note implements what step.Note looks for.
func (o *output) Note(line string) { o.add(wire.Piece{Data: []byte(line), Note: true}) }

func (o *output) add(piece wire.Piece) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.size >= maxReport {
		sent := o.sent
		o.mu.Unlock()
		select {
		case <-sent:
		case <-o.working.Done():
			// A step that must end cannot wait for a daemon that may be gone.
			o.mu.Lock()
			return
		}
		o.mu.Lock()
	}
	o.pieces, o.size = append(o.pieces, piece), o.size+len(piece.Data)+pieceOverhead
	if o.sent == nil {
		o.send()
	}
}

// send reports what has gathered, and then whatever gathers meanwhile. The caller holds mu.
func (o *output) send() {
	report, sent := o.take(), make(chan struct{})
	o.sent = sent
	go func() {
		defer close(sent)
		_, _ = o.worker.ask(o.reporting, wire.Request{Report: report}) // finish fails too
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.sent = nil; len(o.pieces) > 0 {
			o.send()
		}
	}()
}

func (o *output) take() *wire.Report {
	o.sequence++
	report := &wire.Report{Claim: o.claim, Sequence: o.sequence, Output: o.pieces}
	o.pieces, o.size = nil, 0
	return report
}

// finish sends the outcome, after all of the output.
func (o *output) finish(outcome *wire.Outcome) error {
	o.mu.Lock()
	for o.sent != nil {
		sent := o.sent
		o.mu.Unlock()
		<-sent
		o.mu.Lock()
	}
	report := o.take()
	o.mu.Unlock()
	report.Outcome = outcome
	_, err := o.worker.ask(o.reporting, wire.Request{Report: report})
	return err
}
