package web

import (
	"archive/zip"
	"cmp"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/pump"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/tasks/step"
	"github.com/executive-sql/executive/internal/tasks/step/copy"
)

// A copyOutcome is what came of a copy that the wizard ran.
type copyOutcome struct {
	reports           []pump.Report
	download, rejects *heldFile
	remarks, problem  string
	// server is where the rows went, if that was to one.
	server string
}

// runCopy sends progress as the rows move, and then the outcome. A browser that leaves undoes the copy.
func (d *Dashboard) runCopy(response http.ResponseWriter, r request) error {
	w, err := d.wizardOf(r)
	if err != nil {
		return err
	}
	spec, err := w.spec()
	if err != nil {
		return err
	}
	o := copyOutcome{server: copyspec.ParseEnd(spec.To).Server}
	if err := w.placeFiles(&spec, &o); err != nil {
		return err
	}
	stream, remarks := d.openStream(response, r), &tail{}
	stream.send("progress", progress{Text: "Starting…"})
	o.reports, err = d.Copies.Copy(r.Context(), r.who, copy.Request{Spec: spec, OwnFiles: true, Watcher: pump.Watcher{
		Log: remarks,
		Progress: func(p pump.Progress) {
			stream.send("progress", progress{d.Secrets.Mask(d.shelf.hide(p.Table)) + ": " + p.String(), p.Part})
		},
	}})
	if err == nil && o.download != nil && w.isMany() {
		err = pack(spec.To, o.download.path())
	}
	if err != nil {
		o.problem = d.tell(err)
	}
	for i := range o.reports {
		o.reports[i].From, o.reports[i].To = d.shelf.hide(o.reports[i].From), d.shelf.hide(o.reports[i].To)
	}
	said, _ := remarks.take()
	o.remarks = d.Secrets.Mask(d.shelf.hide(said.Text))
	d.dropUnused(&o)
	answer, _ := r.fragment(o.show()) // it fails only if the browser has gone
	stream.send("done", answer)
	return nil
}

type progress struct {
	Text string  `json:"text"`
	Part float64 `json:"part"`
}

func (w wizard) downloadFormat() string {
	return choose(slices.Contains(downloadFormats, w.value("to.format")), w.value("to.format"), downloadFormats[0])
}

// placeFiles leads a download, and the rejects, to the shelf.
func (w wizard) placeFiles(spec *copyspec.Copy, o *copyOutcome) (err error) {
	if w.toKind() == "download" {
		if o.download, err = w.d.shelf.reserve(w.who, w.value("stem")+"."+choose(w.isMany(), "zip", w.downloadFormat())); err != nil {
			return err
		}
		if spec.To = o.download.path(); w.isMany() {
			spec.To, spec.ToOptions.Format = filepath.Join(o.download.folder, "tables"), w.downloadFormat()
		}
	}
	if w.value("rejects") != "" {
		if o.rejects, err = w.d.shelf.reserve(w.who, "rejects.csv"); err == nil {
			spec.Rejects = o.rejects.path()
		}
	}
	return err
}

func (d *Dashboard) dropUnused(o *copyOutcome) {
	if o.download != nil && o.problem != "" {
		d.shelf.drop(o.download)
		o.download = nil
	}
	if o.rejects != nil && o.rejected() == 0 {
		d.shelf.drop(o.rejects)
		o.rejects = nil
	}
}

func (o copyOutcome) rejected() (n int) {
	for _, report := range o.reports {
		n += int(report.Rejected)
	}
	return n
}

func (o copyOutcome) written() (n int) {
	for _, report := range o.reports {
		n += int(report.Written)
	}
	return n
}

// pack moves a folder's files into an archive.
func pack(folder, archive string) error {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	packer := zip.NewWriter(file)
	return errors.Join(packer.AddFS(os.DirFS(folder)), packer.Close(), file.Close(), os.RemoveAll(folder))
}

// lastingPaths are the fields that ask where a task is to find the files that the browser has.
func (w wizard) lastingPaths() (fields []field) {
	if w.fromKind() == "upload" {
		fields = append(fields, field{path: "task.from", label: "File to read"})
	}
	if w.toKind() == "download" {
		fields = append(fields, field{path: "task.to", label: choose(w.isMany(), "Folder", "File") + " to replace"})
	}
	if w.value("rejects") != "" {
		fields = append(fields, field{path: "task.rejects", label: "File for the rows that do not fit"})
	}
	return fields
}

// copyAsTask replies with a task for the designer to take over. Nothing is stored yet.
func (d *Dashboard) copyAsTask(r request) (reply, error) {
	w, err := d.wizardOf(r)
	if err != nil {
		return reply{}, err
	}
	spec, err := w.spec()
	if err != nil {
		return reply{}, err
	}
	for _, f := range w.lastingPaths() {
		switch path := w.value(f.path); {
		case path == "":
			return reply{}, fault.Invalid.Errorf("give the path of the %s", strings.ToLower(f.label))
		case f.path == "task.from":
			spec.From = copyspec.End{Path: path, Table: copyspec.ParseEnd(spec.From).Table}.Text()
		case f.path == "task.to":
			spec.To, spec.Mode, spec.ToOptions.Format = path, cmp.Or(spec.Mode, copyspec.Replace), choose(w.isMany(), w.downloadFormat(), "")
		default:
			spec.Rejects = path
		}
	}
	text, err := asYAML(tasks.Task{Steps: []tasks.Step{{Name: "copy", Spec: step.Spec{Copy: &spec}}}})
	return reply{Data: text}, err
}
