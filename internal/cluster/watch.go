package cluster

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/executive-sql/executive/internal/store"
)

// A Status is how one node stands, as another sees it.
type Status struct {
	// Address is where the other nodes reach it, and its name. A lone daemon has none.
	Address string `json:"address,omitempty"`
	URL     string `json:"url"`
	Leader  bool   `json:"leader"`
	Version string `json:"version,omitempty"`
	State   State  `json:"state"`
	// LastSeen is set for a node that is out of reach, if it has answered since this one started.
	LastSeen time.Time `json:"last_seen,omitzero"`

	id raft.ServerID
}

// A State is what a node is doing.
type State string

// The states.
const (
	Leading     State = "leader"
	Following   State = "follower"
	Behind      State = "behind"  // it answers, and is catching up
	Joining     State = "joining" // it has no vote yet
	Unreachable State = "unreachable"
)

// A description is what a node says of itself.
type description struct {
	member
	Changes uint64 `json:"changes"`
}

func (n *Node) describe() description {
	return description{member{peer: n.peer, URL: n.daemon.URL, Version: n.daemon.Version}, n.replica.version()}
}

// A sighting is what this node last learned of another.
type sighting struct {
	description
	at           time.Time
	behind       bool
	missingSince time.Time
}

func (s sighting) isMissing() bool { return !s.missingSince.IsZero() }

func (n *Node) sighting(id raft.ServerID) sighting {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.sightings[id]
}

func (n *Node) peerCalls() http.Handler {
	mux := http.NewServeMux()
	handle(mux, "describe", func(context.Context, struct{}) (description, error) { return n.describe(), nil })
	handle(mux, "end-work", n.endWork)
	handle(mux, "lacks", func(_ context.Context, all []need) ([]need, error) { return slices.DeleteFunc(all, need.isMet), nil })
	return mux
}

func (n *Node) ask(ctx context.Context, p peer) (d description, err error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	err = n.port.caller(p, peerDoor).call(ctx, "describe", struct{}{}, &d)
	return d, err
}

const watchEvery = 500 * time.Millisecond

// watchPeers runs on every node, so that one which knows of no leader can say why.
func (n *Node) watchPeers(ctx context.Context) {
	// A node is behind if it lacks what this one had two rounds ago.
	var had [2]uint64
	for going := true; going; going = sleep(ctx, watchEvery) {
		var round sync.WaitGroup
		for _, server := range n.servers() {
			round.Go(func() { n.look(ctx, peerAt(server.Address), had[0]) })
		}
		round.Wait()
		had = [2]uint64{had[1], n.replica.version()}
	}
}

func (n *Node) look(ctx context.Context, p peer, expected uint64) {
	d, err := n.describe(), error(nil)
	asked := time.Now()
	if p.ID != n.ID {
		d, err = n.ask(ctx, p)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.sightings[p.ID]
	if err == nil {
		s = sighting{description: d, at: time.Now(), behind: d.Changes < expected}
	} else if !s.isMissing() {
		s.missingSince = asked
	}
	n.sightings[p.ID] = s
}

// Nodes returns how every node stands, by address.
func (n *Node) Nodes() []Status {
	stored := map[raft.ServerID]member{}
	// A store that cannot be read costs only the URLs of nodes that have not been seen.
	_ = n.replica.with(func(db *store.DB) error {
		return db.View(func(tx *store.Tx) error {
			for _, m := range members.Scan(tx, store.Range{}) {
				stored[m.ID] = m
			}
			return nil
		})
	})
	var all []Status
	leader := n.currentReign().leader
	for _, server := range n.servers() {
		seen := n.sighting(server.ID)
		if server.ID == n.ID {
			seen = sighting{description: n.describe()}
		}
		m := cmp.Or(seen.member, stored[server.ID])
		s := Status{id: server.ID, Address: peerAt(server.Address).Address, URL: m.URL, Version: m.Version, State: Following}
		switch {
		case server.ID == leader.ID:
			s.State, s.Leader = Leading, true
		case server.Suffrage != raft.Voter:
			s.State = Joining
		case seen.isMissing():
			s.State, s.LastSeen = Unreachable, seen.at.Truncate(time.Second)
		case seen.behind:
			s.State = Behind
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b Status) int { return cmp.Compare(a.Address, b.Address) })
	return all
}
