package servers

import (
	"context"
	"fmt"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/store"
)

// A Loan is all that another process needs to open a server under one login. It holds the password.
type Loan struct {
	Name    string                    `json:"name"`
	Config  connector.Config          `json:"config"`
	Hosts   []string                  `json:"hosts,omitempty"`
	Options queryengine.ServerOptions `json:"options"`
	// Strays must be ended before the server is used.
	Strays Strays `json:"strays"`
}

// Lend returns a server under p's login, for a worker to open.
func (r *Registry) Lend(p auth.Principal, name string) (loan Loan, err error) {
	if err := p.Require(auth.Admin, "send a server's password to a worker"); err != nil {
		return Loan{}, err
	}
	var record definition.Record[Server]
	err = r.db.View(func(tx *store.Tx) (err error) {
		record, err = Definitions.Find(tx, name)
		loan.Strays = straysOf(tx, &record, p.Name)
		return err
	})
	if err != nil {
		return Loan{}, err
	}
	_, login := record.Spec.loginOf(p.Name)
	if loan.Config, err = r.config(&record.Spec, login); err != nil {
		return Loan{}, fmt.Errorf("server %q: %w", record.Name, err)
	}
	loan.Name, loan.Hosts, loan.Options = record.Name, record.Spec.Hosts, record.Spec.Linked(name).Options
	return loan, nil
}

// Open opens the server's hosts, and ends its strays. The caller closes it.
func (l *Loan) Open(ctx context.Context, drivers connector.Drivers) (*Hosts, error) {
	hosts, err := OpenHosts(drivers, l.Config, l.Hosts)
	if err != nil {
		return nil, err
	}
	if err := l.Strays.end(ctx, hosts); err != nil {
		_ = hosts.Close() // the first fault is the news
		return nil, err
	}
	return hosts, nil
}
