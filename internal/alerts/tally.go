package alerts

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
)

// A tally is the repeats in one batch of events. It commits with the batch, and
// is added to its incidents a moment later. It then stays, as long as its
// events do, to explain why no one was told of them.
type tally []mark

// A mark says that an event was counted in an incident.
type mark struct{ event, incident uint64 }

var (
	// tallies are keyed by the id of their batch's last event.
	tallies = store.NewLog[tally]("alert-tallies")
	// settledUpTo is the key of the last tally that the incidents include.
	settledUpTo = store.NewValue[uint64]("alert-tallies-settled")
)

// AppendRecord writes each mark as its difference from the one before.
func (t *tally) AppendRecord(buf []byte) []byte {
	buf = slices.Grow(buf, 4*len(*t)+16)
	var last mark
	for _, m := range *t {
		buf = binary.AppendVarint(binary.AppendVarint(buf, int64(m.event-last.event)), int64(m.incident-last.incident))
		last = m
	}
	return buf
}

// ReadRecord reads a tally.
func (t *tally) ReadRecord(data []byte) error {
	*t = make(tally, 0, len(data)/2)
	for m := (mark{}); len(data) > 0; *t = append(*t, m) {
		for _, field := range [...]*uint64{&m.event, &m.incident} {
			step, width := binary.Varint(data)
			if width <= 0 {
				return errors.New("a tally is cut short")
			}
			*field, data = *field+uint64(step), data[width:]
		}
	}
	return nil
}

// repeats are the events that an incident does not include yet.
type repeats struct {
	count int
	last  uint64
}

func unsettledRange(tx *store.Tx) store.Range {
	return store.Range{After: store.ID(settledUpTo.Get(tx))}
}

func hasUnsettled(tx *store.Tx) bool { return tallies.First(tx, unsettledRange(tx)) != nil }

// unsettled returns the repeats by incident, and the key of the last tally that they come from.
func unsettled(tx *store.Tx) (byIncident map[uint64]repeats, upTo uint64) {
	byIncident = map[uint64]repeats{}
	for key, t := range tallies.Scan(tx, unsettledRange(tx)) {
		for _, m := range t {
			byIncident[m.incident] = repeats{byIncident[m.incident].count + 1, m.event}
		}
		upTo = key.FirstID()
	}
	return byIncident, upTo
}

func (in *incident) add(tx *store.Tx, r repeats) {
	if r.count == 0 {
		return
	}
	in.People.Untold += r.count
	if e, ok := eventlog.Find(tx, r.last); ok {
		in.note(fired(in.Alert, &e), r.count)
	} else {
		in.Count, in.LastAt = in.Count+r.count, time.Now()
	}
}

// settle adds the tallies to their incidents. It must come before anything that could close one.
func settle(tx *store.Tx) {
	byIncident, upTo := unsettled(tx)
	if upTo == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(byIncident)) {
		if in := load(tx, id); in != nil {
			in.add(tx, byIncident[id])
			in.save(tx)
		}
	}
	settledUpTo.Put(tx, upTo)
	oldest := eventlog.FirstID(tx)
	for key := range tallies.Keys(tx, store.Range{}) {
		if key.FirstID() >= oldest {
			break
		}
		tallies.Delete(tx, key)
	}
}

// countedIn returns the incidents that a tally counted the event in.
func countedIn(tx *store.Tx, event uint64) (ids []uint64) {
	t, _ := tallies.Get(tx, tallies.First(tx, store.Range{After: store.ID(event - 1)}))
	for _, m := range t {
		if m.event == event {
			ids = append(ids, m.incident)
		}
	}
	return ids
}
