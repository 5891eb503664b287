package measure

import (
	"context"
	"fmt"
	"runtime"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"golang.org/x/sync/singleflight"
)

const hostDisk = "disk"

var hostChecks = map[string]struct {
	what  string
	limit float64
	read  func(path string) (float64, error)
}{
	hostDisk: {"the percentage used of the disk at", 90, func(path string) (float64, error) {
		usage, err := disk.Usage(path)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		return usage.UsedPercent, nil
	}},
	"memory": {"the percentage of memory in use", 90, func(string) (float64, error) {
		memory, err := mem.VirtualMemory()
		if err != nil {
			return 0, err
		}
		return 100 - 100*float64(memory.Available)/float64(memory.Total), nil
	}},
	"load": {"the one-minute load for each core", 2, func(string) (float64, error) {
		average, err := load.Avg()
		if err != nil {
			return 0, err
		}
		return average.Load1 / float64(runtime.NumCPU()), nil
	}},
}

// hostCalls lets later readings share a call that hangs, as one on a dead network disk does.
var hostCalls singleflight.Group

func readHost(ctx context.Context, s *Spec) (float64, error) {
	select {
	case result := <-hostCalls.DoChan(s.Host+s.Path, func() (any, error) { return hostChecks[s.Host].read(s.Path) }):
		return result.Val.(float64), result.Err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
