package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
)

// roles are in the order of their rights, with what each adds.
var roles = []struct {
	auth.Role
	rights string
}{
	{auth.Viewer, "reads"},
	{auth.Operator, "starts, stops and acknowledges"},
	{auth.Editor, "changes tasks and data"},
	{auth.Admin, "controls servers, users and the host"},
}

func (d *Dashboard) usersPage(r request) (page, error) {
	users, err := d.Auth.Users(r.who)
	search := strings.ToLower(r.query("search"))
	users = slices.DeleteFunc(users, func(u auth.User) bool { return !strings.Contains(strings.ToLower(u.Name), search) })
	return page{title: "Users", section: "users", body: usersBody(r, users)}, err
}

func (d *Dashboard) tokensPage(r request) (page, error) {
	tokens, err := d.Auth.Tokens(r.who)
	return page{title: "Tokens", section: "users", body: tokensBody(r, tokens)}, err
}

// accountPage shows whoever is signed in their own user and tokens. A program's token has neither.
func (d *Dashboard) accountPage(r request) (page, error) {
	if !r.who.IsUser() {
		return page{title: "Your account", body: accountBody(r, nil, nil)}, nil
	}
	user, err := d.Auth.User(r.who, r.who.Name)
	if err != nil {
		return page{}, err
	}
	tokens, err := d.Auth.Tokens(r.who)
	tokens = slices.DeleteFunc(tokens, func(t auth.Token) bool { return !auth.SameName(t.User, user.Name) })
	return page{title: "Your account", body: accountBody(r, &user, tokens)}, err
}

// list reads a field of names, one to a line, since a name may hold a comma.
func (r request) list(key string) (names []string) {
	for name := range strings.Lines(r.FormValue(key)) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (d *Dashboard) createUser(r request) (reply, error) {
	user, err := d.Auth.CreateUser(r.Context(), r.who, auth.NewUser{
		Name: r.FormValue("name"), Role: auth.Role(r.FormValue("role")), Groups: r.list("groups"), Password: r.FormValue("password"),
	})
	return reply{Message: fmt.Sprintf("%s can now sign in.", user.Name)}, err
}

// changeUser changes what the form has fields for.
func (d *Dashboard) changeUser(r request) (reply, error) {
	var change auth.UserChange
	if r.PostForm.Has("role") {
		change.Role, change.Groups = new(auth.Role(r.FormValue("role"))), new(r.list("groups"))
	}
	if r.PostForm.Has("disabled") {
		change.Disabled = new(r.FormValue("disabled") == "true")
	}
	return reply{Message: "Saved."}, errOf(d.Auth.ChangeUser(r.Context(), r.who, r.FormValue("name"), change))
}

func (d *Dashboard) deleteUser(r request) (reply, error) {
	name := r.FormValue("name")
	return reply{Message: fmt.Sprintf("Deleted %q.", name)}, d.Auth.DeleteUser(r.Context(), r.who, name)
}

func (d *Dashboard) setPassword(r request) (reply, error) {
	if r.FormValue("password") != r.FormValue("again") {
		return reply{}, fault.Invalid.Errorf("the new password was not typed the same both times")
	}
	err := d.Auth.SetPassword(r.Context(), r.who, r.FormValue("name"), r.FormValue("current"), r.FormValue("password"))
	return reply{Message: "The password has been changed."}, err
}

func (d *Dashboard) issueToken(r request) (reply, error) {
	days, err := r.number("days")
	if err != nil {
		return reply{}, err
	}
	ask := auth.TokenRequest{Name: r.FormValue("name"), Role: auth.Role(r.FormValue("role")), User: r.FormValue("user"), Tasks: r.list("tasks")}
	if days > 0 {
		ask.ExpiresAt = time.Now().Add(time.Duration(min(days, 36_500)) * 24 * time.Hour)
	}
	issued, err := d.Auth.IssueToken(r.Context(), r.who, ask)
	if err != nil {
		return reply{}, err
	}
	return r.fragment(shownOnce("Token "+issued.Name, issued.Text, "EXECUTIVE_TOKEN"))
}

func (d *Dashboard) revokeToken(r request) (reply, error) {
	return reply{Message: "Revoked."}, d.Auth.RevokeToken(r.Context(), r.who, r.FormValue("user"), r.FormValue("name"))
}
