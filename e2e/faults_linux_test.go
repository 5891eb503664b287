package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/store/storetest"
	"github.com/executive-sql/executive/internal/tasks"
)

// EXECUTIVE_TEST_FAULTS sets how many faults there are, and EXECUTIVE_TEST_SEED which.
func TestNothingIsLostOrDoubledWhileAClusterMeetsFaults(t *testing.T) {
	t.Parallel()
	x := &trial{t: t}
	if os.Getenv(insideVariable) != "" {
		x.network = newNetwork(t)
	} else if err := canMakeNetworks(); err == nil {
		runInOwnNetwork(t)
		return
	} else {
		t.Run("partitions", func(t *testing.T) { t.Skipf("network namespaces cannot be made here: %v", err) })
	}
	x.begin()
	acknowledged := x.underLoad(x.injectFaults)

	d := x.nodes.Leader()
	d.Output("task", "disable", "ticking")
	d.Output("task", "disable", "slow")
	bintest.Eventually(t, "nothing runs, is held or waits to be sent", func() bool {
		return d.IsQuiet() && len(bintest.All[tasks.Pause](d, "/pauses"))+len(bintest.All[notify.Notification](d, "/notifications?state=pending")) == 0
	})
	all := bintest.All[tasks.Run](d, "/runs")
	wantOneRunPerRequest(t, all, acknowledged, 0)
	wantEachEffectOnce(t, all, x.read("effects"))
	wantEverySecondOnce(t, d.Runs("ticking"))
	wantEverySecondOnce(t, d.Runs("slow"))
	if overlaps := x.read("overlaps"); overlaps != "" {
		t.Errorf("these runs began while another of their task was going:\n%s", overlaps)
	}
	wantEveryOutcomeTold(t, all, x.hook.All())
	x.wantOutput(d, all)

	counts := map[tasks.Status]int{}
	for _, run := range all {
		counts[run.Status]++
	}
	if t.Logf("runs %v, %d webhooks", counts, len(x.hook.All())); counts[tasks.Interrupted] == 0 || counts[tasks.Failed] > 0 {
		t.Error("the faults should interrupt some runs, and fail none")
	}
	x.wantEqualStores()
}

// A trial is a cluster under test. Without a network it is on loopback, and has no partitions.
type trial struct {
	t       *testing.T
	network *network
	nodes   bintest.Cluster
	hook    *notifytest.Server[notifytest.Hook]
	// shared is a folder that every node's commands write to.
	shared string
}

func (x *trial) begin() {
	x.hook, x.shared = notifytest.NewWebhook(x.t), x.t.TempDir()
	receiver := x.hook.URL
	if x.network == nil {
		x.nodes = bintest.StartCluster(x.t, 3)
	} else {
		x.nodes, receiver = bintest.Cluster{x.network.newNode(), x.network.newNode(), x.network.newNode()}, x.network.publish(receiver)
		x.nodes.Start()
	}
	// A run of "slow" outlasts an election, so a new leader that did not hold it would overlap it.
	x.nodes[0].Apply(`
operators: {app: {webhook: %q, failsafe: true}}
tasks:
  asked: &write
    overlap: parallel
    keep: {runs: 1000000}
    steps: {exec: "echo $EXECUTIVE_RUN_ID >>%s/effects; echo output of $EXECUTIVE_RUN_ID"}
    notify: {completion: app}
  ticking: {<<: *write, schedules: every 1s, overlap: skip}
  slow:
    schedules: "* * * * * *"
    catch_up: 0
    steps: {exec: "flock -n -E 9 %[2]s/lock sleep 3.9; test $? != 9 || echo $EXECUTIVE_RUN_ID >>%[2]s/overlaps"}
`, receiver, x.shared)
}

func (x *trial) read(name string) string {
	data, err := os.ReadFile(filepath.Join(x.shared, name))
	if !errors.Is(err, fs.ErrNotExist) {
		bintest.Must(x.t, err)
	}
	return string(data)
}

// underLoad does work while clients ask for runs, and returns the runs that were acknowledged, by key.
// A client repeats a request that failed, on the next node.
func (x *trial) underLoad(work func()) *sync.Map {
	load, stop := context.WithCancel(x.t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	acknowledged := new(sync.Map)
	for client := range 4 {
		clients.Go(func() {
			for n, at := 0, client; load.Err() == nil; time.Sleep(60 * time.Millisecond) {
				var run tasks.Run
				key := fmt.Sprint(client, "-", n)
				if _, err := x.nodes[at%len(x.nodes)].Try("POST", "/tasks/asked/runs", "", &run, "Idempotency-Key", key); err != nil {
					at++
					continue
				}
				acknowledged.Store(key, run.ID)
				// What one node has acknowledged, none may deny.
				if status, err := x.nodes[(at+n)%len(x.nodes)].Try("GET", fmt.Sprint("/runs/", run.ID), "", nil); status == 404 {
					x.t.Errorf("a stale answer: %v", err)
				}
				n++
			}
		})
	}
	work()
	return acknowledged
}

type injury struct {
	name string
	// inflict returns what mends it.
	inflict func(victim *bintest.Daemon, others bintest.Cluster) (mend func())
}

func (x *trial) injuries() []injury {
	signal := func(d *bintest.Daemon, s syscall.Signal) { bintest.Must(x.t, syscall.Kill(d.PID(), s)) }
	all := []injury{
		{"kill", func(d *bintest.Daemon, _ bintest.Cluster) func() { d.Kill(); return d.Start }},
		{"restart", func(d *bintest.Daemon, _ bintest.Cluster) func() { d.Stop(); return d.Start }},
		{"pause", func(d *bintest.Daemon, _ bintest.Cluster) func() {
			signal(d, syscall.SIGSTOP)
			return func() { signal(d, syscall.SIGCONT) }
		}},
		{"wipe", func(d *bintest.Daemon, others bintest.Cluster) func() {
			d.Kill()
			return func() { d.Join(others[0]) }
		}},
	}
	if x.network != nil {
		all = append(all, injury{"partition", func(d *bintest.Daemon, others bintest.Cluster) func() { return x.network.cut(d, others...) }})
	}
	// The short run has only those above, each on the leader.
	all = append(all, injury{"kill all", func(*bintest.Daemon, bintest.Cluster) func() {
		for _, d := range x.nodes {
			d.Kill()
		}
		return func() {
			for _, d := range x.nodes {
				d.Start()
			}
		}
	}})
	if x.network != nil {
		all = append(all, injury{"cut one link", func(d *bintest.Daemon, others bintest.Cluster) func() { return x.network.cut(d, others[0]) }})
	}
	return all
}

func (x *trial) injectFaults() {
	kinds := x.injuries()
	basic := slices.IndexFunc(kinds, func(k injury) bool { return k.name == "kill all" })
	count, countErr := strconv.Atoi(cmp.Or(os.Getenv("EXECUTIVE_TEST_FAULTS"), strconv.Itoa(basic)))
	seed, seedErr := strconv.ParseUint(cmp.Or(os.Getenv("EXECUTIVE_TEST_SEED"), "2027"), 10, 64)
	bintest.Must(x.t, errors.Join(countErr, seedErr))
	random := rand.New(rand.NewPCG(seed, 0))
	order := random.Perm(basic)
	for i := range count {
		time.Sleep(time.Duration(300+random.IntN(1000)) * time.Millisecond)
		victim, kind, lasting := x.nodes.Leader(), kinds[random.IntN(len(kinds))], time.Duration(random.IntN(4000))*time.Millisecond
		if i < basic {
			kind, lasting = kinds[order[i]], 2500*time.Millisecond
		} else if random.IntN(3) == 0 {
			victim = x.nodes[random.IntN(len(x.nodes))]
		}
		x.t.Logf("%s: %s on %s for %s", time.Now().Format(time.StampMilli), kind.name, victim.Address(), lasting)
		x.hook.SetDown(random.IntN(4) == 0 && i < count-1)
		mend := kind.inflict(victim, x.nodes.Without(victim))
		time.Sleep(lasting)
		mend()
		x.nodes.AwaitWhole()
	}
}

// wantEveryOutcomeTold wants one message, however often it came, for each run whose task tells of it or that was interrupted.
func wantEveryOutcomeTold(t *testing.T, all []tasks.Run, hooks []notifytest.Hook) {
	ids := map[string]map[string]bool{}
	for _, h := range hooks {
		about := h.Type + " " + h.Data.Run
		if ids[about] == nil {
			ids[about] = map[string]bool{}
		}
		ids[about][h.ID] = true
	}
	for _, run := range all {
		owed := run.Status == tasks.Interrupted || (run.Status == tasks.Succeeded && run.Task != "slow")
		if about := fmt.Sprint("run.", run.Status, " ", run.ID); owed && len(ids[about]) != 1 {
			t.Errorf("%s of %s arrived under the ids %v", about, run.Task, ids[about])
		}
	}
}

// wantOutput reads what runs printed on nodes that have since been killed or wiped.
func (x *trial) wantOutput(d *bintest.Daemon, all []tasks.Run) {
	for _, run := range all {
		if run.Status == tasks.Succeeded && run.Task != "slow" {
			if log := d.RunLog(run.ID); !strings.HasSuffix(log, fmt.Sprintf("output of %d\n", run.ID)) {
				x.t.Errorf("the output of run %d is %q", run.ID, log)
			}
		}
	}
}

// wantEqualStores compares the stores at an instant when each has taken as many entries.
func (x *trial) wantEqualStores() {
	bintest.Eventually(x.t, "the nodes are stopped at one entry", func() bool {
		time.Sleep(500 * time.Millisecond)
		versions, digests := map[uint64]bool{}, map[string]bool{}
		for _, d := range x.nodes {
			d.Kill()
		}
		for _, d := range x.nodes {
			db, err := store.OpenCopy(d.Dir.Store())
			bintest.Must(x.t, err)
			version, err := db.Version()
			versions[version], digests[storetest.Digest(x.t, db)] = true, true
			bintest.Must(x.t, errors.Join(err, db.Close()))
		}
		if len(versions) == 1 && len(digests) > 1 {
			x.t.Error("the stores differ")
		} else if len(versions) > 1 {
			for _, d := range x.nodes {
				d.Start()
			}
			x.nodes.AwaitWhole()
		}
		return len(versions) == 1
	})
}
