package notify

import (
	"context"
	"log/slog"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/store"
)

const (
	// A lane holds this many tickets in memory, and reads this many at a time. The rest wait on disk.
	maxHeld, readAhead = 50_000, 256
	// webhookWidth is how many calls one webhook gets at once. Other media take one.
	webhookWidth = 8
	// After this many failures in a row the receiver counts as down, and is tried once a second however much waits.
	downAfter = 10
	idleLife  = time.Minute
)

// A lane sends the messages for one address.
type lane struct {
	outbox  *outbox
	name    string
	width   int
	arrived chan struct{}
	mended  chan struct{}
	results chan result

	read       store.Key // the last ticket taken from the store
	unread     bool
	held       int
	byIncident map[string]*strand
	waiting    []*strand // soonest first
	sending    int
	failures   int    // in a row
	problem    string // of the latest attempt
	quietUntil time.Time
}

// A strand is the messages of one incident, of which only the first may be sent.
type strand struct {
	queue    []queued
	failures int
	due      time.Time
}

type queued struct {
	ticket
	key store.Key
}

type result struct {
	strand *strand
	outcome
}

func newLane(o *outbox, name string) *lane {
	l := &lane{outbox: o, name: name, width: 1, byIncident: map[string]*strand{}}
	if strings.HasSuffix(name, "\n"+string(Webhook)+"\n") {
		l.width = webhookWidth
	}
	l.arrived, l.mended, l.results = make(chan struct{}, 1), make(chan struct{}, 1), make(chan result, l.width)
	return l
}

func (l *lane) tell(n news) {
	if signal(l.arrived); n.hurry {
		signal(l.mended)
	}
}

func (l *lane) run(ctx context.Context) {
	timer := time.NewTimer(idleLife)
	defer timer.Stop()
	for ctx.Err() == nil {
		l.load()
		timer.Reset(l.startDue(ctx))
		select {
		case <-l.arrived:
			l.unread = true
		case <-l.mended:
			l.hurry()
		case r := <-l.results:
			l.finish(r)
		case <-timer.C:
			if l.held == 0 && l.retire(ctx) {
				return
			}
		case <-ctx.Done():
		}
	}
	for l.sending > 0 {
		l.finish(<-l.results)
	}
}

func (l *lane) hasRoom() bool { return l.unread && l.held <= maxHeld-readAhead }

func (l *lane) load() {
	if !l.hasRoom() {
		return
	}
	l.unread = false
	err := l.outbox.db.View(func(tx *store.Tx) error {
		now, limit := time.Now(), l.held+readAhead
		for key, t := range tickets.Scan(tx, store.Range{Prefix: store.Text(l.name), After: l.read}) {
			if l.held == limit {
				signal(l.arrived)
				break
			}
			l.add(queued{t, key}, now)
		}
		return nil
	})
	if err != nil {
		slog.Error("cannot read the outbox", "error", err)
	}
}

func (l *lane) add(q queued, now time.Time) {
	l.read, l.held = q.key, l.held+1
	s := l.byIncident[q.Incident]
	if s == nil {
		s = &strand{}
		l.wait(s, now)
		if q.Incident != "" {
			l.byIncident[q.Incident] = s
		}
	}
	s.queue = append(s.queue, q)
}

func (l *lane) wait(s *strand, due time.Time) {
	s.due = due
	l.waiting = slices.Insert(l.waiting, sort.Search(len(l.waiting), func(i int) bool { return l.waiting[i].due.After(due) }), s)
}

// startDue starts what may be sent now, and returns how long it is until more may be.
func (l *lane) startDue(ctx context.Context) time.Duration {
	for len(l.waiting) > 0 && l.sending < l.width && (l.failures < downAfter || l.sending == 0) {
		s := l.waiting[0]
		if l.failures >= downAfter && s.failures == 0 && time.Since(s.queue[0].Since) >= patience {
			// At one attempt a second, a queue that grows faster would never end.
			l.waiting = l.waiting[1:]
			l.outbox.outcomes <- outcome{queued: s.queue[0], verdict: verdict{state: Failed}, at: time.Now(), problem: l.problem, untried: true}
			l.moveOn(s)
			continue
		}
		if wait := max(time.Until(s.due), time.Until(l.quietUntil)); wait > 0 {
			return wait
		}
		l.waiting, l.sending = l.waiting[1:], l.sending+1
		q, failures := s.queue[0], s.failures
		go func() { l.results <- result{s, l.outbox.attempt(ctx, q, failures)} }()
	}
	return idleLife
}

func (l *lane) finish(r result) {
	s, now := r.strand, time.Now()
	l.sending--
	if r.state != Sent && l.outbox.sending.Err() != nil {
		return // cut off by the shutdown, which is no fault of the receiver's
	}
	l.outbox.outcomes <- r.outcome

	l.problem = r.problem
	if l.failures++; r.state == Sent || r.refused {
		l.failures = 0
	} else if l.failures >= downAfter {
		r.quiet = max(r.quiet, time.Second)
	}
	if until := now.Add(r.quiet); until.After(l.quietUntil) {
		l.quietUntil = until
	}
	if r.state == Pending {
		s.failures++
		l.wait(s, r.next)
		return
	}
	l.moveOn(s)
}

// moveOn is done with a strand's first message.
func (l *lane) moveOn(s *strand) {
	incident := s.queue[0].Incident
	if l.held--; l.unread {
		signal(l.arrived)
	}
	if s.queue, s.failures = s.queue[1:], 0; len(s.queue) > 0 {
		l.wait(s, time.Now())
	} else {
		delete(l.byIncident, incident)
	}
}

func (l *lane) hurry() {
	l.quietUntil = time.Time{}
	for _, s := range l.waiting {
		s.due, s.failures = time.Time{}, 0
	}
}

// retire ends a lane whose outcomes are all on disk; before that, its successor would send them again.
func (l *lane) retire(ctx context.Context) bool {
	empty, err := store.Read(l.outbox.db, func(tx *store.Tx) (bool, error) {
		return tickets.First(tx, store.Range{Prefix: store.Text(l.name)}) == nil, nil
	})
	if err != nil || !empty {
		return false
	}
	select {
	case l.outbox.retired <- l:
	case <-ctx.Done():
	}
	return true
}
