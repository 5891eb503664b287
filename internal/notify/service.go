// Package notify owns channels, operators and the outbox. A message is stored
// in the transaction that makes it owed, and sent from there until it arrives.
package notify

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/store"
)

// Service is the outbox.
type Service struct {
	db      *store.DB
	keeper  *secret.Keeper
	options Options

	mu sync.Mutex
	// stirred holds the lanes that have news which Run has not passed on yet.
	stirred map[string]news
	stir    chan struct{}
}

// Options connect the outbox to the world.
type Options struct {
	// BaseURL is the dashboard's address, for links.
	BaseURL string
	// Zone is for duty hours and shown times where an operator names none. It defaults to the local one.
	Zone *time.Location
	// Channels carry the messages. Email's also carries Pager's.
	Channels map[Medium]Channel
	// Ping makes one call of an outgoing heartbeat.
	Ping func(ctx context.Context, url string) error
	// Keep is how long finished notifications are kept. It defaults to 30 days.
	Keep time.Duration
}

// news is what a lane is woken for.
type news struct {
	hurry bool // something was mended, so waits should end
}

// New returns the outbox in db. Nothing is sent until Run.
func New(db *store.DB, keeper *secret.Keeper, o Options) *Service {
	o.BaseURL = strings.TrimRight(o.BaseURL, "/")
	o.Zone, o.Keep = cmp.Or(o.Zone, time.Local), cmp.Or(o.Keep, 30*24*time.Hour)
	return &Service{db: db, keeper: keeper, options: o, stirred: map[string]news{}, stir: make(chan struct{}, 1)}
}

// wake tells a lane to look at its queue. It does not block.
func (s *Service) wake(lane string, n news) {
	s.mu.Lock()
	s.stirred[lane] = news{hurry: n.hurry || s.stirred[lane].hurry}
	s.mu.Unlock()
	signal(s.stir)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
