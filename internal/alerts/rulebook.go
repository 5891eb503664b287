package alerts

import (
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/alerts/match"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
)

// A rulebook is the enabled alerts in the form that the hot path needs.
type rulebook struct {
	index *match.Index
	rules []rule
	// watches holds the alerts that watch a task, by its folded name.
	watches map[string][]*Record
	// pairs is room for matches, each a rule's position and then an event's.
	pairs []uint64
}

type rule struct {
	*Record
	policy policy
	key    store.Key
	// audience is the same for rules that notify the same operators.
	audience string
}

var rulebooks = store.Derive(Definitions, func(tx *store.Tx) *rulebook {
	book := &rulebook{watches: map[string][]*Record{}}
	var specs []*Match
	for alert := range Definitions.All(tx) {
		switch a := &alert.Spec; {
		case !a.IsEnabled():
		case a.Match != nil:
			specs = append(specs, a.Match)
			book.rules = append(book.rules, rule{&alert, a.policy(KindEvents), subject{KindEvents, alert.Name}.key(), strings.Join(a.Notify, "\x00")})
		case a.Task != nil:
			task := store.Fold(a.Task.Name)
			book.watches[task] = append(book.watches[task], &alert)
		}
	}
	book.index = match.NewIndex(specs...)
	return book
})

// A hit is the events of a batch that match one alert.
type hit struct {
	*rule
	events []*eventlog.Event
	// tallied is the open incident, if the events needed no more than counting.
	tallied handle
}

func (b *rulebook) match(batch []eventlog.Event) (hits []hit) {
	pairs := b.pairs[:0]
	for i := range batch {
		for _, r := range b.index.Match(&batch[i]) {
			pairs = append(pairs, uint64(r)<<32|uint64(i))
		}
	}
	slices.Sort(pairs)
	b.pairs = pairs
	events, start := make([]*eventlog.Event, len(pairs)), 0
	hits = make([]hit, 0, min(len(pairs), len(b.rules)))
	for i, pair := range pairs {
		if events[i] = &batch[uint32(pair)]; i+1 == len(pairs) || pairs[i+1]>>32 != pair>>32 {
			hits, start = append(hits, hit{rule: &b.rules[pair>>32], events: events[start : i+1 : i+1]}), i+1
		}
	}
	return hits
}

// handles remembers alerts' latest incidents, by the alert's id, until any incident opens or closes.
type handles map[uint64]handle

var knownHandles = store.Derive(latestIncidents, func(*store.Tx) handles { return handles{} })

func (known handles) of(tx *store.Tx, r *rule) handle {
	h, ok := known[r.ID]
	if !ok {
		h, _ = latestIncidents.Get(tx, r.key)
		known[r.ID] = h
	}
	return h
}
