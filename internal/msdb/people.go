package msdb

import (
	"cmp"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

var (
	operatorDefaults = rowOf(`enabled=1 pager_days=0 weekday_pager_start_time=90000 weekday_pager_end_time=180000
		saturday_pager_start_time=90000 saturday_pager_end_time=180000 sunday_pager_start_time=90000 sunday_pager_end_time=180000`)
	alertDefaults = rowOf("enabled=1 message_id=0 severity=0 delay_between_responses=0 include_event_description_in=0 job_id=" + noJob)
)

const (
	failsafeColumn = "_failsafe"
	// notifyPrefix, before an operator's key, is the column of an alert that holds the notification method.
	notifyPrefix = "_notify "
)

func (e *editing) addOperator() error { return e.add(e.operators, operatorDefaults) }

func (e *editing) add(rows map[string]row, defaults row) error {
	name, err := e.newName("name", rows[key(e.args["name"])] != nil)
	if err == nil {
		rows[key(name)] = defaults.with(e.origin, e.args, row{"name": name})
	}
	return cmp.Or(err, e.within(0, 1, "enabled"))
}

// update changes the row that @name gives, and returns its new key.
func (e *editing) update(rows map[string]row) (string, error) {
	r, err := e.named(rows, "name")
	if err != nil {
		return "", err
	}
	r = r.with(e.args.without("name", "new_name"))
	k, err := rename(e, rows, r)
	if err == nil {
		rows[k] = r
	}
	return k, cmp.Or(err, e.within(0, 1, "enabled"))
}

func (e *editing) updateOperator() error {
	k, err := e.update(e.operators)
	if err == nil && k != key(e.args["name"]) {
		e.reassign(e.args["name"], e.args["new_name"])
	}
	return err
}

func (e *editing) deleteOperator() error {
	if _, err := e.named(e.operators, "name"); err != nil {
		return e.unlessImporting(err)
	}
	delete(e.operators, key(e.args["name"]))
	if _, err := e.named(e.operators, "reassign_to_operator"); err != nil && e.args.has("reassign_to_operator") {
		return err
	}
	e.reassign(e.args["name"], e.args["reassign_to_operator"])
	return nil
}

// reassign sends to another operator, or to none, what went to one.
func (e *editing) reassign(from, to string) {
	for _, j := range inOrder(e.jobs) {
		for _, medium := range media {
			if column := operatorColumn(medium); key(j.Row[column]) == key(from) {
				j = e.edit(j)
				j.Row[column] = to
			}
		}
	}
	for k, alert := range e.alerts {
		if column := notifyPrefix + key(from); alert.has(column) {
			if e.alerts[k] = alert.without(column); to != "" {
				e.alerts[k][notifyPrefix+key(to)] = alert[column]
			}
		}
	}
}

func (e *editing) setFailsafe() error {
	if !e.args.has("failsafeoperator") {
		return nil
	}
	name := e.args["failsafeoperator"]
	if err := e.needOperator("failsafeoperator"); err != nil && name != "" {
		return err
	}
	for k, operator := range e.operators {
		if k == key(name) {
			e.operators[k] = operator.with(row{failsafeColumn: "1"})
		} else if operator.has(failsafeColumn) {
			e.operators[k] = operator.without(failsafeColumn)
		}
	}
	return nil
}

// placeholderColumn marks an operator that an import found named but not defined.
const placeholderColumn = "_placeholder"

// needOperator checks the operator that an argument names. An import holds its place instead.
func (e *editing) needOperator(parameter string) error {
	_, err := e.named(e.operators, parameter)
	if name := e.args[parameter]; err != nil && e.importing && key(name) != "" {
		e.holdPlace(name, e.origin)
		return nil
	}
	return err
}

func (c *catalog) holdPlace(operator string, at row) {
	c.operators[key(operator)] = row{"name": strings.TrimSpace(operator), placeholderColumn: "1", atColumn: at[atColumn], lineColumn: at[lineColumn]}
}

func (e *editing) addAlert() error {
	if err := cmp.Or(e.findResponse(), e.add(e.alerts, alertDefaults)); err != nil {
		return err
	}
	return e.checkAlert(e.alerts[key(e.args["name"])])
}

func (e *editing) updateAlert() error {
	if err := e.findResponse(); err != nil {
		return err
	}
	k, err := e.update(e.alerts)
	if err != nil {
		return err
	}
	return e.checkAlert(e.alerts[k])
}

// findResponse leaves an alert's job in @job_id alone. An import keeps a name that it cannot find yet.
func (e *editing) findResponse() error {
	if e.args["job_id"] == noJob && e.args["job_name"] != "" {
		delete(e.args, "job_id")
	}
	if e.args["job_name"] == "" && cmp.Or(e.args["job_id"], noJob) == noJob {
		if e.args.has("job_name") {
			e.args["job_id"] = noJob
		}
		return nil
	}
	j, err := e.findJob(e.args)
	if err != nil {
		return e.unlessImporting(err)
	}
	e.args["job_id"], e.args["job_name"] = j.Row["job_id"], ""
	return nil
}

func (e *editing) checkAlert(a row) error {
	switch measured := a["performance_condition"] != "" || a["wmi_query"] != ""; {
	case measured && !e.importing:
		return types.Errorf(40517, "Alerts on performance conditions and WMI events are not supported. Define an alert with a check instead.")
	case !measured && !a.has(nativeColumn) && (a.int("message_id") == 0) == (a.int("severity") == 0):
		return types.Errorf(14500, "Supply either a non-zero message ID or a non-zero severity.")
	}
	return e.within(0, 25, "severity")
}

func (e *editing) deleteAlert() error {
	_, err := e.named(e.alerts, "name")
	delete(e.alerts, key(e.args["name"]))
	return e.unlessImporting(err)
}

// notify adds or changes a notification or, without a method, deletes it.
func (e *editing) notify() error {
	alert, err := e.named(e.alerts, "alert_name")
	if err = cmp.Or(err, e.needOperator("operator_name"), e.within(1, 7, "notification_method")); err != nil {
		return err
	}
	column := notifyPrefix + key(e.args["operator_name"])
	if alert = alert.without(column); e.args.has("notification_method") {
		alert[column] = e.args["notification_method"]
	}
	e.alerts[key(alert["name"])] = alert
	return nil
}

// notified returns the rows of the operators whom an alert tells.
func (c *catalog) notified(alert row) (operators []row) {
	for _, operator := range inOrder(c.operators) {
		if alert.has(notifyPrefix + key(operator["name"])) {
			operators = append(operators, operator)
		}
	}
	return operators
}

func classOf(args row) (int, error) {
	if class := 1 + slices.Index([]string{"JOB", "ALERT", "OPERATOR"}, strings.ToUpper(strings.TrimSpace(args["class"]))); class > 0 {
		return class, nil
	}
	return 0, invalid("class", "JOB, ALERT, OPERATOR")
}

func (e *editing) addCategory() error {
	class, err := classOf(e.args)
	if err == nil {
		_, err = e.newName("name", e.categories[categoryKey(class, e.args["name"])] != nil)
	}
	if err == nil {
		e.category(class, e.args["name"])
	}
	return err
}

func (e *editing) updateCategory() error { return e.replaceCategory(e.args["new_name"]) }

func (e *editing) deleteCategory() error { return e.unlessImporting(e.replaceCategory(uncategorized)) }

func (e *editing) replaceCategory(by string) error {
	class, err := classOf(e.args)
	old := categoryKey(class, e.args["name"])
	switch category := e.categories[old]; {
	case err != nil:
		return err
	case category == nil:
		return missing("name", e.args["name"])
	case category.int("category_id") < 100:
		return types.Errorf(14276, "'%s' is a permanent category and cannot be changed.", category["name"])
	case by != uncategorized && e.categories[categoryKey(class, by)] != nil:
		return taken("new_name", by)
	case by != uncategorized:
		e.categories[categoryKey(class, by)] = category.with(row{"name": by})
	}
	delete(e.categories, old)
	for _, j := range inOrder(e.jobs) {
		if categoryKey(jobClass, j.Row["category_name"]) == old {
			e.edit(j).Row["category_name"] = by
		}
	}
	return nil
}
