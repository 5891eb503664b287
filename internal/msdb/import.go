package msdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/importer"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/standalone"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
)

// A reading is an import of scripts.
type reading struct {
	*scratch
	skips []skip
	notes []importer.Note
}

// A skip is a statement that was passed over.
type skip struct {
	importer.Note
	batch importer.Place
	// job is the one that the statement was to change, if it calls one of Agent's procedures.
	job string
	// procedure is that procedure.
	procedure string
	// assigns says that later statements may lack a value because of it.
	assigns bool
}

// Import runs scripts against an empty catalogue, with no effect outside it, and returns what they define.
func Import(ctx context.Context, files []importer.File, o importer.Options) (_ *importer.Result, err error) {
	engine := queryengine.New(queryengine.Options{ServerName: o.Server, Lenient: true})
	defer func() { err = errors.Join(err, engine.Close()) }()
	r := &reading{scratch: &scratch{
		committed: newCatalog(), called: map[importer.Place]bool{}, batchesOf: map[string][]importer.Place{},
		servers: map[string]*importer.Item{},
	}}
	for _, f := range files {
		if err := r.run(ctx, engine, f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	result := r.committed.result(o, r.explain)
	result.Items = append(result.Items, r.linked()...)
	for _, s := range r.skips {
		result.Notes = append(result.Notes, s.Note)
	}
	kept := map[string]bool{}
	for _, j := range r.committed.jobs {
		kept[j.Row["job_id"]] = true
	}
	for _, j := range r.added {
		if !kept[j["job_id"]] {
			item := &importer.Item{Kind: "task", Name: j["name"], Place: j.place()}
			item.Note(importer.CannotRun, "it is left out, because the script deletes it again or rolls it back")
			result.Items = append(result.Items, item)
		}
	}
	result.Notes = append(fewest(result.Notes), r.notes...)
	return result, nil
}

func (r *reading) run(ctx context.Context, engine *queryengine.Engine, f importer.File) error {
	host := queryengine.Host{Servers: r.scratch, Links: r.scratch, Events: r.scratch, Agent: r.scratch, Catalog: standalone.New(nil)}
	session := engine.NewSession(queryengine.SessionOptions{Host: host, User: "sa"})
	text := withVariables(f.Text)
	begin := func(line int) { r.batch, r.lastJob = importer.Place{File: f.Name, Line: line}, "" }
	if err := errors.Join(session.Rehearse(ctx, text, begin, r.skipped), session.Close()); err != nil {
		return err
	}
	line, end := 1, 0
	for _, m := range addsJob.FindAllStringSubmatchIndex(text, -1) {
		line, end = line+strings.Count(text[end:m[0]], "\n"), m[0]
		if at := (importer.Place{File: f.Name, Line: line}); m[2] >= 0 && !r.called[at] {
			r.notes = append(r.notes, importer.Note{Place: at, Text: "the script did not reach this sp_add_job, so no job was made here"})
		}
	}
	return nil
}

var (
	addsJob       = regexp.MustCompile(`(?is)--[^\n]*|/\*.*?\*/|` + sqlString + `|\bEXEC(?:UTE)?\s+(?:@\w+\s*=\s*)?[\w.\[\]]*\b(sp_add_job)\b`)
	setvar        = regexp.MustCompile(`(?im)^[ \t]*:setvar[ \t]+(\w+)[ \t]+(?:"([^\r\n]*)"|(\S+))[^\r\n]*`)
	agentName     = regexp.MustCompile(`(?i)\bsp_(add|update|attach)_\w+`)
	namesJob      = regexp.MustCompile(`(?i)@job_name\s*=\s*N?'((?:[^']|'')*)'`)
	setsSomething = regexp.MustCompile(`(?i)^\s*(SET|DECLARE|SELECT|FETCH)\b[^@]*@|\bOUT(PUT)?\b`)
)

// withVariables fills in the sqlcmd variables that the script itself sets.
func withVariables(text string) string {
	settings := setvar.FindAllStringSubmatch(text, -1)
	text = setvar.ReplaceAllString(text, "")
	for _, m := range settings {
		text = regexp.MustCompile(`(?i)\$\(`+m[1]+`\)`).ReplaceAllLiteralString(text, m[2]+m[3])
	}
	return text
}

func (r *reading) skipped(passed queryengine.Skip) {
	s := skip{batch: r.batch}
	s.Place, s.Text = importer.Place{File: r.batch.File, Line: passed.Err.Line}, "passed over: "+firstSentence(passed.Err.Message)
	var jobName string
	switch statement := passed.Statement.(type) {
	case nil:
		s.Text, s.assigns = "the batch was passed over: "+passed.Err.Message, true
	case *tsql.Unread:
		s.procedure, s.assigns = agentName.FindString(statement.Text), setsSomething.MatchString(statement.Text)
		if m := namesJob.FindStringSubmatch(statement.Text); m != nil {
			jobName = strings.ReplaceAll(m[1], "''", "'")
		}
		if word := strings.ToUpper(statement.Text); strings.HasPrefix(word, "CREATE") || strings.HasPrefix(word, "ALTER") {
			s.procedure, s.assigns = "", false
		}
	case *tsql.Exec:
		s.procedure = agentName.FindString(statement.Name.Object)
		s.assigns = slices.ContainsFunc(statement.Args, func(a tsql.Arg) bool { return a.Output })
		for i, arg := range statement.Args {
			if literal, ok := arg.Value.(*tsql.Literal); ok && (key(arg.Name) == "@job_name" || arg.Name == "" && i == 1) {
				jobName = literal.Text
			}
		}
	case *tsql.Raiserror, *tsql.Throw:
		s.Text, s.assigns = "the script raised an error: "+passed.Err.Message, true
	case *tsql.SetVariable, *tsql.Declare, *tsql.Fetch, *tsql.If, *tsql.While, *tsql.ExecText:
		s.assigns = true
	case *tsql.Query:
		s.assigns = statement.FirstSelect().Items[0].Variable != ""
	}
	if s.procedure = strings.ToLower(s.procedure); s.procedure != "" {
		s.Text = s.procedure + " failed: " + passed.Err.Message
		if s.procedure == "sp_add_job" {
			r.called[s.Place], r.lastJob = true, ""
		} else if strings.Contains(s.procedure, "job") || strings.Contains(s.procedure, "schedule") {
			// A call that was never made has touched no job, so only its text can say which it meant.
			if s.job = r.lastJob; r.batchesOf[jobID(jobName)] != nil {
				s.job = jobID(jobName)
				r.batchesOf[s.job] = append(r.batchesOf[s.job], s.batch)
			}
		}
	}
	r.skips = append(r.skips, s)
}

// firstSentence drops the engine's advice, which is for those who run a script on it.
func firstSentence(message string) string {
	first, _, _ := strings.Cut(message, ". ")
	return strings.TrimSuffix(first, ".")
}

// explain adds to a job's notes the statements that it may have lost something by.
func (r *reading) explain(j *job, item *importer.Item) {
	id := j.Row["job_id"]
	var doubts []importer.Note
	for _, s := range r.skips {
		switch {
		case !slices.Contains(r.batchesOf[id], s.batch):
		case s.job == id && strings.HasSuffix(s.procedure, "jobstep"):
			// The other steps might do harm without this one.
			s.Verdict, s.Text, item.Spec = importer.CannotRun, "the job is left out, because "+s.Text, nil
			item.Notes = append(item.Notes, s.Note)
		case s.job == id:
			s.Verdict = importer.NeedsAttention
			item.Notes = append(item.Notes, s.Note)
		case s.assigns && s.procedure == "":
			doubts = append(doubts, s.Note)
		}
	}
	if doubts = fewest(doubts); len(doubts) > 0 {
		first := doubts[0]
		first.Verdict, first.Text = importer.NeedsAttention, "check the job, which may depend on what was "+strings.TrimPrefix(first.Text, "the batch was ")
		item.Notes = append(item.Notes, first)
	}
}

// fewest drops the repeats that a loop makes.
func fewest(notes []importer.Note) []importer.Note {
	seen := map[importer.Note]bool{}
	return slices.DeleteFunc(notes, func(n importer.Note) bool {
		defer func() { seen[n] = true }()
		return seen[n]
	})
}

// result translates all of an imported catalogue.
func (c *catalog) result(o importer.Options, explain func(*job, *importer.Item)) *importer.Result {
	result := &importer.Result{}
	t := &translation{catalog: c, Options: o, before: newCatalog(), importing: true}
	add := func(kind string, r row, spec any) *importer.Item {
		item := &importer.Item{Kind: kind, Name: r["name"], Place: r.place(), Spec: spec, Notes: fewest(t.notes)}
		result.Items, t.notes = append(result.Items, item), nil
		return item
	}
	jobs := inOrder(c.jobs)
	slices.SortStableFunc(jobs, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.Row[atColumn], b.Row[atColumn]), a.Row.int(lineColumn)-b.Row.int(lineColumn))
	})
	for _, j := range jobs {
		j = c.edit(j)
		j.closeGaps()
		enabled, served := j.Row.int("enabled") == 1, j.Row.has(serverColumn)
		item := add("task", j.Row, t.task(j, nil, o.NewTask(enabled && served)))
		switch {
		case len(j.Steps) == 0:
			item.Spec, item.Notes = nil, nil
			item.Note(importer.CannotRun, "it is left out, because it has no steps")
		case !served:
			item.Note(importer.NeedsAttention, "no sp_add_jobserver gave it a server, so Agent would not have run it, and it stays disabled")
		case !enabled:
			item.Note(importer.Ready, "it is disabled in Agent too")
		}
		if earlier := j.Row[replacesColumn]; earlier != "" {
			item.Note(importer.NeedsAttention, "it takes the place of the job of the same name at %s, which is left out", earlier)
		}
		if explain(j, item); item.Spec == nil {
			j.Steps = nil // so that no alert names it
		}
	}
	for _, r := range inOrder(c.alerts) {
		if why := measuredAdvice(r); why != "" {
			add("alert", r, nil).Note(importer.CannotRun, "%s", why)
			continue
		}
		add("alert", r, t.alert(r, nil, alerts.Alert{})).Note(importer.Ready, "it sees the errors of steps; for those of other connections, follow the server's log under logs")
	}
	for _, r := range inOrder(c.operators) {
		add("operator", r, t.operator(r, nil, notify.Operator{}))
	}
	return result
}
