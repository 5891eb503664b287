package importer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/schedule"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/tasks/step"
)

// A Reader runs a query on the old scheduler's server. A row has its columns' names in lower case, and lacks those that are NULL.
type Reader func(query string) ([]map[string]string, error)

// ReaderOf reads from a source.
func ReaderOf(ctx context.Context, source connector.Source) Reader {
	return func(query string) ([]map[string]string, error) {
		result, err := source.Query(ctx, connector.Statement{SQL: query})
		if err != nil {
			return nil, err
		}
		columns := result.Columns()
		values, err := connector.Collect(result, nil)
		return Rows(columns, values), err
	}
}

// Rows gives values as a Reader does.
func Rows(columns []types.Column, values [][]types.Value) []map[string]string {
	rows := make([]map[string]string, len(values))
	for i := range values {
		rows[i] = map[string]string{}
		for j, value := range values[i] {
			if !value.IsNull() {
				rows[i][strings.ToLower(columns[j].Name)] = value.String()
			}
		}
	}
	return rows
}

// PGCron makes a task of each of pg_cron's jobs that the login can see. from names the server in the report.
func PGCron(read Reader, from string, o Options) (*Result, error) {
	jobs, err := read(`SELECT j.*, current_user::text AS reader, current_setting('cron.timezone', true) AS zone FROM cron.job j ORDER BY jobid`)
	if err != nil {
		return nil, fmt.Errorf("read cron.job, which is in the database that pg_cron was installed in: %w", err)
	}
	result, names := &Result{}, Names{}
	for _, job := range jobs {
		item := &Item{Kind: "task", Name: names.Unique(cmp.Or(job["jobname"], "pg_cron job "+job["jobid"])), Place: Place{File: from}}
		result.Items = append(result.Items, item)
		// pg_cron writes the last day of the month as $, and short intervals as "30 seconds".
		text := strings.ReplaceAll(job["schedule"], "$", "L")
		if strings.Contains(strings.ToLower(text), "second") {
			text = "every " + text
		}
		var when schedule.Spec
		if err := when.ParseShort(text); err != nil {
			item.Note(CannotRun, "%v", err)
			continue
		}
		task := o.NewTask(job["active"] == "1")
		task.Timezone, task.Owner = cmp.Or(task.Timezone, strings.Replace(job["zone"], "GMT", "UTC", 1), "UTC"), job["username"]
		task.Schedules, task.Overlap = []schedule.Spec{when}, tasks.Queue
		task.Steps = []tasks.Step{{Name: "run", Spec: step.Spec{SQL: job["command"], Server: o.Server, Database: job["database"]}}}
		item.Spec = task
		if job["active"] != "1" {
			item.Note(Ready, "it is not active in pg_cron")
		}
		if job["username"] != job["reader"] {
			item.Note(NeedsAttention, "pg_cron ran it as %s, and Executive uses the server's login", job["username"])
		}
		if node := job["nodename"]; node != "" && node != "localhost" && !strings.HasPrefix(node, "/") {
			item.Note(NeedsAttention, "pg_cron ran it on the node %s", node)
		}
		if HoldsPassword(job["command"]) {
			item.Note(NeedsAttention, PasswordAdvice)
		}
	}
	return result, nil
}
