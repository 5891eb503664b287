package web

import (
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

const (
	// listedTrouble is how many of each kind of trouble the overview lists.
	listedTrouble = 5
	maxLanes      = 15
)

type overview struct {
	request
	// failures are the latest runs of the first tasks that failed.
	failures []tasks.Run
	running  []tasks.Entry
	pauses   []tasks.Pause

	hours     int
	lanes     []lane
	moreTasks bool
}

func (d *Dashboard) overviewPage(r request) (_ page, err error) {
	v := overview{request: r, hours: choose(r.query("hours") == "1", 1, 24)}
	for _, e := range firstOf(v.failed, listedTrouble) {
		// A run that has passed out of the history is not found.
		if run, err := d.Tasks.GetRun(r.who, e.Standing.LastRun.Run); err == nil {
			v.failures = append(v.failures, run)
		}
	}
	if v.running, err = d.runningTasks(r.who); err != nil {
		return page{}, err
	}
	if v.pauses, err = d.Tasks.Pauses(r.who); err != nil {
		return page{}, err
	}
	err = d.drawTimeline(&v)
	return page{title: "Overview", section: "./", body: v.body()}, err
}

// drawTimeline gives lanes to the tasks that failed or are running, and then to the first by name.
func (d *Dashboard) drawTimeline(v *overview) error {
	list, err := d.Tasks.List(v.who, "", store.Page{Limit: maxLanes})
	if err != nil {
		return err
	}
	v.moreTasks = list.Next != ""
	// While all have a lane, those that run keep their places.
	first := firstOf(v.failed, maxLanes)
	if v.moreTasks {
		first = slices.Concat(firstOf(first, maxLanes*2/3), without(slices.Clone(v.running), first))
	}
	rows, err := d.withRecent(v.who, firstOf(slices.Concat(first, without(list.Items, first)), maxLanes), laneRuns)
	now, reach := time.Now(), time.Duration(v.hours)*time.Hour
	for _, row := range rows {
		schedules, _ := d.Tasks.Schedules(v.who, row.Name) // one that cannot be read has no due times to draw
		v.lanes = append(v.lanes, drawLane(span{now.Add(-reach), now.Add(reach)}, row, schedules))
	}
	return err
}

func firstOf[T any](items []T, n int) []T { return items[:min(n, len(items))] }
