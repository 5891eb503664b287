package api_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/app/apptest"
)

// BenchmarkCalls times the busiest calls over loopback, the caller's work included.
func BenchmarkCalls(b *testing.B) {
	d := apptest.Start(b)
	d.Apply(`tasks: {t: {steps: [{sql: "PRINT 1"}]}}`)
	events := make([]string, 100)
	for i := range events {
		events[i] = fmt.Sprintf(`{"number":%d,"severity":16,"message":"Order %d could not be posted to the ledger","source":"billing","server":"sales"}`, 50000+i, i)
	}
	raise := exchange{call: "POST events", body: "[" + strings.Join(events, ",") + "]", status: 201}
	call := func(b *testing.B, x exchange) {
		if _, status, body := send(b, d, x); status != x.status {
			b.Error(body)
		}
	}
	for name, x := range map[string]exchange{
		"cluster":    {call: "GET cluster", status: 200},
		"query":      {call: "POST query", body: `{"sql": "SELECT 1"}`, status: 200},
		"run":        {call: "POST tasks/t/runs?wait=1m", status: 200},
		"100 events": raise,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				call(b, x)
			}
		})
	}
	b.Run("100 events from 32 callers", func(b *testing.B) {
		b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
		b.RunParallel(func(callers *testing.PB) {
			for callers.Next() {
				call(b, raise)
			}
		})
		b.ReportMetric(float64(b.N*len(events))/b.Elapsed().Seconds(), "events/s")
	})
}
