package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/alerts"
	"github.com/executive-sql/executive/internal/alerts/logs"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// A need is something of the machine's that definitions rely on, and so that any node must have before it leads.
type need struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (n need) String() string { return "the " + n.Kind + " " + n.Name }

func (n need) isMet() bool {
	if n.Kind == "variable" {
		_, ok := os.LookupEnv(n.Name)
		return ok
	}
	_, err := os.Stat(n.Name)
	return err == nil
}

func needsIn(tx *store.Tx) (all []need, _ error) {
	for _, secret := range definition.Secrets(tx) {
		all = append(all, need{"variable", secret.Env}, need{"file", secret.File})
	}
	patterns := tasks.WatchedPaths(tx)
	for log := range logs.Definitions.All(tx) {
		patterns = append(patterns, log.Spec.Path)
	}
	for _, pattern := range patterns {
		if wildcard := strings.IndexAny(pattern, "*?["); wildcard >= 0 {
			pattern = pattern[:wildcard]
		}
		if pattern != "" {
			all = append(all, need{"folder", filepath.Dir(pattern)})
		}
	}
	all = slices.DeleteFunc(all, func(n need) bool { return n.Name == "" })
	slices.SortFunc(all, func(a, b need) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(all), nil
}

const compareEvery = 10 * time.Second

// compareNodes opens an incident for a node that lacks what another has, so that a fail-over is not how it is found.
// What all of them lack is reported where it is used, as on a lone daemon.
func (s *Service) compareNodes(ctx context.Context) error {
	needs, err := store.Read(s.Term.DB, needsIn)
	if err != nil {
		return err
	}
	servers := s.Term.node.servers()
	lacks, lackedBy := make([][]need, len(servers)), map[need]int{}
	for i, server := range servers {
		for part := range slices.Chunk(needs, 200) {
			var lacking []need
			if s.Term.node.port.caller(peerAt(server.Address), peerDoor).call(ctx, "lacks", part, &lacking) != nil {
				return nil // the node's loss is news of its own
			}
			lacks[i] = append(lacks[i], lacking...)
		}
		for _, n := range lacks[i] {
			lackedBy[n]++
		}
	}
	return s.Term.DB.Update(ctx, func(tx *store.Tx) error {
		for i, server := range servers {
			own := slices.DeleteFunc(lacks[i], func(n need) bool { return lackedBy[n] == len(servers) })
			if err := s.reportLacks(tx, peerAt(server.Address).Address, own); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) reportLacks(tx *store.Tx, address string, lacks []need) error {
	if len(lacks) == 0 {
		return s.Alerts.Recovered(tx, alerts.KindUnfit, address, fmt.Sprintf("Node %s has all that the definitions need", address))
	}
	names := make([]string, len(lacks))
	for i, n := range lacks {
		names[i] = n.String()
	}
	return s.Alerts.Trouble(tx, alerts.KindUnfit, address, eventlog.Event{
		Number: eventlog.NodeUnfit, Severity: eventlog.Warning,
		Message: fmt.Sprintf("Node %s lacks what definitions need when it leads: %s", address, strings.Join(names, ", ")),
	})
}
