package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/process"
	"github.com/executive-sql/executive/internal/tasks/output"
)

// A node that has lost the lead may be left with runs that are still going, and with their output.

// EndWorkOn succeeds once the node at an address has given up its runs, and no process
// there carries one of the tags. A new node on that machine can answer for the one that it replaced.
func (t *Term) EndWorkOn(ctx context.Context, address string, tags []string) error {
	return t.node.port.caller(peer{anyNode, address}, peerDoor).call(ctx, "end-work", tags, nil)
}

func (n *Node) endWork(ctx context.Context, tags []string) (struct{}, error) {
	if n.working.Load() {
		return struct{}{}, fault.Conflict.Errorf("node %s has not ended its runs yet", n.Address)
	}
	return struct{}{}, process.EndTagged(ctx, tags)
}

const (
	// transferTime bounds the sending of one attempt's output.
	transferTime = 2 * time.Minute
	outputQuery  = "run=%d&step=%d&attempt=%d"
)

// handOverOutput sends the leader whatever output this node has, while it follows.
func (n *Node) handOverOutput(ctx context.Context) {
	folder, complained := output.New(n.replica.dir.Output(), 0), false
	for sleep(ctx, time.Second) {
		r := n.currentReign()
		if r.leader.ID == "" || r.leader.ID == n.ID || n.working.Load() {
			continue
		}
		following, cancel := either(ctx, r)
		err := folder.HandOver(following, func(key output.Key, from io.Reader) error {
			ctx, cancel := context.WithTimeout(following, transferTime)
			defer cancel()
			return n.port.caller(r.leader, leaderDoor).send(ctx, fmt.Sprintf("output?"+outputQuery, key.Run, key.Step, key.Attempt), from, nil)
		}, func(uint64) bool { return false })
		failed := err != nil && following.Err() == nil && !errors.Is(err, fault.Unavailable)
		if cancel(); failed && !complained {
			slog.Warn("some output is still only on this node", "error", err)
		}
		complained = failed
	}
}

// TakeOutput names the function that stores the output which other nodes hand over.
func (t *Term) TakeOutput(keep func(context.Context, output.Key, io.Reader) error) {
	t.keepOutput.Store(&keep)
}

func (t *Term) serveOutput(w http.ResponseWriter, r *http.Request) {
	var key output.Key
	_, err := fmt.Sscanf(r.URL.RawQuery, outputQuery, &key.Run, &key.Step, &key.Attempt)
	if keep := t.keepOutput.Load(); keep == nil {
		err = fault.Unavailable.Errorf("the leader is starting")
	} else if err == nil {
		err = (*keep)(r.Context(), key, r.Body)
	}
	// An answer that comes before the end of a long body may be lost to a reset.
	_, _ = io.Copy(io.Discard, r.Body)
	reply(w, nil, err)
}
