package bench

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/tasks/step"
	"github.com/executive-sql/executive/internal/worker"
	"github.com/executive-sql/executive/internal/worker/wire"
)

const (
	workerSlots = 4
	stepWait    = 250 * time.Millisecond
)

// waiter stands for a step whose work is done elsewhere, such as a backup on a database server.
type waiter struct{ step.Runner }

func (waiter) Run(context.Context, step.Call, io.Writer) (string, error) {
	time.Sleep(stepWait)
	return "", nil
}

// BenchmarkWorkers has a growing number of workers clear a backlog. The daemon is a process of its own.
// The workers share this one, each with its own token and TLS connection.
func BenchmarkWorkers(b *testing.B) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelWarn))
	const taskCount = 500
	address := bintest.FreeAddress(b)
	d := bintest.Start(b, "--workers", address, "--max-runs", "5000")
	d.Apply("%s", manyTasks(taskCount, func(int) string { return "overlap: parallel, steps: {worker: pool, exec: wait}" }))
	daemon, err := process.NewProcess(int32(d.PID()))
	bintest.Must(b, err)
	cpu := func() float64 {
		times, err := daemon.Times()
		bintest.Must(b, err)
		return times.User + times.System
	}
	var pool sync.WaitGroup
	defer pool.Wait()
	ctx, dismiss := context.WithCancel(b.Context())
	defer dismiss()

	hired := 0
	for _, workers := range []int{1, 4, 16, 64, 256, 1000} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			for ; hired < workers; hired++ {
				token, err := wire.ParseToken(d.AddWorker(fmt.Sprint("worker-", hired), "pool"))
				bintest.Must(b, err)
				w := worker.New(worker.Options{
					Meeting: wire.Meeting{Addresses: []string{address}}, Token: token, Slots: workerSlots,
					Runners: func(*worker.Reach) map[step.Kind]step.Runner {
						return map[step.Kind]step.Runner{step.KindExec: waiter{}}
					},
				})
				pool.Go(func() { _ = w.Run(ctx) })
			}
			bintest.Eventually(b, "the workers are connected", func() bool {
				return !slices.ContainsFunc(bintest.All[struct{ State string }](d, "/workers"), func(w struct{ State string }) bool { return w.State != "connected" })
			})
			if workers == 1000 {
				const spell = 6 * time.Second
				before := cpu()
				time.Sleep(spell)
				report(b, "idle-%core", 100*(cpu()-before)/spell.Seconds())
				report(b, "idle-MB", memoryMB(b, d.PID(), "VmRSS"))
			}
			ideal := float64(workers*workerSlots) / stepWait.Seconds()
			runs := min(int(2*ideal), scaled(8000))
			d.Output("pause", "--until", "1h")
			var asking errgroup.Group
			asking.SetLimit(64)
			for i := range runs {
				asking.Go(func() error {
					_, err := d.Try("POST", fmt.Sprintf("/tasks/task-%06d/runs", i%taskCount), "", nil)
					return err
				})
			}
			bintest.Must(b, asking.Wait())

			before, begun := cpu(), time.Now()
			d.Call("DELETE", "/pauses", "", nil)
			bintest.Eventually(b, "the backlog is cleared", d.IsQuiet)
			report(b, "runs/s", float64(runs)/time.Since(begun).Seconds())
			report(b, "ideal-runs/s", ideal)
			report(b, "daemon-cpu-ms/run", 1000*(cpu()-before)/float64(runs))
			for _, status := range []tasks.Status{tasks.Failed, tasks.Interrupted} {
				var page store.List[tasks.Run]
				if d.Call("GET", "/runs?limit=1&status="+string(status), "", &page); len(page.Items) > 0 {
					b.Fatal(page.Items[0].Summary())
				}
			}
		})
	}
}
