package service

import (
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/kardianos/service"

	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/store"
)

// DefaultAccount names none, which means LocalSystem.
func DefaultAccount() string { return "" }

// provide makes a data folder that the account can use.
func provide(dir datadir.Dir, account string) error {
	if err := dir.Make(); err != nil || account == "" {
		return err
	}
	return store.KeepPrivate(string(dir), strings.TrimPrefix(account, `.\`))
}

// Host runs the program, and returns its exit status. Under the service manager, a request to stop becomes a signal.
func Host(signals chan<- os.Signal, run func() int) int {
	if service.Interactive() || len(os.Args) < 2 || os.Args[1] != "serve" {
		return run()
	}
	h := &hosted{signals: signals, run: run, ended: make(chan struct{})}
	manager, err := connect(h, &service.Config{})
	if err != nil || manager.Run() != nil {
		return 1
	}
	return 0
}

type hosted struct {
	signals  chan<- os.Signal
	run      func() int
	stopping atomic.Bool
	ended    chan struct{}
}

func (h *hosted) Start(service.Service) error {
	go func() {
		defer close(h.ended)
		if status := h.run(); !h.stopping.Load() {
			os.Exit(status) // the manager restarts a service that ends unasked
		}
	}()
	return nil
}

func (h *hosted) Stop(service.Service) error {
	h.stopping.Store(true)
	h.signals <- syscall.SIGTERM
	<-h.ended
	return nil
}
