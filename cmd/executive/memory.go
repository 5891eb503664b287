package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is how much garbage may gather beyond Go's own allowance. The program
	// holds so little that a burst would otherwise spend a fifth of its time collecting.
	headroom = 32 << 20
	// A program that allocates less than calmBytes in calmTime is idle.
	calmBytes, calmTime = 1 << 20, 3 * time.Second
)

func heapBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/" + name + ":bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// keepHeadroom sets the collector's pace now and after each collection, unless the user has set it.
func keepHeadroom(struct{}) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(int(100 + 100*headroom/max(heapBytes("live"), 8<<20)))
		runtime.AddCleanup(new([64]byte), keepHeadroom, struct{}{})
	}
}

// releaseWhenIdle hands memory back to the system once a burst is over, which Go would take minutes to do.
func releaseWhenIdle() {
	var before, released uint64
	for range time.Tick(calmTime) {
		now := heapBytes("allocs")
		if now-before < calmBytes && now-released > 4*calmBytes {
			debug.FreeOSMemory()
			released = now
		}
		before = now
	}
}
