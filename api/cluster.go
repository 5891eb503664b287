package api

import (
	"encoding/json"
	"net/http"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/cluster"
)

// ClusterPath is where the nodes are listed.
const ClusterPath = v1 + "/cluster"

func (s *server) clusterRoutes() {
	route(s, get(ClusterPath, "List nodes"), func(c *call, _ *struct{}) (client.Cluster, error) {
		nodes, err := s.Cluster.Nodes(c.who)
		all := clusterOf(nodes)
		if err == nil {
			all.Workers, err = s.workers(c)
		}
		return all, err
	})
	route(s, post(ClusterPath+"/tokens", "Create join token").status(http.StatusCreated), func(c *call, _ *struct{}) (client.JoinToken, error) {
		invitation, err := s.Cluster.Token(c.ctx, c.who)
		return client.JoinToken(invitation), err
	})
	act(s, del(ClusterPath+"/nodes/{name}", "Remove node"), func(c *call, in *Named) error {
		return s.Cluster.Remove(c.ctx, c.who, in.Name)
	})
}

func clusterOf(nodes []cluster.Status) (all client.Cluster) {
	all.Nodes = []client.Node{}
	for _, n := range nodes {
		node := client.Node{URL: n.URL, Leader: n.Leader, Address: n.Address, State: string(n.State), Version: n.Version, LastSeen: n.LastSeen}
		if n.State == cluster.Joining {
			all.Joining = append(all.Joining, node)
		} else {
			all.Nodes = append(all.Nodes, node)
		}
	}
	return all
}

// ListNodes answers a call to ClusterPath on a node that has no leader to ask. With an error, it has written nothing.
func ListNodes(w http.ResponseWriter, r *http.Request, credentials *auth.Service, nodes func() []cluster.Status) error {
	who, err := (&server{Services: Services{Auth: credentials}}).authenticate(r)
	if err == nil {
		err = who.Require(auth.Viewer, "list nodes")
	}
	if err == nil {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Type", jsonType)
		_ = json.NewEncoder(w).Encode(clusterOf(nodes())) // the caller has gone
	}
	return err
}
