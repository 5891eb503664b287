package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/importer"
	"github.com/executive-sql/executive/internal/msdb"
	"github.com/executive-sql/executive/internal/schedule"
)

// listedChanges is how many changes, or imported items, a page lists.
const listedChanges = 500

func (d *Dashboard) documentsPage(r request) (page, error) {
	servers, err := d.namesOf(r.who, "servers")
	return page{title: "Definitions", section: "definitions", body: documentsBody(r, servers), still: true}, err
}

func (d *Dashboard) exportDefinitions(w http.ResponseWriter, r request) error {
	document, err := d.Catalog.Export(r.who)
	if err != nil {
		return err
	}
	attach(w, "executive.yaml")
	_, _ = w.Write(document) // the browser has gone
	return nil
}

// applyDocument says what a document would change, or with "do=apply" changes it.
func (d *Dashboard) applyDocument(r request) (reply, error) {
	o := definition.Options{DryRun: r.FormValue("do") != "apply", Set: r.FormValue("set"), Prune: r.FormValue("prune") != ""}
	result, err := d.Catalog.Apply(r.Context(), r.who, []definition.File{{Data: []byte(r.text("yaml"))}}, o)
	if err != nil {
		return reply{}, err
	}
	changes := slices.DeleteFunc(slices.Clone(result.Changes), func(c definition.Change) bool { return c.Action == definition.Unchanged })
	// Deletions come first, as they matter most.
	slices.SortStableFunc(changes, func(a, b definition.Change) int {
		return choose(b.Action == definition.Deleted, 1, 0) - choose(a.Action == definition.Deleted, 1, 0)
	})
	return r.fragment(applied(changes, len(result.Changes)-len(changes), result.Warnings, o.DryRun))
}

var changeStates = map[definition.Action]state{
	definition.Created: {"New", "plus", "good"},
	definition.Updated: {"Changed", "pencil", "busy"},
	definition.Deleted: {"Deleted", "cross", "bad"},
}

var verdictStates = map[importer.Verdict]state{
	importer.Ready:          {"Ready", "check", "good"},
	importer.NeedsAttention: {"Needs attention", "warning", "warn"},
	importer.CannotRun:      {"Cannot run", "cross", "bad"},
}

// importJobs translates another scheduler's jobs, and replies with a report and the document. It stores nothing.
func (d *Dashboard) importJobs(r request) (reply, error) {
	if err := r.who.Require(auth.Admin, "import jobs"); err != nil {
		return reply{}, err
	}
	o := importer.Options{Server: r.FormValue("server"), Timezone: r.FormValue("timezone"), Enable: r.FormValue("enable") != ""}
	if _, err := schedule.LoadZone(cmp.Or(o.Timezone, "UTC")); err != nil {
		return reply{}, usersFault(err)
	}
	result, err := d.readJobs(r, o)
	if err == nil {
		err = d.Vet(r.Context(), result, o.Server)
	}
	if err != nil {
		return reply{}, usersFault(err)
	}
	document, err := result.YAML()
	if err != nil {
		return reply{}, err
	}
	slices.SortStableFunc(result.Items, func(a, b *importer.Item) int { return cmp.Compare(b.Verdict(), a.Verdict()) })
	answer, err := r.fragment(importReport(result))
	answer.Data = string(document)
	return answer, err
}

func (d *Dashboard) readJobs(r request, o importer.Options) (*importer.Result, error) {
	var files []importer.File
	for i, name := range r.PostForm["file"] {
		files = append(files, importer.File{Name: name, Text: r.FormValue(fmt.Sprint("text.", i))})
	}
	isAgent := r.FormValue("from") == "agent"
	switch {
	case len(files) > 0 && isAgent:
		return msdb.Import(r.Context(), files, o)
	case len(files) > 0:
		return importer.Crontab(files, r.FormValue("system") != "", o), nil
	case o.Server == "":
		return nil, fault.Invalid.Errorf("choose files, or the server to read the jobs from")
	}
	server, err := d.Servers.Use(r.Context(), r.who, o.Server)
	if err != nil {
		return nil, err
	}
	return choose(isAgent, msdb.ImportFrom, importer.PGCron)(importer.ReaderOf(r.Context(), server.Source), o.Server, o)
}
