// Package grants says who may use which server, folder and operating-system account, beyond what their role allows.
package grants

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/process"
	"github.com/executive-sql/executive/internal/store"
)

// A Grant gives some people the use of some things.
type Grant struct {
	Description string `json:"description,omitempty"`

	// Users names users, and programs' tokens. Roles stands for all who have one of them or a greater one.
	Users  []string    `json:"users,omitempty"`
	Groups []string    `json:"groups,omitempty"`
	Roles  []auth.Role `json:"roles,omitempty"`

	// Servers may be read, and by editors changed. Naming a server here closes it to all other editors.
	Servers []string `json:"servers,omitempty"`
	// Read names servers whose tables may be read, and closes none.
	Read        []string `json:"read,omitempty"`
	LocalTables bool     `json:"local_tables,omitempty"`
	Folders     []string `json:"folders,omitempty"`
	// Accounts are those that exec steps may run as.
	Accounts []string `json:"accounts,omitempty"`
}

// allOpen, under Read, stands for every server that is not closed.
const allOpen = "*"

// Definitions holds the grants.
var Definitions = definition.NewTable[Grant]("grant")

// Kind returns the rules for grants. serverExists says whether a server is still defined.
func Kind(serverExists func(tx *store.Tx, name string) bool) definition.Kind[Grant] {
	return definition.Kind[Grant]{
		Table: Definitions, Role: auth.Admin,
		Check: func(c *definition.Check, g, old *Grant) {
			if g.check(c); old != nil {
				c.Later(func() { c.Err(opened(c.Tx, c.Name, old, serverExists)) })
			}
		},
		Changed: func(tx *store.Tx, old, now *definition.Record[Grant]) error {
			if now != nil {
				return nil
			}
			return opened(tx, old.Name, &old.Spec, serverExists)
		},
	}
}

func (g *Grant) check(c *definition.Check) {
	for i, name := range g.Users {
		if !auth.Exists(c.Tx, name) {
			c.At("users", i).Warnf("there is no user or token named %q yet", name)
		}
	}
	for i := range g.Roles {
		var err error
		g.Roles[i], err = auth.ParseRole(string(g.Roles[i]))
		c.At("roles", i).Err(err)
	}
	for i, name := range g.Servers {
		c.At("servers", i).Refer("server", name)
	}
	for i, name := range g.Read {
		if name != allOpen {
			c.At("read", i).Refer("server", name)
		}
	}
	for i, folder := range g.Folders {
		if c := c.At("folders", i); filepath.IsAbs(folder) {
			c.AllowFile(folder)
		} else {
			c.Errorf("%q is not an absolute path", folder)
		}
	}
	for i, account := range g.Accounts {
		if process.IsPrivileged(account) {
			c.At("accounts", i).Errorf("commands that run as %q could read the data folder; give the admin role instead", account)
		}
	}
}

// opened refuses to let a closed server fall open because the last grant of it has gone, as when its one user leaves.
func opened(tx *store.Tx, name string, old *Grant, serverExists func(*store.Tx, string) bool) error {
	if old.coversRole(auth.Editor) {
		return nil
	}
	closed := closedServers(tx)
	for _, server := range old.Servers {
		if !closed[store.Fold(server)] && serverExists(tx, server) {
			return fault.Conflict.Errorf("without grant %q, server %q would be open to every editor; %s", name, server,
				"to keep it closed, leave it in a grant to no one, and to open it, first grant it to roles: [editor]")
		}
	}
	return nil
}

func closedServers(tx *store.Tx) map[string]bool {
	closed := map[string]bool{}
	for grant := range Definitions.All(tx) {
		for _, server := range grant.Spec.Servers {
			closed[store.Fold(server)] = true
		}
	}
	return closed
}

func (g *Grant) coversRole(role auth.Role) bool { return slices.ContainsFunc(g.Roles, role.Includes) }

func (g *Grant) covers(p auth.Principal, groups []string) bool {
	return g.coversRole(p.Role) || hasName(g.Users, p.Name) || slices.ContainsFunc(g.Groups, func(group string) bool { return slices.Contains(groups, group) })
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return auth.SameName(other, name) })
}

func quoted(noun, name string) string { return fmt.Sprintf("%s %q", noun, name) }
