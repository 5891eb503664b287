package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// idleStep does no work, so that what is timed is the recording of its run.
const idleStep = `{sql: "DECLARE @n int = 1"}`

// recordRuns has 64 clients each ask for runs and wait for them, and reports how many ended in a second.
func recordRuns(b *testing.B, d *bintest.Daemon) {
	const clients = 64
	n := scaled(10_000)
	d.Apply("%s", manyTasks(clients, func(int) string { return "steps: " + idleStep }))
	ask := func(client int) {
		var run struct{ Status tasks.Status }
		if _, err := d.Try("POST", fmt.Sprintf("/tasks/task-%06d/runs?wait=30s", client), "", &run); err != nil || run.Status != tasks.Succeeded {
			b.Errorf("a run is %s: %v", run.Status, err)
		}
	}
	report(b, "one-run-ms", ms(median(200, timed(func() { ask(0) }))))
	var asked atomic.Int64
	took := timed(func() {
		var all sync.WaitGroup
		for client := range clients {
			all.Go(func() {
				for asked.Add(1) <= int64(n) && !b.Failed() {
					ask(client)
				}
			})
		}
		all.Wait()
	})()
	report(b, "runs/s", float64(n)/took.Seconds())
}

// All three nodes and the clients share this machine's processors and its disk.
func BenchmarkClusterRunsRecorded(b *testing.B) {
	b.Run("alone", func(b *testing.B) { recordRuns(b, bintest.Start(b)) })
	b.Run("three-nodes", func(b *testing.B) { recordRuns(b, bintest.StartCluster(b, 3).Leader()) })
	b.Run("through-a-follower", func(b *testing.B) {
		nodes := bintest.StartCluster(b, 3)
		recordRuns(b, nodes.Without(nodes.Leader())[0])
	})
}

// The time is from the kill to the start of the next scheduled run, of a task that is due every second among 10,000 others.
func BenchmarkClusterSchedulingResumes(b *testing.B) {
	nodes := bintest.StartCluster(b, 3)
	nodes[0].Apply("%s", manyTasks(scaled(10_000), func(int) string { return `schedules: "0 0 29 2 *", steps: ` + idleStep }))
	nodes[0].Apply(`tasks: {tick: {schedules: "* * * * * *", overlap: parallel, steps: %s}}`, idleStep)
	times := make([]time.Duration, 12)
	for i := range times {
		nodes.AwaitWhole()
		leader := nodes.Leader()
		time.Sleep(rand.N(time.Second))
		leader.Kill()
		killed, survivor := time.Now(), nodes.Without(leader)[0]
		bintest.Eventually(b, "a scheduled run has started", func() bool {
			var latest store.List[tasks.Run]
			_, _ = survivor.Try("GET", "/runs?task=tick&limit=10", "", &latest)
			for _, run := range latest.Items {
				if run.StartedAt != nil && run.StartedAt.After(killed) {
					times[i] = run.StartedAt.Sub(killed)
				}
			}
			return times[i] > 0
		})
		leader.Start()
	}
	report(b, "median-ms", ms(quantile(times, 0.5)))
	report(b, "worst-ms", ms(slices.Max(times)))
}
