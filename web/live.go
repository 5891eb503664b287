package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/worker/hub"
)

const (
	// refreshGap is the least time between refreshes of a page, however busy the daemon is.
	refreshGap = 500 * time.Millisecond
	// heartbeat is the most, so that a browser can tell silence from a lost connection.
	heartbeat = 15 * time.Second
)

// live tells a page whenever it should fetch itself again.
func (d *Dashboard) live(w http.ResponseWriter, r request) error {
	tables := slices.Concat([]store.Named{eventlog.Changes, notify.Changes}, alerts.Changes, audit.Changes, hub.Changes)
	for _, kind := range d.Catalog.Kinds() {
		tables = append(tables, kind)
	}
	others, stop := d.DB.Watch(tables...)
	defer stop()
	runs, stop := d.Tasks.Watch()
	defer stop()

	stream := d.openStream(w, r)
	for health := d.Probes.Changed(); stream.send("changed", nil) && stream.rest(refreshGap); {
		select {
		case <-health:
			health = d.Probes.Changed()
		case <-others:
		case <-runs:
		case <-time.After(heartbeat):
		case <-r.Context().Done():
		}
	}
	return nil
}

// A stream sends server-sent events for as long as its session lasts.
type stream struct {
	d *Dashboard
	w http.ResponseWriter
	r request
}

func (d *Dashboard) openStream(w http.ResponseWriter, r request) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	return stream{d, w, r}
}

// send reports whether the stream is still open.
func (s stream) send(event string, data any) bool {
	if _, err := s.d.identify(s.r.Request); err != nil {
		return false
	}
	encoded, _ := json.Marshal(data) // plain structs always marshal
	if _, err := fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", event, encoded); err != nil {
		return false
	}
	return http.NewResponseController(s.w).Flush() == nil
}

// rest waits, and reports whether the stream is still open.
func (s stream) rest(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.r.Context().Done():
		return false
	}
}
