package notifytest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/store/storetest"
)

// BaseURL is what an Outbox's links begin with.
const BaseURL = "https://executive.example.com"

// An Outbox is a running notify.Service on a store of its own.
type Outbox struct {
	*notify.Service
	DB      *store.DB
	Catalog *definition.Catalog
	// Stop ends the service, and Start starts another on the same store.
	Stop func()

	t       testing.TB
	keeper  *secret.Keeper
	options notify.Options
}

// NewOutbox applies the definitions and starts sending.
func NewOutbox(t testing.TB, options notify.Options, definitions string) *Outbox {
	t.Helper()
	keeper, err := secret.NewKeeper(secret.NewKey(), nil)
	if err != nil {
		t.Fatal(err)
	}
	options.BaseURL, options.Zone = BaseURL, time.UTC
	o := &Outbox{DB: storetest.Open(t), t: t, keeper: keeper, options: options}
	o.Catalog = definition.NewCatalog(o.DB, keeper, notify.ChannelKind, notify.OperatorKind)
	if _, err := o.Apply(definitions); err != nil {
		t.Fatal(err)
	}
	o.Start()
	return o
}

// Via returns the options for an outbox with one channel.
func Via(medium notify.Medium, channel notify.Channel) notify.Options {
	return notify.Options{Channels: map[notify.Medium]notify.Channel{medium: channel}}
}

// Start runs a new service, which knows only what is in the store.
func (o *Outbox) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	service := notify.New(o.DB, o.keeper, o.options)
	var running sync.WaitGroup
	running.Go(func() {
		if err := service.Run(ctx); err != nil {
			o.t.Error(err)
		}
	})
	o.Service, o.Stop = service, func() { cancel(); running.Wait() }
	o.t.Cleanup(o.Stop)
}

// Apply applies a document.
func (o *Outbox) Apply(definitions string) (definition.Result, error) {
	return o.Catalog.Apply(o.t.Context(), auth.System, []definition.File{{Data: []byte(definitions)}}, definition.Options{})
}

// Update commits a transaction.
func (o *Outbox) Update(body func(tx *store.Tx)) {
	o.t.Helper()
	if err := o.DB.Update(o.t.Context(), func(tx *store.Tx) error { body(tx); return nil }); err != nil {
		o.t.Fatal(err)
	}
}

// Tell enqueues the messages for one operator, in one transaction.
func (o *Outbox) Tell(operator string, messages ...notify.Message) {
	o.t.Helper()
	o.Update(func(tx *store.Tx) {
		for _, m := range messages {
			o.Enqueue(tx, []string{operator}, m)
		}
	})
}

// Await returns the latest notifications that pass the filter, newest first, once they satisfy done.
func (o *Outbox) Await(f notify.Filter, done func([]notify.Notification) bool) []notify.Notification {
	o.t.Helper()
	changed, stop := o.DB.Watch(notify.Changes)
	defer stop()
	for timeout := time.After(Patience); ; {
		list, err := o.List(auth.System, f, store.Page{Limit: store.MaxLimit})
		if err != nil {
			o.t.Fatal(err)
		}
		if done(list.Items) {
			return list.Items
		}
		select {
		case <-changed:
		case <-timeout:
			o.t.Fatalf("the notifications are still %.2000v", list.Items)
		}
	}
}

// Settled returns the latest notifications, newest first, once none is pending.
func (o *Outbox) Settled() []notify.Notification {
	o.t.Helper()
	o.Await(notify.Filter{State: notify.Pending}, func(pending []notify.Notification) bool { return len(pending) == 0 })
	return o.Await(notify.Filter{}, func([]notify.Notification) bool { return true })
}

// FirstError returns why the newest notification's first attempt failed, once it has.
func (o *Outbox) FirstError() string {
	o.t.Helper()
	return o.Await(notify.Filter{}, func(all []notify.Notification) bool { return len(all[0].Failures) > 0 })[0].Failures[0].Error
}
