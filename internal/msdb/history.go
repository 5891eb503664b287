package msdb

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// The values of run_status and last_run_outcome.
const (
	failed = iota
	succeeded
	retried
	cancelled
	inProgress
	unknownOutcome
)

// rowsPerRun spaces instance_id: a run has the ids from its own times this, and the last of them is its outcome's.
const rowsPerRun = 1000

const historyColumns = `instance_id bigint, job_id guid, step_id, step_name name, sql_message_id, sql_severity, message text, run_status,
	run_date, run_time, run_duration, operator_id_emailed, operator_id_netsent, operator_id_paged, retries_attempted, server name`

func pageAt(cursor string) store.Page { return store.Page{Limit: store.MaxLimit, Cursor: cursor} }

// historyPage returns the rows of some runs, newest first.
func (v *view) historyPage(cursor string) ([]row, string, error) { return v.historyOf("", cursor) }

func (v *view) historyOf(task, cursor string) (rows []row, next string, _ error) {
	page, err := v.live.Tasks.ListRuns(v.live.caller.Author, tasks.Filter{Task: task}, pageAt(cursor))
	for i := range page.Items {
		if j := v.jobs[key(page.Items[i].Task)]; j != nil {
			own := v.runRows(j, &page.Items[i])
			slices.Reverse(own)
			rows = append(rows, own...)
		}
	}
	return rows, page.Next, err
}

// began reports whether Agent would have any history for the run. It has none for one that waits, or for times that did not run.
func began(run *tasks.Run) bool {
	return run.StartedAt != nil || run.Status.IsFailure() && run.Status != tasks.Missed
}

// runRows returns a run's history as Agent writes it: each step that has ended, after its retries, and then the outcome.
func (v *view) runRows(j *job, run *tasks.Run) (rows []row) {
	if !began(run) {
		return nil
	}
	add := func(seq, id int, name, message string, status, retries int, start time.Time, took time.Duration) {
		date, clock := dateAndTime(start)
		r := row{
			"instance_id": fmt.Sprint(run.ID*rowsPerRun + uint64(seq)), "job_id": j.Row["job_id"], "job_name": j.Row["name"], "step_id": itoa(id),
			"step_name": name, "message": message, "run_status": itoa(status), "run_date": date, "run_time": clock, "run_duration": hhmmss(took),
			"retries_attempted": itoa(retries), "server": v.server, "sql_message_id": "0", "sql_severity": "0",
			"operator_id_emailed": "0", "operator_id_netsent": "0", "operator_id_paged": "0",
		}
		if m := sqlError.FindStringSubmatch(message); m != nil && id > 0 {
			r["sql_message_id"], r["sql_severity"] = m[1], m[2]
		}
		rows = append(rows, r)
	}
	last := ""
	for _, i := range endedSteps(run) {
		s, retries := &run.Steps[i], retriesOf(j, &run.Steps[i])
		for try := 0; try < retries && len(rows) < rowsPerRun/2; try++ {
			add(len(rows), i+1, s.Name, "The step failed, and was tried again.", retried, try, *s.StartedAt, 0)
		}
		add(min(len(rows), rowsPerRun-2), i+1, s.Name, sentences(cmp.Or(s.Error, s.Note), "The step "+verb(s.Status)+"."),
			statusOf(s.Status), retries, *s.StartedAt, cmp.Or(s.FinishedAt, run.FinishedAt, s.StartedAt).Sub(*s.StartedAt))
		last = fmt.Sprintf("The last step to run was step %d (%s).", i+1, s.Name)
	}
	if run.Status.Ended() {
		message := sentences("The job "+verb(run.Status)+".", "The Job was invoked by "+invoker(run)+".", last, run.Error)
		add(rowsPerRun-1, 0, "(Job outcome)", message, statusOf(run.Status), 0, *cmp.Or(run.StartedAt, &run.QueuedAt), run.Duration())
	}
	return rows
}

var sqlError = regexp.MustCompile(`\bMsg (\d{1,9}), Level (\d{1,2})\b`)

// endedSteps returns the positions of the steps that ran, in the order in which they ended.
func endedSteps(run *tasks.Run) (ended []int) {
	for i, s := range run.Steps {
		if s.Status.Ended() && s.Status != tasks.Skipped && s.StartedAt != nil {
			ended = append(ended, i)
		}
	}
	end := func(i int) time.Time { return *cmp.Or(run.Steps[i].FinishedAt, run.FinishedAt, run.Steps[i].StartedAt) }
	slices.SortStableFunc(ended, func(a, b int) int { return end(a).Compare(end(b)) })
	return ended
}

// retriesOf counts a step's further attempts, but for those that only a goto can have led to.
func retriesOf(j *job, s *tasks.StepRun) int {
	for _, r := range j.Steps {
		if key(r["step_name"]) == key(s.Name) {
			return max(0, min(s.Attempts-1, r.int("retry_attempts")))
		}
	}
	return max(0, s.Attempts-1)
}

func statusOf(status tasks.Status) int {
	switch status {
	case tasks.Succeeded:
		return succeeded
	case tasks.Stopped:
		return cancelled
	}
	return failed
}

func verb(status tasks.Status) string {
	return [...]string{failed: "failed", succeeded: "succeeded", cancelled: "was stopped prior to completion"}[statusOf(status)]
}

func invoker(run *tasks.Run) string {
	switch source := sourceOf(run); source {
	case byUser:
		return "User " + cmp.Or(run.StartedBy, string(run.Trigger))
	default:
		return [...]string{bySchedule: "Schedule", byAlert: "Alert", byBoot: "Start Sequence", byIdle: "Idle Schedule"}[source]
	}
}

// The values of run_requested_source.
const (
	bySchedule = 1
	byAlert    = 2
	byBoot     = 3
	byUser     = 4
	byIdle     = 6
)

func sourceOf(run *tasks.Run) int {
	sources := map[tasks.Trigger]int{tasks.BySchedule: bySchedule, tasks.ByAlert: byAlert, tasks.ByStartup: byBoot, tasks.ByIdle: byIdle}
	return cmp.Or(sources[run.Trigger], byUser)
}

func sentences(parts ...string) (text string) {
	for _, part := range parts {
		if text != "" && part != "" {
			text += "  "
		}
		text += part
	}
	return text
}

// Times are shown on the machine's clock, as GETDATE's is.

func dateAndTime(at time.Time) (yyyymmdd, hhmmss string) {
	if at.IsZero() {
		return "0", "0"
	}
	at = at.Local()
	return at.Format(dateLayout), itoa(at.Hour()*10000 + at.Minute()*100 + at.Second())
}

func dateTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format("2006-01-02T15:04:05.000")
}

// hhmmss writes a duration as Agent does. Its hours may pass 23.
func hhmmss(d time.Duration) string {
	seconds := int(d / time.Second)
	return itoa(seconds/3600*10000 + seconds/60%60*100 + seconds%60)
}
