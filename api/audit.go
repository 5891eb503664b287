package api

import (
	"time"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/store"
)

// Revised is the parameters of a call on one version of a definition.
type Revised struct {
	Named
	Revision int `path:"revision" minimum:"1"`
}

func (s *server) auditRoutes() {
	route(s, get(v1+"/audit", "Read the audit"), s.listAudit)
	for _, kind := range s.Catalog.Kinds() {
		section, noun := kind.Name(), kind.Noun()
		path := v1 + "/" + section + "/{name}/versions"
		route(s, get(path, "List "+noun+" versions"), func(c *call, in *struct {
			Named
			Paging
		}) (store.List[audit.Version], error) {
			return s.Catalog.Versions(c.who, section, in.Name, in.page())
		})
		route(s, get(path+"/{revision}", "Get "+noun+" version"), func(c *call, in *Revised) (audit.Version, error) {
			return s.Catalog.Version(c.who, section, in.Name, in.Revision)
		})
		route(s, post(path+"/{revision}/restore", "Restore "+noun+" version"), func(c *call, in *Revised) (client.Applied, error) {
			result, err := s.Catalog.Restore(c.ctx, c.who, section, in.Name, in.Revision)
			return s.applied(result), err
		})
	}
}

func (s *server) listAudit(c *call, in *struct {
	Paging
	By          string    `query:"by"`
	Door        string    `query:"door"`
	Action      string    `query:"action"`
	Kind        string    `query:"kind" doc:"In the singular, such as task"`
	Name        string    `query:"name"`
	Since       time.Time `query:"since"`
	Until       time.Time `query:"until"`
	ChangesOnly bool      `query:"changes_only" doc:"Leave out starts and sign-ins"`
}) (store.List[audit.Entry], error) {
	return s.Catalog.Audit().List(c.who, audit.Filter{
		By: in.By, Door: auth.Door(in.Door), Action: in.Action, Kind: in.Kind, Name: in.Name, Since: in.Since, Until: in.Until, ChangesOnly: in.ChangesOnly,
	}, in.page())
}
