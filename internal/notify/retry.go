package notify

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"
)

const (
	firstWait   = time.Second
	longestWait = 2 * time.Minute
	// longestBusy bounds a receiver's Retry-After.
	longestBusy = time.Hour
	patience    = 24 * time.Hour
)

// A verdict is what follows an attempt.
type verdict struct {
	state   State
	refused bool
	next    time.Time     // when to try again
	quiet   time.Duration // how long the receiver wants nothing at all
}

// judge decides about a message that has been owed since then, and had failed so often before this attempt.
func judge(err error, failures int, since, now time.Time) verdict {
	if err == nil {
		return verdict{state: Sent}
	}
	var busy Busy
	errors.As(err, &busy)
	v := verdict{state: Failed, refused: IsRefusal(err), quiet: min(busy.Wait, longestBusy)}
	if !v.refused && now.Sub(since) < patience {
		// Growing by half, the wait stays under half of the outage so far.
		wait := min(float64(firstWait)*math.Pow(1.5, float64(failures)), float64(longestWait))
		v.state, v.next = Pending, now.Add(max(v.quiet, time.Duration(wait*(1+rand.Float64()/10))))
	}
	return v
}
