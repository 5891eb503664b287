package msdb

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// What follows a step.
const (
	quitWithSuccess = 1 + iota
	quitWithFailure
	goToNext
	goToStep
)

var (
	jobDefaults  = rowOf("enabled=1 start_step_id=1 notify_level_eventlog=2 notify_level_email=0 notify_level_netsend=0 notify_level_page=0 delete_level=0")
	stepDefaults = rowOf(`subsystem=TSQL cmdexec_success_code=0 on_success_action=1 on_success_step_id=0 on_fail_action=2 on_fail_step_id=0
		retry_attempts=0 retry_interval=0 os_run_priority=0 flags=0`)
	// media are the ways in which a job tells an operator, as its columns name them.
	media = []string{"email", "page", "netsend"}
)

func operatorColumn(medium string) string { return "notify_" + medium + "_operator_name" }

// findJob returns the job that @job_id or @job_name gives.
func (c *catalog) findJob(args row) (*job, error) {
	if args.has("job_id") == args.has("job_name") {
		return nil, types.Errorf(14294, "Supply either @job_id or @job_name to identify the job.")
	}
	parameter, j := "job_name", c.jobs[key(args["job_name"])]
	if args.has("job_id") {
		parameter, j = "job_id", c.jobWithID(args["job_id"])
	}
	if j == nil {
		return nil, missing(parameter, args[parameter])
	}
	return j, nil
}

// job returns a copy of the call's job, to be changed.
func (e *editing) job() (*job, error) {
	j, err := e.findJob(e.args)
	if err != nil {
		return nil, err
	}
	e.touched = e.edit(j)
	return e.touched, nil
}

func (e *editing) addJob() error {
	name, err := e.newName("job_name", e.jobs[key(e.args["job_name"])] != nil)
	if err != nil {
		return err
	}
	id, earlier := jobID(name), e.jobs[key(name)]
	delete(e.jobs, key(name))
	for e.jobWithID(id) != nil { // a job that has been renamed keeps its id
		id = jobID(id)
	}
	j := &job{Row: jobDefaults.with(e.origin, row{"name": name, "job_id": id, "owner_login_name": e.user})}
	if earlier != nil {
		j.Row[replacesColumn] = earlier.Row.place().String()
	}
	for _, category := range e.categories {
		if category["category_id"] == e.args["category_id"] {
			j.Row["category_name"] = category["name"]
		}
	}
	e.jobs[key(name)], e.touched, e.latest = j, j, key(name)
	e.output("job_id", id)
	return e.setJob(j)
}

func (e *editing) updateJob() error {
	j, err := e.job()
	if err != nil {
		return err
	}
	k, err := rename(e, e.jobs, j.Row)
	if err != nil {
		return err
	}
	e.jobs[k] = j
	return e.setJob(j)
}

func (e *editing) setJob(j *job) error {
	maps.Copy(j.Row, e.args.without("job_id", "job_name", "new_name", "category_id"))
	if strings.EqualFold(j.Row["category_name"], "[DEFAULT]") {
		delete(j.Row, "category_name")
	}
	j.Row["category_name"] = e.category(jobClass, j.Row["category_name"])["name"]
	for _, medium := range media {
		column := operatorColumn(medium)
		if name := e.args[column]; name != "" && e.operators[key(name)] == nil && !e.importing {
			return missing(column, name)
		}
	}
	return cmp.Or(e.within(0, 1, "enabled"), e.within(0, 3, "notify_level_eventlog", "notify_level_email", "notify_level_netsend", "notify_level_page", "delete_level"))
}

func (e *editing) deleteJob() error {
	j, err := e.findJob(e.args)
	if err != nil {
		return e.unlessImporting(err)
	}
	delete(e.jobs, key(j.Row["name"]))
	for k, alert := range e.alerts {
		if alert["job_id"] == j.Row["job_id"] {
			e.alerts[k] = alert.with(row{"job_id": noJob})
		}
	}
	if e.args.int("delete_unused_schedule") == 1 {
		e.dropUnused(j.Schedules...)
	}
	return nil
}

// unlessImporting lets a script begin by deleting what only its own server has.
func (e *editing) unlessImporting(err error) error {
	if e.importing {
		return nil
	}
	return err
}

func (e *editing) addJobServer() error {
	j, err := e.job()
	if err == nil {
		j.Row[serverColumn] = cmp.Or(e.args["server_name"], "(local)")
	}
	return err
}

func (e *editing) deleteJobServer() error {
	j, err := e.job()
	if err == nil {
		delete(j.Row, serverColumn)
	}
	return err
}

// mostStepID is the highest number that an import takes for a step that follows a gap.
const mostStepID = 1000

func (j *job) hasStep(id int) bool {
	return id >= 1 && id <= len(j.Steps) && !j.Steps[id-1].has(gapColumn)
}

// closeGaps numbers the steps in order. A jump to none gets the negative of its number, so that it lands on no other.
func (j *job) closeGaps() {
	for i, s := range j.Steps {
		for _, column := range []string{"on_success_step_id", "on_fail_step_id"} {
			if target := s.int(column); target > 0 && !j.hasStep(target) {
				j.Steps[i] = j.Steps[i].with(row{column: itoa(-target)})
			}
		}
	}
	for id := len(j.Steps); id >= 1; id-- {
		if !j.hasStep(id) {
			j.Steps = slices.Delete(j.Steps, id-1, id)
			j.renumber(id, -1)
		}
	}
}

func (e *editing) addStep() error {
	j, err := e.job()
	if err != nil {
		return err
	}
	id := cmp.Or(e.args.int("step_id"), len(j.Steps)+1)
	// Edited dumps leave gaps in the numbers, and their jumps go by those numbers.
	for e.importing && id <= mostStepID && id > len(j.Steps)+1 {
		j.Steps = append(j.Steps, row{gapColumn: "1"})
	}
	if id < 1 || id > len(j.Steps)+1 {
		return invalid("step_id", "1.."+itoa(len(j.Steps)+1))
	}
	if _, err := e.newName("step_name", false); err != nil {
		return err
	}
	if id <= len(j.Steps) && j.Steps[id-1].has(gapColumn) {
		j.Steps = slices.Delete(j.Steps, id-1, id)
	} else if id <= len(j.Steps) {
		j.renumber(id, +1)
	}
	j.Steps = slices.Insert(j.Steps, id-1, stepDefaults.with(e.origin))
	return e.setStep(j, id)
}

func (e *editing) updateStep() error {
	j, err := e.job()
	if err != nil {
		return err
	}
	id := e.args.int("step_id")
	if !j.hasStep(id) {
		return invalid("step_id", "1.."+itoa(len(j.Steps)))
	}
	return e.setStep(j, id)
}

func (e *editing) setStep(j *job, id int) error {
	s := j.Steps[id-1].with(e.args.without("job_id", "job_name", "step_id", "step_uid"))
	j.Steps[id-1] = s
	for i, other := range j.Steps {
		if i != id-1 && key(other["step_name"]) == key(s["step_name"]) && !e.importing {
			return taken("step_name", s["step_name"])
		}
	}
	return cmp.Or(e.within(quitWithSuccess, goToStep, "on_success_action", "on_fail_action"), e.within(0, math.MaxInt32, "retry_attempts"), e.within(0, 1<<20, "retry_interval"))
}

func (e *editing) deleteStep() error {
	j, err := e.job()
	switch id := e.args.int("step_id"); {
	case err != nil:
		return err
	case id < 0 || id > len(j.Steps):
		return invalid("step_id", "0 (all steps) .."+itoa(len(j.Steps)))
	case id == 0:
		j.Steps = nil
	default:
		j.Steps = slices.Delete(j.Steps, id-1, id)
		j.renumber(id, -1)
	}
	return nil
}

// renumber keeps jumps at their steps when one is put in at id, or taken out. A jump to that one quits instead.
func (j *job) renumber(id, by int) {
	for i, s := range j.Steps {
		for outcome, quit := range map[string]int{"on_success": quitWithSuccess, "on_fail": quitWithFailure} {
			switch target := s.int(outcome + "_step_id"); {
			case target == id && by < 0 && s.int(outcome+"_action") == goToStep:
				s = s.with(row{outcome + "_action": itoa(quit), outcome + "_step_id": "0"})
			case target >= id:
				s = s.with(row{outcome + "_step_id": itoa(target + by)})
			}
		}
		j.Steps[i] = s
	}
	if start := j.Row.int("start_step_id"); start > id || start == id && by > 0 && id > 1 {
		j.Row["start_step_id"] = itoa(start + by)
	}
}

// addOldTask is sp_addtask of SQL Server 6, whose task is a job with one step and at most one schedule.
func (e *editing) addOldTask() error {
	old := e.args
	as := func(run func() error, pairs string) error {
		e.args = row{}
		for parameter, from := range rowOf("job_name=name " + pairs) {
			if old.has(from) {
				e.args[parameter] = old[from]
			}
		}
		return run()
	}
	const onDemand = 2
	err := cmp.Or(
		as(e.addJob, `enabled=enabled description=description category_name=category_name notify_level_eventlog=loghistcompletionlevel
			notify_level_email=emailcompletionlevel notify_email_operator_name=emailoperatorname`),
		as(e.addStep, `step_name=name subsystem=subsystem command=command server=server database_name=databasename database_user_name=username
			retry_attempts=retryattempts retry_interval=retrydelay cmdexec_success_code=cmdexecsuccesscode`),
		as(e.addJobServer, ""))
	if err != nil || old.int("freqtype") == onDemand {
		return err
	}
	return as(e.addJobSchedule, `name=name freq_type=freqtype freq_interval=freqinterval freq_subday_type=freqsubtype
		freq_subday_interval=freqsubinterval freq_relative_interval=freqrelativeinterval freq_recurrence_factor=freqrecurrencefactor
		active_start_date=activestartdate active_end_date=activeenddate active_start_time=activestarttimeofday active_end_time=activeendtimeofday`)
}
