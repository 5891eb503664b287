package alerts_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/eventlog"
)

// BenchmarkIntake raises events 100 at a time from several callers, with 1,000
// alerts defined: half by number and half by text. Each commit is synced.
func BenchmarkIntake(b *testing.B) {
	const batch, defined = 100, 1000
	for _, load := range []struct {
		name string
		// first and spread give the alerts that events are for. Those past the defined ones match nothing.
		first, spread int
	}{{"none matches", defined, defined}, {"all match one alert", 0, 1}, {"each matches some alert", 0, defined}} {
		b.Run(load.name, func(b *testing.B) {
			d := newDaemon(b)
			var document strings.Builder
			for i := 0; i < defined; i += 2 {
				fmt.Fprintf(&document, "  a%d: {match: {number: %d}, notify: dba}\n", i, 50000+i)
				fmt.Fprintf(&document, "  a%d: {match: {text: account %d is}, notify: dba}\n", i+1, i+1)
			}
			d.apply(team + "alerts:\n" + document.String())
			events := make([]eventlog.Event, load.spread)
			for i := range events {
				events[i] = eventlog.Event{
					Number: 50000 + load.first + i, Severity: 16, Server: "sales",
					Message: fmt.Sprintf("The budget of account %d is overspent this month", load.first+i),
				}
			}
			b.SetParallelism(4)
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				request := make([]eventlog.Event, batch)
				for pb.Next() {
					for i := range request {
						request[i] = events[rand.IntN(len(events))]
					}
					if _, err := d.Events.Raise(b.Context(), admin, request...); err != nil {
						b.Error(err)
					}
				}
			})
			b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
