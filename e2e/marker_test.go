package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/executive-sql/executive/internal/app/bintest"
)

// A marker is a number of seconds for sleep that no other process has.
type marker string

func newMarker() marker { return marker(fmt.Sprintf("600.%09d", rand.IntN(1e9))) }

// processes counts those that are sleeping for the marker's time.
func (m marker) processes(t *testing.T) (n int) {
	all, err := process.Processes()
	bintest.Must(t, err)
	for _, p := range all {
		if args, _ := p.CmdlineSlice(); slices.Equal(args, []string{"sleep", string(m)}) {
			n++
		}
	}
	return n
}
