package hub

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/worker/wire"
)

// maxRequests is how many requests are answered at once. Most wait for a commit, which they share.
const maxRequests = 4096

// Serve takes workers until ctx ends. It must outlast the steps.
func (h *Hub) Serve(ctx context.Context) error {
	if len(h.Addresses) == 0 {
		return nil
	}
	key, err := store.Write(ctx, h.DB, func(tx *store.Tx) (ed25519.PrivateKey, error) { return h.key(tx), nil })
	if err == nil {
		err = h.load()
	}
	if err != nil {
		return err
	}
	q := &queue{space: wire.SpaceOf(key.Public().(ed25519.PublicKey)), lease: h.lease(), consumers: map[string]jetstream.Consumer{}}
	address, options := strings.Join(h.Addresses, ","), h.externalOptions(q)
	if !h.IsExternal() {
		b, err := h.startBroker(key, q.space)
		if err != nil {
			return fmt.Errorf("take workers at %s: %w", address, err)
		}
		defer b.stop()
		address, options = "", b.options()
	}
	if q.conn, err = nats.Connect(address, append(options, nats.Name("executive"))...); err != nil {
		return fmt.Errorf("connect to NATS: %w", err)
	}
	defer q.conn.Close()
	if q.js, err = jetstream.New(q.conn); err != nil {
		return err
	}
	requests, err := q.conn.SubscribeSync(q.space.From("*"))
	if err != nil {
		return err
	}
	h.queue.Store(q)

	var working errgroup.Group
	working.SetLimit(maxRequests)
	working.Go(func() error { h.refill(ctx, q); return nil })
	for ctx.Err() == nil && requests.IsValid() {
		// Requests that were dropped for want of room are sent again.
		if msg, err := requests.NextMsgWithContext(ctx); err == nil {
			working.Go(func() error { h.answer(ctx, q, msg); return nil })
		}
	}
	return working.Wait()
}

// externalOptions keep the daemon trying, since its other work must not depend on NATS.
func (h *Hub) externalOptions(q *queue) []nats.Option {
	warn := func(_ *nats.Conn, err error) {
		if err != nil {
			slog.Warn("NATS cannot be reached, so neither can workers", "error", err)
		}
	}
	return append(h.Meeting.Options(),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(h.lease().Beat()),
		nats.PingInterval(h.lease().Patience()), nats.DisconnectErrHandler(warn), nats.ReconnectErrHandler(warn),
		nats.ReconnectHandler(func(*nats.Conn) { q.forget() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Warn("NATS reports a fault", "error", err) }))
}
