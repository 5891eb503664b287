package api

import (
	"github.com/executive-sql/executive/api/client"
)

func (s *server) daemonRoutes() {
	route(s, get(v1+"/cluster", "List nodes"), func(*call, *struct{}) (client.Cluster, error) {
		return client.Cluster{Nodes: []client.Node{{URL: s.URL, Leader: true, Version: s.Version}}}, nil
	})
}
