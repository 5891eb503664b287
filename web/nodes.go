package web

import (
	"fmt"

	"github.com/executive-sql/executive/internal/cluster"
)

var nodeStates = map[cluster.State]state{
	cluster.Leading:     {"Leader", "check", "good"},
	cluster.Following:   {"Follower", "check", "good"},
	cluster.Behind:      {"Catching up", "clock", "warn"},
	cluster.Joining:     {"Joining", "spinner", "busy"},
	cluster.Unreachable: {"Unreachable", "cross", "bad"},
}

func (d *Dashboard) inviteNode(r request) (reply, error) {
	invitation, err := d.Cluster.Token(r.Context(), r.who)
	if err != nil {
		return reply{}, err
	}
	return r.fragment(shownOnce("A token to join with", invitation.Token, "executive serve --cluster ADDR --join TOKEN"))
}

func (d *Dashboard) removeNode(r request) (reply, error) {
	name := r.FormValue("name")
	return reply{Message: fmt.Sprintf("Removed %s.", name)}, d.Cluster.Remove(r.Context(), r.who, name)
}
