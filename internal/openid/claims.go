package openid

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

// claims are what a provider says of a person.
type claims map[string]any

func (p Provider) nameClaim() string   { return cmp.Or(p.NameClaim, "email") }
func (p Provider) groupsClaim() string { return cmp.Or(p.GroupsClaim, "groups") }

// at returns a claim, or nil. A name with dots is tried whole first, since some providers name claims by URLs.
func (c claims) at(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := c[outer].(map[string]any); ok {
		return claims(inner).at(rest)
	}
	return nil
}

// lack reports whether something is missing that some providers give only when they are asked about the user.
func (c claims) lack(p Provider) bool {
	return c.at(p.nameClaim()) == nil || c.at(p.groupsClaim()) == nil
}

func (c claims) fillFrom(info *oidc.UserInfo) error {
	var more claims
	err := info.Claims(&more)
	for name, value := range more {
		if c[name] == nil {
			c[name] = value
		}
	}
	return err
}

func (c claims) read(p Provider) (name string, groups []string, err error) {
	name, _ = c.at(p.nameClaim()).(string)
	switch name = strings.TrimSpace(name); {
	case name == "":
		return "", nil, fmt.Errorf("it gave no claim %q; set name_claim to one that it gives", p.nameClaim())
	case p.nameClaim() == "email" && fmt.Sprint(c["email_verified"]) == "false":
		return "", nil, errors.New("it has not verified the user's mail address")
	}
	switch value := c.at(p.groupsClaim()).(type) {
	case string:
		groups = []string{value}
	case []any:
		for _, group := range value {
			if group, ok := group.(string); ok {
				groups = append(groups, group)
			}
		}
	case nil:
		if c.at("_claim_names."+p.groupsClaim()) != nil {
			return "", nil, errors.New("the user is in more groups than it puts in a token; have it send only the groups that are assigned to Executive")
		}
	}
	return name, groups, nil
}
