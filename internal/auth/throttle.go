package auth

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/executive-sql/executive/internal/store"
)

// A limit allows a burst of failed sign-ins, and then one in each period.
type limit struct {
	burst  int
	period time.Duration
}

var (
	guessesAtOne  = limit{5, 30 * time.Second} // at one name, from one address
	guessesFrom   = limit{30, 5 * time.Second} // at any name, from one address
	guessesAt     = limit{30, time.Minute}     // at one name, from the addresses that it has not signed in from
	badTokensFrom = limit{60, 5 * time.Second}
)

// A tally is the failures that count together.
type tally struct {
	limit
	name, network string
}

// passwordTallies returns what a guess at a user's password counts towards. Guesses from
// elsewhere never hold the user up at an address that they have signed in from.
func passwordTallies(name string, from Origin, familiar bool) []tally {
	name, network := hashed(store.Fold(name)), networkOf(from.Address)
	all := []tally{{guessesAtOne, name, network}, {guessesFrom, "", network}}
	if !familiar {
		all = append(all, tally{guessesAt, name, ""})
	}
	return all
}

// networkOf takes an IPv6 network for one address, as one machine has all of it.
func networkOf(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return address
}

// A throttle counts failed sign-ins, in memory.
type throttle struct {
	mu       sync.Mutex
	failures map[tally]*failures
}

type failures struct {
	allowed *rate.Limiter
	// last is the hash of the token that failed last.
	last string
}

// maxTracked bounds the memory that strangers can fill.
const maxTracked = 10_000

// wait returns how long it is until all the tallies allow another attempt.
func (t *throttle) wait(tallies ...tally) (longest time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range tallies {
		if f := t.failures[key]; f != nil {
			longest = max(longest, time.Duration((1-f.allowed.Tokens())*float64(key.period)))
		}
	}
	return longest
}

// repeats reports whether the tally's last failure was of this token, as it is for a program whose token was revoked.
func (t *throttle) repeats(key tally, hash string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failures[key] != nil && t.failures[key].last == hash
}

func (t *throttle) count(token string, tallies ...tally) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failures == nil {
		t.failures = map[tally]*failures{}
	}
	// Those with the fewest failures go first, so that a flood of names does not free the one that is being guessed at.
	for spent := 1.0; len(t.failures) >= maxTracked; spent *= 2 {
		maps.DeleteFunc(t.failures, func(key tally, f *failures) bool { return float64(key.burst)-f.allowed.Tokens() <= spent })
	}
	for _, key := range tallies {
		if t.failures[key] == nil {
			t.failures[key] = &failures{allowed: rate.NewLimiter(rate.Every(key.period), key.burst)}
		}
		t.failures[key].allowed.Allow()
		t.failures[key].last = token
	}
}
