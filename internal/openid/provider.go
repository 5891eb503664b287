// Package openid signs people in through an OpenID Connect provider, with the role that their groups earn.
package openid

import (
	"net"
	"net/url"
	"slices"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
)

// A Provider is an OpenID Connect issuer, and Executive's registration there.
type Provider struct {
	// Title is what the sign-in page calls it.
	Title        string       `json:"title,omitempty"`
	Issuer       string       `json:"issuer,omitempty"`
	ClientID     string       `json:"client_id,omitempty"`
	ClientSecret secret.Value `json:"client_secret,omitzero"`
	// Scopes are asked for besides openid, profile and email.
	Scopes []string `json:"scopes,omitempty"`
	// NameClaim is email, and GroupsClaim groups, unless set. Dots lead into an object.
	NameClaim   string `json:"name_claim,omitempty"`
	GroupsClaim string `json:"groups_claim,omitempty"`
	Roles       Roles  `json:"roles,omitzero"`
}

// Roles holds the groups that earn each role.
type Roles struct {
	Viewer   []string `json:"viewer,omitempty"`
	Operator []string `json:"operator,omitempty"`
	Editor   []string `json:"editor,omitempty"`
	Admin    []string `json:"admin,omitempty"`
}

// everyone, as a group, stands for all whom the provider signs in.
const everyone = "*"

// Definitions holds the providers.
var Definitions = definition.NewTable[Provider]("provider")

// Kind returns the rules for providers.
func (s *Service) Kind() definition.Kind[Provider] {
	return definition.Kind[Provider]{Table: Definitions, Role: auth.Admin, Check: check, Changed: s.changed}
}

func check(c *definition.Check, p, _ *Provider) {
	u, err := url.Parse(p.Issuer)
	switch {
	case err != nil || u.Host == "" || u.User != nil || u.RawQuery != "":
		c.At("issuer").Errorf("expected the issuer's address, such as https://login.example.com/realms/main")
	case u.Scheme != "https" && (u.Scheme != "http" || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()):
		c.At("issuer").Errorf("an issuer on another machine needs https")
	}
	if p.ClientID == "" {
		c.Errorf("client_id is missing")
	}
	c.At("client_secret").Secret(&p.ClientSecret, p.Issuer)
	switch r := p.Roles; {
	case len(r.Viewer)+len(r.Operator)+len(r.Editor)+len(r.Admin) == 0:
		c.At("roles").Errorf("no one could sign in; name the groups that earn a role, as in {admin: [dbas]}")
	case slices.Contains(slices.Concat(r.Viewer, r.Operator, r.Editor, r.Admin), everyone):
		c.At("roles").Warnf("everyone whom the provider signs in gets a role; make sure that it admits only your own people")
	}
}

// changed applies the new rule at once, so that taking a group's role away does not wait for its members to sign in.
func (s *Service) changed(tx *store.Tx, old, _ *definition.Record[Provider]) error {
	if old != nil {
		s.Auth.Reassess(tx, old.Name, ruleOf(tx, old.Name))
	}
	return nil
}

// ruleOf returns a provider's rule. One that has been deleted gives no one a role.
func ruleOf(tx *store.Tx, name string) auth.RoleRule {
	provider, _ := Definitions.Lookup(tx, name)
	return provider.Spec.roleOf
}

// roleOf returns the greatest role that the groups earn.
func (p Provider) roleOf(subject auth.Subject, groups []string) auth.Role {
	earns := func(named []string) bool {
		return subject.Issuer == p.Issuer && slices.ContainsFunc(named, func(group string) bool { return group == everyone || slices.Contains(groups, group) })
	}
	switch {
	case earns(p.Roles.Admin):
		return auth.Admin
	case earns(p.Roles.Editor):
		return auth.Editor
	case earns(p.Roles.Operator):
		return auth.Operator
	case earns(p.Roles.Viewer):
		return auth.Viewer
	}
	return ""
}
