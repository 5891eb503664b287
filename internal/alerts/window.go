package alerts

import (
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
)

// windows holds, by an alert's id, the times in microseconds of the recent events that have not reached its count.
var windows = store.NewTable[[]int64]("alert-windows")

// belowCount is why no one hears of an event that only adds to a window.
const belowCount notify.Reason = "below the alert's count"

// fillWindow returns the events from the one that reaches the alert's count, if any does.
func fillWindow(tx *store.Tx, alert *Record, events []*eventlog.Event) []*eventlog.Event {
	m, key := alert.Spec.Match, store.ID(alert.ID)
	if m.Count <= 1 {
		return events
	}
	times, _ := windows.Get(tx, key)
	oldest := events[0].Time.Add(-time.Duration(m.Within)).UnixMicro()
	times = slices.DeleteFunc(times, func(t int64) bool { return t < oldest })
	var short []uint64
	for ; len(events) > 0 && len(times)+1 < m.Count; events = events[1:] {
		times, short = append(times, events[0].Time.UnixMicro()), append(short, events[0].ID)
	}
	notify.Withhold(tx, belowCount, alert.Name, short...)
	if len(events) == 0 {
		windows.Put(tx, key, times)
	} else {
		windows.Delete(tx, key)
	}
	return events
}
