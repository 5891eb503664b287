package notify

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/store/storetest"
)

func count[T any](tx *store.Tx, table store.Table[T]) int {
	return len(slices.Collect(table.Keys(tx, store.Range{})))
}

func TestRetentionRemovesWhatIsFinishedAndKeepsWhatIsOwed(t *testing.T) {
	keeper, _ := secret.NewKeeper(secret.NewKey(), nil)
	s := New(storetest.Open(t), keeper, Options{})
	err := s.db.Update(t.Context(), func(tx *store.Tx) error {
		for event := range uint64(1200) {
			s.post(tx, []Address{{Medium: Email, To: "a"}, {Medium: Email, To: "b"}}, false, Message{Title: "x", Event: &eventlog.Event{ID: event + 1}})
			Withhold(tx, Counted, "", event+1)
		}
		for key, q := range tickets.Scan(tx, store.Range{}) {
			if state := Sent; q.Notification != 3 {
				if q.Notification == 6 {
					state = Failed
				}
				s.settle(tx, outcome{queued: queued{q, key}, verdict: verdict{state: state}})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		cutoff time.Time
		latest uint64
		want   []int // notifications, their index, messages, omissions
	}{
		{time.Time{}, maxKept, []int{2400, 2400, 2, 1200}},
		{time.Time{}, 100, []int{101, 101, 1, 100}},
		{time.Now().Add(time.Second), maxKept, []int{1, 1, 1, 0}},
	} {
		if err := s.sweep(t.Context(), c.cutoff, c.latest); err != nil {
			t.Fatal(err)
		}
		err := s.db.View(func(tx *store.Tx) error {
			got := []int{count(tx, notifications), count(tx, byEvent), count(tx, messages), count(tx, omissions)}
			if !slices.Equal(got, c.want) || messageOf(tx, 3).Event.ID != 2 {
				t.Errorf("got %v, want %v", got, c.want)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestReasonsGoWithTheirEvents(t *testing.T) {
	s := New(storetest.Open(t), nil, Options{})
	log := eventlog.New(s.db)
	log.Retention.Bytes = 1
	err := s.db.Update(t.Context(), func(tx *store.Tx) error {
		Withhold(tx, Counted, "", 1, 2*eventsPerBlock)
		return log.Append(tx, make([]eventlog.Event, 2*eventsPerBlock)...)
	})
	trimmed, stop := log.Watch()
	defer stop()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-trimmed; cancel() }()
	if err := errors.Join(err, log.Run(ctx), s.sweep(t.Context(), time.Time{}, maxKept)); err != nil {
		t.Fatal(err)
	}
	if left, err := store.Read(s.db, func(tx *store.Tx) (int, error) { return count(tx, omissions), nil }); left != 1 || err != nil {
		t.Errorf("%d blocks of reasons are left, %v", left, err)
	}
}
