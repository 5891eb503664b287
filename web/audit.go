package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/store"
)

const (
	// listedVersions is how many versions a page shows, and recentChanges how many a task's own page does.
	listedVersions = 20
	recentChanges  = 3
	// diffLines is how much of one difference is shown.
	diffLines = 400
)

func (d *Dashboard) auditPage(r request) (page, error) {
	list, err := d.Audit.List(r.who, audit.Filter{
		By: r.query("by"), Door: auth.Door(r.query("door")), Action: r.query("action"), Kind: r.query("kind"), Name: r.query("name"),
		ChangesOnly: r.query("show") == "",
	}, r.paging())
	return page{title: "Audit", section: "audit", body: auditBody(r, list, d.Catalog.Sections())}, err
}

func changesURL(section, name string) string { return link("changes/"+section, "name", name) }

// changesPage lists the versions of one definition, which may have been deleted.
func (d *Dashboard) changesPage(r request) (page, error) {
	section, name := r.PathValue("section"), r.query("name")
	list, err := d.Catalog.Versions(r.who, section, name, store.Page{Limit: listedVersions, Cursor: r.query("cursor")})
	return page{title: "Changes to " + name, section: menuOf(section), body: changesBody(r, section, name, list)}, err
}

func (d *Dashboard) restoreVersion(r request) (reply, error) {
	revision, err := r.number("revision")
	if err != nil {
		return reply{}, err
	}
	result, err := d.Catalog.Restore(r.Context(), r.who, r.FormValue("section"), r.FormValue("name"), int(revision))
	return reply{Message: withWarnings(fmt.Sprintf("Restored revision %d.", revision), result)}, err
}

// subjectURL leads to what an entry is about, if that has a page.
func subjectURL(e *audit.Entry, sections []string) string {
	switch {
	case e.Run != 0:
		return runURL(e.Run)
	case e.Name == "":
	case e.Revision != 0 && slices.Contains(sections, e.Kind+"s"):
		return changesURL(e.Kind+"s", e.Name)
	case e.Kind == "task":
		return taskURL(e.Name)
	}
	return link("audit", "kind", e.Kind, "name", e.Name, "show", "all")
}

func doorName(door auth.Door) string {
	if name := map[auth.Door]string{auth.API: "API", auth.CLI: "Command line", auth.TDS: "SQL client"}[door]; name != "" {
		return name
	}
	return words(door)
}

// actionName words an action as something that was done.
func actionName(action string) string {
	past := map[string]string{"stop": "stopped", "retry": "retried", "sign-in": "signed in", "backup": "took a backup", "set-password": "set the password of"}[action]
	if verb, rest, _ := strings.Cut(action, "-"); past == "" && !slices.Contains([]string{"sign", "rerun", "run", "set", "send"}, verb) {
		past = strings.TrimSpace(strings.TrimSuffix(verb, "e") + "ed " + rest)
	}
	return sentence(strings.ReplaceAll(cmp.Or(past, action), "-", " "))
}

// changedLines returns a unified difference's lines, without those that only say where they are.
func changedLines(diff string) []string {
	_, body, _ := strings.Cut(diff, "\n@@")
	lines := strings.Split(strings.TrimSuffix(body, "\n"), "\n")[1:]
	for i, line := range lines {
		if strings.HasPrefix(line, "@@") {
			lines[i] = "⋯"
		}
	}
	if len(lines) > diffLines {
		lines = append(lines[:diffLines], "⋯ and "+count(len(lines)-diffLines, "more line"))
	}
	return lines
}

func lineTone(line string) string {
	return map[string]string{"+": "good", "-": "bad", "⋯"[:1]: "quiet"}[line[:min(1, len(line))]]
}
