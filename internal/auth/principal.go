// Package auth says who is calling and what they may do.
package auth

import (
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
)

// A Role includes the rights of those before it.
type Role string

// The roles, least first.
const (
	Viewer   Role = "viewer"   // reads
	Operator Role = "operator" // starts, stops, pauses, acknowledges, raises events
	Editor   Role = "editor"   // changes definitions and runs SQL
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

// A Principal is the caller of a service. The zero Principal may do nothing.
type Principal struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// System is the daemon acting for itself.
var System = Principal{Name: "executive", Role: Admin}

// Has reports whether p has role or a greater one.
func (p Principal) Has(role Role) bool {
	return slices.Index(roles, p.Role) >= max(0, slices.Index(roles, role))
}

// Require refuses the action, such as "start a task", unless p has role.
func (p Principal) Require(role Role, action string) error {
	switch {
	case p.Has(role):
		return nil
	case p.Role == "":
		return fault.Unauthenticated.Errorf("a token is needed to %s", action)
	}
	return fault.Forbidden.Errorf("the %s role is needed to %s, and %q has the %s role", role, action, p.Name, p.Role)
}
