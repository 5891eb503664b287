// Package monitor says how the daemon itself is doing: to probes, to Prometheus, and to a person who asks.
package monitor

import (
	"context"
	"log/slog"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/certs"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/secret/keyring"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// Options are what is watched.
type Options struct {
	DB      *store.DB
	Dir     datadir.Dir
	Keys    *keyring.Service
	Catalog *definition.Catalog
	Servers *servers.Registry
	Tasks   *tasks.Service
	Alerts  *alerts.Service
	Outbox  *notify.Service

	// Certificates are by door, and nil for a door that has none.
	Certificates map[string]*certs.Pair
	// IsExposed says that other machines reach the daemon without TLS.
	IsExposed bool
	Version   string
}

// Service watches a daemon.
type Service struct {
	Options
	runs runMetrics
}

// New returns the service.
func New(o Options) *Service { return &Service{Options: o, runs: newRunMetrics()} }

// Healthy fails if the store cannot be read, which only a restart or a restore mends.
func (s *Service) Healthy() error {
	err := s.DB.View(func(tx *store.Tx) error {
		tasks.LastRunID(tx)
		return nil
	})
	if err != nil {
		slog.Error("the store cannot be read", "error", err)
		return fault.Unavailable.Errorf("the store cannot be read")
	}
	return nil
}

const (
	readyPatience = 5 * time.Second
	// leastRoom is what the store grows by at a time.
	leastRoom = 16 << 20
)

// Ready fails unless a run that is asked for now would be saved and started. Anyone may ask, so its errors tell little.
func (s *Service) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyPatience)
	defer cancel()
	admitting, err := s.Tasks.IsAdmitting(ctx)
	switch {
	case err != nil:
		return fault.Unavailable.Errorf("the store takes no changes")
	case !admitting:
		return fault.Unavailable.Errorf("the daemon is shutting down")
	}
	if usage, err := disk.UsageWithContext(ctx, string(s.Dir)); err == nil && usage.Free < leastRoom {
		return fault.Unavailable.Errorf("the data folder's disk is full")
	}
	return nil
}
