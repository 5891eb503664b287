package httpcall

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A Pace keeps calls to each receiver under a service's rate limit, also when operators share a receiver.
type Pace struct {
	Every time.Duration
	Burst int

	limiters sync.Map
}

// Wait returns when it is the receiver's turn.
func (p *Pace) Wait(ctx context.Context, receiver string) error {
	limiter, _ := p.limiters.LoadOrStore(receiver, rate.NewLimiter(rate.Every(p.Every), p.Burst))
	return limiter.(*rate.Limiter).Wait(ctx)
}
