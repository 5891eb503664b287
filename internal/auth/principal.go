// Package auth says who is calling and what they may do.
package auth

import (
	"net"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// A Role includes the rights of those before it.
type Role string

// The roles, least first.
const (
	Viewer   Role = "viewer"   // reads
	Operator Role = "operator" // starts, stops, pauses, acknowledges, raises events
	Editor   Role = "editor"   // changes definitions and data
	Admin    Role = "admin"    // whatever amounts to control of the host
)

var roles = []Role{Viewer, Operator, Editor, Admin}

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	if role := Role(strings.ToLower(name)); slices.Contains(roles, role) {
		return role, nil
	}
	return "", fault.Invalid.Errorf("no role %q; the roles are viewer, operator, editor and admin", name)
}

// Includes reports whether r is other or a greater role. No role includes nothing.
func (r Role) Includes(other Role) bool {
	return slices.Index(roles, r) >= max(0, slices.Index(roles, other))
}

// A Door is a way into the daemon.
type Door string

// The doors.
const (
	API       Door = "api"
	CLI       Door = "cli"
	Dashboard Door = "dashboard"
	TDS       Door = "tds"
	Hook      Door = "hook"
	Task      Door = "task"   // a step, with its author's rights
	Daemon    Door = "daemon" // the daemon itself
)

// Doors lists every door.
var Doors = []Door{API, CLI, Dashboard, TDS, Hook, Task, Daemon}

// An Origin is where a call comes from.
type Origin struct {
	Door Door
	// Address is the client's, or else names the hook's server or the step's task.
	Address string
}

// From returns the origin of a connection.
func From(door Door, remoteAddr string) Origin {
	if host, _, err := net.SplitHostPort(remoteAddr); err == nil {
		remoteAddr = host
	}
	return Origin{door, remoteAddr}
}

// A Principal is the caller of a service. The zero Principal may do nothing.
type Principal struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Via  Origin `json:"-"`
	// Token names the token that was shown, if one was.
	Token string `json:"-"`

	proof  credential
	isUser bool
	// session is the hash of the dashboard session, if there is one.
	session string
	// only, unless nil, holds the tasks whose starting is all that is allowed.
	only *[]string
}

// System is the daemon acting for itself.
var System = Principal{Name: "executive", Role: Admin}

// IsUser tells a person from a program that has a token of its own.
func (p Principal) IsUser() bool { return p.isUser }

// IsLimited reports whether p may only start certain tasks.
func (p Principal) IsLimited() bool { return p.only != nil }

// Has reports whether p has role or a greater one. One who is limited has none.
func (p Principal) Has(role Role) bool { return !p.IsLimited() && p.Role.Includes(role) }

// Require refuses the action, such as "start a task", unless p has role.
func (p Principal) Require(role Role, action string) error {
	switch {
	case p.Has(role):
		return nil
	case p.Role == "":
		return fault.Unauthenticated.Errorf("a token is needed to %s", action)
	case p.IsLimited():
		return fault.Forbidden.Errorf("token %q may not %s: it may only start %q", p.Token, action, *p.only)
	}
	return fault.Forbidden.Errorf("the %s role is needed to %s, and %q has the %s role", role, action, p.Name, p.Role)
}

// RequireFor is Require for an action that a token which is limited to the task may take too.
func (p Principal) RequireFor(task string, role Role, action string) error {
	if p.IsLimited() && slices.ContainsFunc(*p.only, func(own string) bool { return SameName(own, task) }) {
		p.only = nil
	}
	return p.Require(role, action)
}

// SameName reports whether two names differ in nothing but letter case.
func SameName(a, b string) bool { return store.Fold(a) == store.Fold(b) }
