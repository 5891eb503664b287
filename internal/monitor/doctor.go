package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/backup"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/servers"
	"github.com/executive-sql/executive/internal/store"
)

const (
	day            = 24 * time.Hour
	serverPatience = 10 * time.Second
	renewWithin    = 14 * day
	backUpEvery    = 7 * day
)

// Examine checks all that would otherwise be found out at the worst time. It sends no message and runs no task.
func (s *Service) Examine(ctx context.Context, p auth.Principal) ([]Finding, error) {
	if err := p.Require(auth.Admin, "examine the daemon"); err != nil {
		return nil, err
	}
	findings := []Finding{checkDisk(s.Dir), checkPrivacy(s.Dir), checkStore(s.DB), checkKey(s.Keys.Check())}
	findings = append(findings, s.checkTransport()...)
	for _, check := range []struct {
		name string
		run  func(context.Context, auth.Principal) ([]Finding, error)
	}{
		{"backup", s.checkBackup}, {"secrets", s.checkSecrets}, {"servers", s.checkServers},
		{"messages", s.checkMessages}, {"pauses", s.checkPauses},
	} {
		more, err := check.run(ctx, p)
		if err != nil {
			more = []Finding{found(check.name, Problem, "%v", err)}
		}
		findings = append(findings, more...)
	}
	for i := range findings {
		findings[i].Detail = s.Keys.Keeper.Mask(findings[i].Detail)
	}
	return findings, nil
}

func checkKey(madeAt time.Time, err error) Finding {
	if err != nil {
		return found("key", Problem, "%v", err)
	}
	return found("key", OK, "it opens the store, and was made on %s", madeAt.Format(time.DateOnly))
}

func (s *Service) checkTransport() (findings []Finding) {
	if s.IsExposed {
		findings = append(findings, found("transport", Warning, "plain HTTP is served beyond loopback; see that only a proxy with TLS can reach it"))
	}
	for _, door := range slices.Sorted(maps.Keys(s.Certificates)) {
		if s.Certificates[door] == nil {
			continue
		}
		switch expiry, err := s.Certificates[door].Expiry(); {
		case err != nil:
			findings = append(findings, found("certificate", Problem, "%v; the earlier one is served, but the next start will fail", err))
		case time.Until(expiry) < 0:
			findings = append(findings, found("certificate", Problem, "that for %s expired on %s", door, expiry.Format(time.DateOnly)))
		case time.Until(expiry) < renewWithin:
			findings = append(findings, found("certificate", Warning, "that for %s expires on %s", door, expiry.Format(time.DateOnly)))
		default:
			findings = append(findings, found("certificate", OK, "that for %s lasts until %s", door, expiry.Format(time.DateOnly)))
		}
	}
	return findings
}

func (s *Service) checkBackup(context.Context, auth.Principal) ([]Finding, error) {
	return store.Read(s.DB, func(tx *store.Tx) ([]Finding, error) {
		at, status := backup.Latest(tx), OK
		if at.IsZero() {
			return []Finding{found("backup", Warning, `none has been taken; run "executive backup FILE"`)}, nil
		} else if time.Since(at) > backUpEvery {
			status = Warning
		}
		return []Finding{found("backup", status, "the last was taken at %s", at.Format(time.RFC3339))}, nil
	})
}

func (s *Service) checkSecrets(context.Context, auth.Principal) (findings []Finding, _ error) {
	unreadable, err := s.Catalog.UnreadableSecrets()
	for _, why := range unreadable {
		findings = append(findings, found("secrets", Problem, "%v", why))
	}
	return orElse(findings, found("secrets", OK, "each can be read")), err
}

func (s *Service) checkServers(ctx context.Context, p auth.Principal) ([]Finding, error) {
	names, err := store.Read(s.DB, func(tx *store.Tx) (names []string, _ error) {
		for server := range servers.Definitions.All(tx) {
			names = append(names, server.Name)
		}
		return names, nil
	})
	findings := make([]Finding, len(names))
	var tests errgroup.Group
	tests.SetLimit(32)
	for i, name := range names {
		tests.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, serverPatience)
			defer cancel()
			if _, err := s.Servers.Test(ctx, p, name); err != nil {
				findings[i] = found("servers", Problem, "%v", err)
			}
			return nil
		})
	}
	_ = tests.Wait()
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f == Finding{} })
	return orElse(findings, found("servers", OK, "%d of %[1]d answer", len(names))), err
}

func (s *Service) checkMessages(_ context.Context, p auth.Principal) ([]Finding, error) {
	var findings []Finding
	hasFailsafe, err := store.Read(s.DB, func(tx *store.Tx) (bool, error) { return notify.HasFailsafe(tx), nil })
	if err != nil {
		return nil, err
	} else if !hasFailsafe {
		findings = append(findings, found("messages", Warning, "no operator has failsafe: true, so a failure that names no one reaches no one"))
	}
	for _, state := range []notify.State{notify.Pending, notify.Failed} {
		list, err := s.Outbox.List(p, notify.Filter{State: state}, store.Page{Limit: store.MaxLimit})
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(list.Items, func(n notify.Notification) bool { return n.Error != "" && time.Since(n.CreatedAt) < 2*day }); i >= 0 {
			findings = append(findings, found("messages", Problem, `one to %s was not delivered: %s; see "executive notification list --state %s"`, list.Items[i].Address, list.Items[i].Error, state))
		}
	}
	return orElse(findings, found("messages", OK, "there is a fail-safe operator, and no delivery is failing")), nil
}

func (s *Service) checkPauses(_ context.Context, p auth.Principal) (findings []Finding, _ error) {
	pauses, err := s.Tasks.Pauses(p)
	for _, pause := range pauses {
		findings = append(findings, found("pauses", Warning, "%s", pause))
	}
	return orElse(findings, found("pauses", OK, "nothing is paused")), err
}

func orElse(findings []Finding, allIsWell Finding) []Finding {
	if len(findings) == 0 {
		return []Finding{allIsWell}
	}
	return findings
}
