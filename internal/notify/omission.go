package notify

import (
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/store"
)

// An Omission says why someone was not told of an event.
type Omission struct {
	Reason   Reason `json:"reason"`
	Alert    string `json:"alert,omitempty"`
	Operator string `json:"operator,omitempty"`
	Medium   Medium `json:"medium,omitempty"`
}

// A Reason is a few words for a person to read. Callers may give their own.
type Reason string

// The reasons.
const (
	OffDuty    Reason = "off duty"
	NoAddress  Reason = "no address"
	NoChannel  Reason = "no channel"
	NoOperator Reason = "no such operator"
	Disabled   Reason = "operator disabled"
	NoFailsafe Reason = "no fail-safe operator"
	Silenced   Reason = "silenced"
	Counted    Reason = "counted"
)

// omissions are keyed by a block of event ids, then by a number that ascends,
// so that a storm writes one record for many events and a look-up reads one block.
var omissions = store.NewLog[omitted]("notification-omissions")

const eventsPerBlock = 1024

type omitted struct {
	Omission
	Time time.Time `json:"time"`
	// Spans are the first and last ids of runs of consecutive events.
	Spans [][2]uint64 `json:"spans"`
}

// Withhold records why people were not told of the events, for an alert or,
// if that is empty, for a task. One call for many events, in order, is cheapest.
func Withhold(tx *store.Tx, why Reason, alert string, events ...uint64) {
	omit(tx, Omission{Reason: why, Alert: alert}, events)
}

func omit(tx *store.Tx, o Omission, events []uint64) {
	var spans [][2]uint64
	for i, id := range events {
		if last := len(spans) - 1; last >= 0 && spans[last][1]+1 == id {
			spans[last][1] = id
		} else {
			spans = append(spans, [2]uint64{id, id})
		}
		if block := id / eventsPerBlock; i+1 == len(events) || events[i+1]/eventsPerBlock != block {
			omissions.Put(tx, store.ID(block).ID(omissions.NextID(tx)), omitted{o, time.Now(), spans})
			spans = nil
		}
	}
}

// A Telling says who was told of an event, and why others were not.
type Telling struct {
	Notifications []Notification `json:"notifications"`
	Omissions     []Omission     `json:"omissions"`
}

// Explain returns who was told of an event. Both lists are empty if nothing asked for anyone to be.
func (s *Service) Explain(p auth.Principal, event uint64) (Telling, error) {
	if err := p.Require(auth.Viewer, "read notifications"); err != nil {
		return Telling{}, err
	}
	return store.Read(s.db, func(tx *store.Tx) (Telling, error) {
		t := Telling{Notifications: []Notification{}, Omissions: []Omission{}}
		for _, n := range indexed(tx, byEvent, store.Range{Prefix: store.ID(event)}) {
			t.Notifications = append(t.Notifications, n)
		}
		for _, o := range omissions.Scan(tx, store.Range{Prefix: store.ID(event / eventsPerBlock)}) {
			if slices.ContainsFunc(o.Spans, func(span [2]uint64) bool { return span[0] <= event && event <= span[1] }) {
				t.Omissions = append(t.Omissions, o.Omission)
			}
		}
		return t, nil
	})
}
