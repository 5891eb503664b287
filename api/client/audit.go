package client

import (
	"context"
	"iter"
	"strconv"
	"time"
)

// An AuditEntry is one thing that someone did.
type AuditEntry struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	By       string    `json:"by"`
	Role     string    `json:"role,omitempty"`
	Door     string    `json:"door"`
	Token    string    `json:"token,omitempty"`
	Address  string    `json:"address,omitempty"`
	Action   string    `json:"action"`
	Kind     string    `json:"kind,omitempty"`
	Name     string    `json:"name,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	Run      string    `json:"run,omitempty"`
	Revision int       `json:"revision,omitempty"`
	Diff     string    `json:"diff,omitempty"`
}

// An AuditFilter selects entries. Its zero fields select all.
type AuditFilter struct {
	By, Door, Action, Kind, Name string
	Since, Until                 time.Time
	// ChangesOnly leaves out starts and sign-ins.
	ChangesOnly bool
}

// Audit yields the audit's entries, newest first.
func (c *Client) Audit(ctx context.Context, f AuditFilter) iter.Seq2[AuditEntry, error] {
	return list[AuditEntry](ctx, c, at("audit"), query("by", f.By, "door", f.Door, "action", f.Action, "kind", f.Kind, "name", f.Name,
		"since", instant(f.Since), "until", instant(f.Until), "changes_only", f.ChangesOnly))
}

// A Version is a definition as one change left it. YAML is empty after a deletion.
type Version struct {
	Kind     string    `json:"kind"`
	Name     string    `json:"name"`
	Revision int       `json:"revision"`
	Time     time.Time `json:"time"`
	By       string    `json:"by"`
	Door     string    `json:"door"`
	Action   string    `json:"action"`
	Detail   string    `json:"detail,omitempty"`
	YAML     string    `json:"yaml,omitempty"`
	Diff     string    `json:"diff,omitempty"`
}

// Versions yields a definition's versions, newest first. section is its kind in the plural, such as "tasks".
func (c *Client) Versions(ctx context.Context, section, name string) iter.Seq2[Version, error] {
	return list[Version](ctx, c, at(section, name, "versions"), nil)
}

// Version returns one version of a definition.
func (c *Client) Version(ctx context.Context, section, name string, revision int) (Version, error) {
	return get[Version](ctx, c, at(section, name, "versions", strconv.Itoa(revision)), nil)
}

// RestoreVersion puts an earlier version back, as a new one.
func (c *Client) RestoreVersion(ctx context.Context, section, name string, revision int) (Applied, error) {
	return post[Applied](ctx, c, at(section, name, "versions", strconv.Itoa(revision), "restore"), nil)
}
