package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/pump"
	"github.com/executive-sql/executive/internal/pump/copyspec"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/format"
)

// downloadFormats are extensions with their labels. In the first, text cannot pass for a formula.
var downloadFormats = []string{format.Excel, "Excel", format.CSV, "CSV", format.TSV, "Tab-separated", format.JSONL, "JSON Lines", format.Parquet, "Parquet"}

// toKind is table, download or path.
func (w wizard) toKind() string {
	return cmp.Or(w.value("to"), choose(w.fromKind() == "upload", "table", "download"))
}

func (w wizard) isMany() bool { return w.value("many") != "" }

// destination returns the other end. A download has none until it is made.
func (w wizard) destination() (string, error) {
	switch w.toKind() {
	case "download":
		return "", nil
	case "path":
		return w.anywhere("to.path")
	}
	if w.server("to.server") == "" {
		return "", fault.Invalid.Errorf("there is no server to copy to")
	}
	return exactly(copyspec.End{Server: w.server("to.server"), Table: choose(w.isMany(), "", cmp.Or(w.value("to.table"), w.value("stem")))})
}

// A targetView is the wizard's steps after the first.
type targetView struct {
	wizard
	to string
	// tables are those of the server, and existing the one that is named, if it is there.
	tables   []string
	existing *pump.Sample
	columns  []mapping
	problem  string
}

// A mapping is what becomes of one of the source's columns.
type mapping struct {
	name, sourceType, example string
	take                      bool
	// target is its name in the destination, and asType its type, if either is not its own.
	target, asType string
}

// digest makes an element's id. The page replaces an element whose id changes, and with it what was typed there.
func digest(prefix string, of ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", of))
	return fmt.Sprintf("%s-%x", prefix, sum[:8])
}

func (d *Dashboard) copyTarget(r request) (reply, error) {
	w, err := d.wizardOf(r)
	if err != nil || w.value("stem") == "" {
		return reply{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), browseTimeout)
	defer cancel()
	v := targetView{wizard: w}
	if v.to, err = w.destination(); err == nil && w.toKind() == "table" {
		err = v.look(ctx)
	}
	if err != nil {
		v.problem = sentence(d.tell(err))
	}
	if v.columns = w.mappings(); w.value("mapped") != v.mapID() {
		v.suggest()
	}
	return r.fragment(v.show())
}

func (v *targetView) look(ctx context.Context) (err error) {
	if v.tables, err = v.tablesOf(ctx, v.server("to.server")); err != nil || v.isMany() {
		return err
	}
	table, err := v.preview(ctx, copyspec.Copy{From: v.to}, 0)
	if errors.Is(err, connector.ErrNotFound) {
		return nil
	} else if err == nil {
		v.existing = &table
	}
	return err
}

func (v targetView) targetNames() (names []string) {
	if v.existing != nil {
		for _, c := range v.existing.Columns {
			names = append(names, c.Name)
		}
	}
	return names
}

func (v targetView) sourceID() string { return digest("map", v.PostForm["column"]) }

func (v targetView) mapID() string { return digest(v.sourceID(), v.targetNames()) }

// kept returns a field's value unless the destination has changed, since "replace" was meant for one table only.
func (v targetView) kept(key string) string {
	return choose(v.FormValue("aimed") == v.to, v.value(key), "")
}

// mappings reads the columns that the first step found, and what was chosen for each.
func (w wizard) mappings() (all []mapping) {
	for i, name := range w.PostForm["column"] {
		of := func(key string) string { return w.FormValue(fmt.Sprint(key, ".", i)) }
		all = append(all, mapping{
			name: name, sourceType: of("found"), example: of("example"),
			take: of("take") != "", target: of("target"), asType: strings.TrimSpace(of("type")),
		})
	}
	return all
}

// suggest pairs each column with the existing one whose name has the same letters and digits.
// What was chosen for the same source stays, where it still fits.
func (v *targetView) suggest() {
	bare := func(name string) string {
		return strings.Map(func(r rune) rune { return choose(unicode.IsLetter(r) || unicode.IsDigit(r), unicode.ToLower(r), -1) }, name)
	}
	names := v.targetNames()
	for i := range v.columns {
		m := &v.columns[i]
		if !strings.HasPrefix(v.value("mapped"), v.sourceID()) {
			m.take, m.target, m.asType = true, "", ""
		}
		at := slices.Index(names, cmp.Or(m.target, m.name))
		if at < 0 {
			at = slices.IndexFunc(names, func(name string) bool { return bare(name) == bare(m.name) })
		}
		if m.target = ""; at >= 0 {
			m.target = names[at]
		}
	}
}

// unmatched returns the columns that are to be copied, but have no place in the existing table.
func (v targetView) unmatched() (names []string) {
	for _, m := range v.columns {
		if v.existing != nil && m.take && m.target == "" {
			names = append(names, m.name)
		}
	}
	return names
}

// spec returns the whole copy, without the files of a download and of rejects.
func (w wizard) spec() (copyspec.Copy, error) {
	spec, err := w.source()
	if err != nil {
		return spec, err
	}
	if spec.To, err = w.destination(); err != nil {
		return spec, err
	}
	if w.FormValue("aimed") != spec.To {
		return spec, fault.Conflict.Errorf("the destination has changed; look over its columns, and try again")
	}
	spec.Mode, spec.Where = copyspec.Mode(w.value("mode")), w.value("where")
	for name := range strings.SplitSeq(w.value("key"), ",") {
		if name = strings.TrimSpace(name); name != "" && spec.Mode == copyspec.Upsert {
			spec.Key = append(spec.Key, name)
		}
	}
	for _, m := range w.mappings() {
		switch {
		case !m.take:
			spec.Drop = append(spec.Drop, m.name)
			continue
		case m.target != "" && m.target != m.name:
			spec.Rename = including(spec.Rename, m.name, m.target)
		}
		if m.asType != "" {
			spec.FromOptions.Types = including(spec.FromOptions.Types, m.name, m.asType)
		}
	}
	return spec, nil
}

func including(m map[string]string, key, value string) map[string]string {
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}
