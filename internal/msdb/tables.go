package msdb

import (
	"cmp"
	"strings"
)

const (
	jobColumns = `job_id guid, originating_server_id, name name, enabled tinyint, description text, start_step_id, category_id,
		owner_sid varbinary(512), notify_level_eventlog, notify_level_email, notify_level_netsend, notify_level_page, notify_email_operator_id,
		notify_netsend_operator_id, notify_page_operator_id, delete_level, date_created datetime, date_modified datetime, version_number`
	stepColumns = `step_id, step_name name, subsystem name, command text, flags, additional_parameters text, cmdexec_success_code,
		on_success_action tinyint, on_success_step_id, on_fail_action tinyint, on_fail_step_id, server name, database_name name,
		database_user_name name, retry_attempts, retry_interval, os_run_priority, output_file_name text, last_run_outcome,
		last_run_duration, last_run_retries, last_run_date, last_run_time, proxy_id`
	timingColumns = `enabled, freq_type, freq_interval, freq_subday_type, freq_subday_interval, freq_relative_interval, freq_recurrence_factor,
		active_start_date, active_end_date, active_start_time, active_end_time, date_created datetime`
	operatorColumns = `id, name name, enabled tinyint, email_address text, last_email_date, last_email_time, pager_address text, last_pager_date,
		last_pager_time, weekday_pager_start_time, weekday_pager_end_time, saturday_pager_start_time, saturday_pager_end_time,
		sunday_pager_start_time, sunday_pager_end_time, pager_days tinyint, netsend_address text, last_netsend_date, last_netsend_time, category_id`
	alertColumns = `id, name name, event_source name, event_category_id, event_id, message_id, severity, enabled tinyint, delay_between_responses,
		last_occurrence_date, last_occurrence_time, last_response_date, last_response_time, notification_message text,
		include_event_description tinyint, database_name name, event_description_keyword text, occurrence_count, count_reset_date,
		count_reset_time, job_id guid, has_notification, flags, performance_condition text, category_id`
)

var tables = map[string]table{
	"sysjobs":          {columnsOf(jobColumns), (*view).jobRows},
	"sysjobs_view":     {columnsOf(jobColumns + ", originating_server name, master_server"), (*view).jobRows},
	"sysjobsteps":      {columnsOf("job_id guid, " + stepColumns + ", step_uid guid"), (*view).stepRows},
	"sysjobschedules":  {columnsOf("schedule_id, job_id guid, next_run_date, next_run_time"), (*view).jobScheduleRows},
	"sysjobservers":    {columnsOf("job_id guid, server_id, last_run_outcome tinyint, last_outcome_message text, last_run_date, last_run_time, last_run_duration"), (*view).jobServerRows},
	"syscategories":    {columnsOf("category_id, category_class, category_type tinyint, name name"), (*view).categoryRows},
	"sysoperators":     {columnsOf(operatorColumns), (*view).operatorRows},
	"sysalerts":        {columnsOf(alertColumns), (*view).alertRows},
	"sysnotifications": {columnsOf("alert_id, operator_id, notification_method tinyint"), (*view).notificationRows},
	"sysschedules": {columnsOf("schedule_id, schedule_uid guid, originating_server_id, name name, owner_sid varbinary(512), " + timingColumns +
		", date_modified datetime, version_number"), (*view).scheduleRows},
}

func (v *view) jobRows() (rows []row, _ error) {
	for _, j := range inOrder(v.jobs) {
		r := j.Row.with(row{
			"originating_server_id": "0", "master_server": "0", "owner_sid": j.Row["owner_login_name"],
			"description": cmp.Or(j.Row["description"], "No description available."),
			"category_id": cmp.Or(v.categories[categoryKey(jobClass, j.Row["category_name"])]["category_id"], "0"),
		})
		for _, medium := range media {
			r["notify_"+medium+"_operator_id"] = idOf(r[operatorColumn(medium)])
		}
		rows = append(rows, r)
	}
	return rows, nil
}

var neverRan = rowOf("last_run_outcome=0 last_run_duration=0 last_run_retries=0 last_run_date=0 last_run_time=0")

func (v *view) stepRows() (rows []row, _ error) {
	for _, j := range inOrder(v.jobs) {
		last, err := v.lastOutcomes(j)
		if err != nil {
			return nil, err
		}
		for i, s := range j.Steps {
			id := j.Row["job_id"]
			rows = append(rows, s.with(neverRan, last[key(s["step_name"])], row{"job_id": id, "step_id": itoa(i + 1), "step_uid": jobID(id + s["step_name"])}))
		}
	}
	return rows, nil
}

func (v *view) jobServerRows() (rows []row, _ error) {
	for _, j := range inOrder(v.jobs) {
		last, err := v.lastOutcomes(j)
		if err != nil {
			return nil, err
		}
		if j.Row.has(serverColumn) {
			rows = append(rows, neverRan.with(row{"job_id": j.Row["job_id"], "server_id": "0", "last_run_outcome": itoa(unknownOutcome)}, last[""]))
		}
	}
	return rows, nil
}

func (v *view) scheduleRows() (rows []row, _ error) {
	for _, s := range inOrder(v.schedules) {
		rows = append(rows, s.with(row{"originating_server_id": "0", "version_number": "1", "owner_sid": s["owner_login_name"]}))
	}
	return rows, nil
}

func (v *view) jobScheduleRows() (rows []row, _ error) {
	for _, j := range inOrder(v.jobs) {
		next := v.nextRuns(j)
		for _, id := range j.Schedules {
			rows = append(rows, row{"schedule_id": id, "job_id": j.Row["job_id"], "next_run_date": "0", "next_run_time": "0"}.with(next[id]))
		}
	}
	return rows, nil
}

func (v *view) categoryRows() ([]row, error) { return inOrder(v.categories), nil }

func (v *view) operatorRows() (rows []row, _ error) {
	for _, o := range inOrder(v.operators) {
		if !o.has(placeholderColumn) {
			rows = append(rows, o.with(row{"id": idOf(o["name"]), "category_id": "99"}))
		}
	}
	return rows, nil
}

func (v *view) alertRows() (rows []row, _ error) {
	for _, a := range inOrder(v.alerts) {
		rows = append(rows, a.with(row{
			"id": idOf(a["name"]), "event_source": "MSSQLSERVER", "category_id": "98", "flags": "0",
			"include_event_description": a["include_event_description_in"], "has_notification": itoa(len(v.notified(a))),
		}))
	}
	return rows, nil
}

func (v *view) notificationRows() (rows []row, _ error) {
	for _, a := range inOrder(v.alerts) {
		for column, method := range a {
			if operator, ok := strings.CutPrefix(column, notifyPrefix); ok {
				rows = append(rows, row{"alert_id": idOf(a["name"]), "operator_id": idOf(operator), "notification_method": method})
			}
		}
	}
	return rows, nil
}
