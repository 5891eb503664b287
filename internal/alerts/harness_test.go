package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/tsql"
	"github.com/executive-sql/executive/internal/queryengine/types"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/store/storetest"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/tasks/output"
	"github.com/executive-sql/executive/internal/tasks/step"
)

var (
	admin  = auth.System
	ann    = auth.Principal{Name: "ann", Role: auth.Operator}
	viewer = auth.Principal{Name: "vic", Role: auth.Viewer}
)

const team = `
channels: {mail: {type: smtp, host: mail.example.com, from: e@example.com}}
operators:
  dba: {email: dba@example.com}
  ops: {email: ops@example.com}
  boss: {email: boss@example.com, failsafe: true}
  app: {webhook: "https://app.example.com/hook"}
  oncall: {pagerduty: "0123456789abcdef0123456789abcdef"}
`

// A daemon is the real services on a real store. It stands in for their channels, their steps and the engine.
type daemon struct {
	*alerts.Service
	t       testing.TB
	db      *store.DB
	data    datadir.Dir
	keeper  *secret.Keeper
	drivers connector.Drivers
	tasks   *tasks.Service
	catalog *definition.Catalog
	stop    func()
	arrived notifytest.Inbox[arrival]
	seen    sync.Map
	began   time.Time

	mu    sync.Mutex
	calls []step.Call
	// steps fail with failure, if that is not empty, after taking this long.
	failure string
	takes   time.Duration
	// value is what the engine answers, and asked who asked.
	value func() (types.Value, error)
	asked auth.Principal
}

type arrival struct {
	notify.Delivery
	after time.Duration
}

func newDaemon(t testing.TB, drivers ...connector.Driver) *daemon {
	d := &daemon{t: t, db: storetest.Open(t), data: datadir.Dir(t.TempDir()), began: time.Now(), drivers: drivers}
	d.keeper, _ = secret.NewKeeper(secret.NewKey(), d.data.Allow)
	d.start()
	t.Cleanup(func() { d.stop() })
	return d
}

func inVirtualTime(t *testing.T, document string, test func(*daemon)) {
	synctest.Test(t, func(t *testing.T) {
		d := newDaemon(t)
		d.apply(team)
		d.apply(document)
		d.pass(0)
		test(d)
	})
}

func (d *daemon) start() {
	events := eventlog.New(d.db)
	events.Secrets = d.keeper
	channels := map[notify.Medium]notify.Channel{notify.Email: d, notify.PagerDuty: d, notify.Webhook: d}
	outbox := notify.New(d.db, d.keeper, notify.Options{BaseURL: notifytest.BaseURL, Channels: channels})
	registry := servers.New(d.db, d.keeper, d.drivers)
	d.Service = alerts.New(alerts.Options{DB: d.db, Events: events, Outbox: outbox, Secrets: d.keeper, Servers: registry, Engine: d})
	d.tasks = tasks.New(tasks.Options{
		DB: d.db, Events: events, Output: output.New(d.data.Output(), 0), Secrets: d.keeper, Reporter: d.Service, World: world{},
		Runners: map[step.Kind]step.Runner{step.KindSQL: runner{d}}, Instance: "test", Zone: "UTC",
	})
	d.Tasks = d.tasks
	d.catalog = definition.NewCatalog(d.db, d.keeper,
		registry.Kind(), notify.ChannelKind, notify.OperatorKind, d.tasks.Kind(), d.LogKind(), d.Kind())

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	ready := make(chan struct{})
	runTasks := func(ctx context.Context) error { return d.tasks.Run(ctx, func() { close(ready) }) }
	for _, run := range []func(context.Context) error{events.Run, outbox.Run, d.Run, runTasks} {
		running.Go(func() {
			if err := run(ctx); err != nil {
				d.t.Error(err)
			}
		})
	}
	<-ready
	d.stop = func() {
		cancel()
		running.Wait()
		d.check(registry.Close())
	}
}

// crash restarts the daemon, after a while, on the store as it is at this instant.
func (d *daemon) crash(down time.Duration) {
	copied := storetest.Load(d.t, storetest.Save(d.t, d.db))
	d.stop()
	time.Sleep(down)
	d.db = copied
	d.start()
	d.t.Cleanup(func() { d.stop() })
	d.pass(0)
}

func (d *daemon) pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

func (d *daemon) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *daemon) applyAs(p auth.Principal, document string) (definition.Result, error) {
	return d.catalog.Apply(d.t.Context(), p, []definition.File{{Name: "t.yaml", Data: []byte(document)}}, definition.Options{})
}

func (d *daemon) apply(document string) {
	d.t.Helper()
	_, err := d.applyAs(admin, document)
	d.check(err)
}

func (d *daemon) raise(events ...eventlog.Event) []eventlog.Event {
	d.t.Helper()
	events, err := d.Events.Raise(d.t.Context(), admin, events...)
	d.check(err)
	d.pass(0)
	return events
}

func overspent(n int) []eventlog.Event {
	return slices.Repeat([]eventlog.Event{{Number: 50001, Severity: 16, Message: "overspent"}}, n)
}

// run starts a task whose step fails with failure, or succeeds if that is empty.
func (d *daemon) run(task, failure string) {
	d.t.Helper()
	d.set(func() { d.failure = failure })
	_, err := d.tasks.Start(d.t.Context(), admin, tasks.Request{Task: task})
	d.check(err)
	d.pass(0)
}

func (d *daemon) set(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *daemon) ran(task string) (calls []step.Call) {
	d.set(func() {
		calls = slices.DeleteFunc(slices.Clone(d.calls), func(c step.Call) bool { return c.TaskName != task })
	})
	return calls
}

func (d *daemon) heard(operator string) []arrival {
	return slices.DeleteFunc(d.arrived.All(), func(a arrival) bool { return a.To.Operator != operator })
}

// wantHeard takes all of an operator's messages, such as "1m0s alert.fired×9".
func (d *daemon) wantHeard(operator string, want ...string) {
	d.t.Helper()
	var got []string
	for _, a := range d.heard(operator) {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s×%d", a.after, a.Type, a.Count), "×1"))
	}
	if !slices.Equal(got, want) {
		d.t.Errorf("%s heard\n got %q\nwant %q", operator, got, want)
	}
}

// wantIncidents takes all incidents, oldest first, such as "events open×3".
func (d *daemon) wantIncidents(want ...string) []alerts.Incident {
	d.t.Helper()
	list, err := d.Incidents(viewer, alerts.Filter{}, store.Page{})
	d.check(err)
	slices.Reverse(list.Items)
	var got []string
	for _, in := range list.Items {
		got = append(got, fmt.Sprintf("%s %s×%d", in.Kind, in.State, in.Count))
	}
	if !slices.Equal(got, want) {
		d.t.Fatalf("incidents\n got %q\nwant %q", got, want)
	}
	return list.Items
}

func (d *daemon) wantText(got string, parts ...string) {
	d.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			d.t.Errorf("%q does not hold %q", got, part)
		}
	}
}

func (d *daemon) Send(_ context.Context, delivery notify.Delivery) (string, error) {
	// After a crash, a message may come again under the same id.
	if _, again := d.seen.LoadOrStore(delivery.ID, true); !again {
		d.arrived.Add(arrival{delivery, time.Since(d.began).Truncate(time.Second)})
	}
	return "", nil
}

func (d *daemon) CheckSyntax(sql string) error {
	_, err := tsql.Parse(sql, tsql.Options{})
	return err
}

func (d *daemon) FirstValue(_ context.Context, p auth.Principal, _ string) (types.Value, error) {
	value := func() (types.Value, error) { return types.NewInt(types.Int, 0), nil }
	d.set(func() {
		if d.asked = p; d.value != nil {
			value = d.value
		}
	})
	return value()
}

type runner struct{ d *daemon }

func (runner) Check(*definition.Check, *step.Spec, []string) {}

func (r runner) Run(ctx context.Context, call step.Call, out io.Writer) (_ string, err error) {
	var takes time.Duration
	r.d.set(func() {
		if r.d.calls, takes = append(r.d.calls, call), r.d.takes; r.d.failure != "" {
			err = errors.New(r.d.failure)
		}
	})
	_, _ = io.WriteString(out, "first line\nlast line\n")
	select {
	case <-time.After(takes):
		return "", err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// world has what these tests' tasks need of it.
type world struct{ tasks.World }

func (world) EndStrays(context.Context, []string) error { return nil }
func (world) IsIdle(context.Context) bool               { return false }
