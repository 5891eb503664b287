package web

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/tasks"
)

// start passes on only the parameters that were changed, since the daemon fills some that are not given.
func (d *Dashboard) start(r request) (reply, error) {
	ask := tasks.Request{Task: r.FormValue("task"), FromStep: r.FormValue("from_step"), Params: map[string]string{}}
	for key := range r.PostForm {
		if name, ok := strings.CutPrefix(key, "param."); ok && r.text(key) != r.text("default."+name) {
			ask.Params[name] = r.text(key)
		}
	}
	run, err := d.Tasks.Start(r.Context(), r.who, ask)
	return reply{Location: runURL(run.ID)}, err
}

func (d *Dashboard) stop(r request) (reply, error) {
	id, err := tasks.ParseRunID(r.FormValue("run"))
	if err == nil {
		_, err = d.Tasks.Stop(r.Context(), r.who, id)
	}
	return reply{Message: fmt.Sprintf("Run %d was told to stop.", id)}, err
}

func (d *Dashboard) rerun(r request) (reply, error) {
	id, err := tasks.ParseRunID(r.FormValue("run"))
	if err != nil {
		return reply{}, err
	}
	run, err := d.Tasks.Rerun(r.Context(), r.who, id)
	return reply{Location: runURL(run.ID)}, err
}

// changeTasks does one thing to each of several tasks, going on past those that refuse.
func (d *Dashboard) changeTasks(r request) (reply, error) {
	ctx, names, verb := r.Context(), r.PostForm["task"], r.FormValue("verb")
	change, known := map[string]func(name string) error{
		"started":  func(name string) error { return errOf(d.Tasks.Start(ctx, r.who, tasks.Request{Task: name})) },
		"stopped":  func(name string) error { return errOf(d.Tasks.StopTask(ctx, r.who, name)) },
		"enabled":  func(name string) error { return d.Tasks.SetEnabled(ctx, r.who, name, true) },
		"disabled": func(name string) error { return d.Tasks.SetEnabled(ctx, r.who, name, false) },
	}[verb]
	if !known || len(names) == 0 {
		return reply{}, fault.Invalid.Errorf("choose tasks, and what to do with them")
	}
	var refusals []error
	for _, name := range names {
		if err := change(name); err != nil {
			refusals = append(refusals, err)
		}
	}
	done := sentence(verb) + " " + count(len(names)-len(refusals), "task")
	if len(refusals) > 0 {
		return reply{}, fmt.Errorf("%s of %d: %w", done, len(names), errors.Join(refusals...))
	}
	return reply{Message: done + "."}, nil
}

func errOf[T any](_ T, err error) error { return err }

func (r request) target() tasks.Target {
	return tasks.Target{Task: r.FormValue("task"), Server: r.FormValue("server")}
}

// until reads a lengthField.
func (r request) until() (time.Time, error) {
	if text := r.FormValue("until"); text != "" {
		until, err := time.Parse(time.RFC3339, text)
		return until, usersFault(err)
	}
	length, err := time.ParseDuration(r.FormValue("for"))
	if err != nil {
		return time.Time{}, fault.Invalid.Errorf("%w", err)
	}
	return time.Now().Add(length), nil
}

func (d *Dashboard) pause(r request) (reply, error) {
	until, err := r.until()
	if err == nil {
		_, err = d.Tasks.Pause(r.Context(), r.who, r.target(), until)
	}
	return reply{Message: fmt.Sprintf("Paused %s.", r.target())}, err
}

func (d *Dashboard) resume(r request) (reply, error) {
	_, err := d.Tasks.Resume(r.Context(), r.who, r.target())
	return reply{Message: fmt.Sprintf("Resumed %s.", r.target())}, err
}

func (d *Dashboard) deleteDefinition(r request) (reply, error) {
	section, name := r.FormValue("section"), r.FormValue("name")
	err := d.Catalog.Delete(r.Context(), r.who, section, name)
	return reply{Message: fmt.Sprintf("Deleted %q.", name), Location: section}, err
}
