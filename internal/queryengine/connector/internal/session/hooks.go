package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/sqltext"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Hooks implements connector.Hooks from a dialect's SQL, watching by polling.
type Hooks struct {
	Source *Source
	// Install is the script that creates everything.
	Install string
	// Pending is a format that takes the limit. Its query gives id, kind, login, database, task,
	// params, number, severity, message, recipients, subject and html.
	Pending string
	// Delete is a DELETE up to its WHERE. It must not wait for requests that are not yet committed.
	Delete string
}

const (
	invalidObjectName = 208
	deleteAtOnce      = 500
)

// InstallHooks implements connector.Hooks.
func (h Hooks) InstallHooks(ctx context.Context) error {
	script := connector.Script{Text: h.Install, Label: connector.Label{Task: "install-hooks"}}
	return h.Source.RunScript(ctx, script, connector.Discard{})
}

// PendingRequests implements connector.Hooks.
func (h Hooks) PendingRequests(ctx context.Context, limit int) ([]connector.Request, error) {
	rows, err := h.Source.Texts(ctx, "", fmt.Sprintf(h.Pending, limit))
	if failure, ok := errors.AsType[*connector.Error](err); ok && failure.TSQL == invalidObjectName {
		return nil, fmt.Errorf("the request table was %w", connector.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	requests := make([]connector.Request, len(rows))
	for i, r := range rows {
		requests[i] = connector.Request{
			ID: strings.ToLower(r[0]), Kind: connector.RequestKind(r[1]), Login: r[2], Database: r[3], Task: r[4], Params: r[5],
			Number: Number(r[6]), Severity: Number(r[7]), Message: r[8], Recipients: r[9], Subject: r[10], HTML: Flag(r[11]),
		}
	}
	return requests, nil
}

// DeleteRequests implements connector.Hooks.
func (h Hooks) DeleteRequests(ctx context.Context, ids []string) error {
	for some := range slices.Chunk(ids, deleteAtOnce) {
		markers, args := make([]string, len(some)), make([]types.Value, len(some))
		for i, id := range some {
			markers[i], args[i] = sqltext.Placeholder(h.Source.Dialect(), i+1), types.NewText(id)
		}
		sql := h.Delete + " WHERE id IN (" + strings.Join(markers, ", ") + ")"
		if _, err := h.Source.Exec(ctx, connector.Statement{SQL: sql, Args: args}); err != nil {
			return err
		}
	}
	return nil
}

// WatchRequests implements connector.Hooks.
func (h Hooks) WatchRequests(ctx context.Context, interval time.Duration, wake func() error) error {
	for {
		if err := wake(); err != nil {
			return err
		}
		if err := Sleep(ctx, interval); err != nil {
			return err
		}
	}
}
