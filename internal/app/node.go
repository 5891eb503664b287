package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/executive-sql/executive/api"
	"github.com/executive-sql/executive/internal/audit"
	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/cluster"
	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// On a cluster's node, the App that Open returns has only the doors, which lead to whichever node leads.
// Each time that this one does, another App is assembled, with the services and no doors of its own.

// NodeConfig makes a folder a cluster's node. One that is a node already stays so without it.
type NodeConfig struct {
	cluster.Address
	// Join is the token of the cluster to join. Without one, the folder founds a cluster.
	Join string
}

// A membership is what an App has of a cluster.
type membership struct {
	// node is set in the App with the doors, which is the front of each that has a term and the services.
	node  *cluster.Node
	front *App
	term  *cluster.Term
	// hurried ends when a shutdown may no longer wait for runs.
	hurried context.Context
	hurry   context.CancelFunc
}

func (a *App) tableRefusal() string {
	if a.term == nil {
		return ""
	}
	return "A cluster keeps no permanent local tables, as they would be on one node only. Use a table on a linked server, or a temporary table."
}

var errKeyIsShared = fault.Conflict.Errorf(`every node has this key file, so it cannot be rotated in a cluster; ` +
	`stop the nodes, make one a lone daemon with "executive cluster recover", rotate the key there, and join the others afresh`)

// NodeAddress is the daemon's name in its cluster, or empty.
func (a *App) NodeAddress() string {
	switch {
	case a.node != nil:
		return a.node.Address
	case a.term != nil:
		return a.term.Address()
	}
	return ""
}

func (a *App) openNode() (err error) {
	a.hurried, a.hurry = context.WithCancel(context.Background())
	if a.node, err = cluster.Open(a.Dir, a.Node.Listen); errors.Is(err, store.ErrLocked) {
		return errAnotherDaemon(a.Dir)
	}
	return err
}

func (a *App) assembleNode(ctx context.Context) error {
	if a.node == nil {
		if err := a.becomeNode(ctx); err != nil {
			return err
		}
	}
	a.nameURL()
	a.Mux = a.frontDoors()
	return nil
}

// becomeNode founds or joins a cluster, with the store open as a lone daemon's.
func (a *App) becomeNode(ctx context.Context) (err error) {
	if a.Node.Join == "" {
		err = a.found(ctx)
	} else {
		err = a.join(ctx)
	}
	if err != nil {
		return err
	}
	if err, a.DB = a.DB.Close(), nil; err != nil {
		return err
	}
	return a.openNode()
}

func (a *App) found(ctx context.Context) error {
	engine := queryengine.New(queryengine.Options{File: a.Dir.LocalTables(), SpillDir: a.Dir.Spill()})
	tables, err := engine.LastingTables(ctx)
	if err := errors.Join(err, engine.Close()); err != nil {
		return err
	}
	if len(tables) > 0 {
		return fmt.Errorf(`a cluster keeps no permanent local tables, and this folder has some: %s; `+
			`start without --cluster, move them to a server with "executive copy", and drop them`, strings.Join(tables, ", "))
	}
	return cluster.Found(ctx, a.Dir, a.DB, a.Node.Address, func() error {
		_, err := a.settle(ctx)
		return err
	})
}

func (a *App) join(ctx context.Context) error {
	id, err := store.Read(a.DB, func(tx *store.Tx) (identity, error) { return storedIdentity.Get(tx), nil })
	if err != nil {
		return err
	}
	if id.Zone != "" {
		return fmt.Errorf("the data folder %s has been in use, and joining would replace all that it holds; name an empty one with --data", a.Dir)
	}
	return cluster.Join(ctx, a.Dir, a.Node.Address, a.Node.Join)
}

// frontDoors passes every request to the leader, but for those that matter most when there is none.
func (a *App) frontDoors() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", a.node)
	// A node that cannot keep its store exits, and restarting one for want of a leader would not help.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintln(w, `{"status":"ok"}`)
	})
	mux.HandleFunc("GET "+api.ClusterPath, func(w http.ResponseWriter, r *http.Request) {
		answered := !a.node.HasLeader() && a.node.ReadOnly(func(db *store.DB) error {
			return api.ListNodes(w, r, auth.New(db, audit.Record), a.node.Nodes)
		}) == nil
		if !answered {
			a.node.ServeHTTP(w, r)
		}
	})
	return mux
}

// nameURL puts the node's host in a URL that would otherwise say 127.0.0.1 on every node.
func (a *App) nameURL() {
	if a.listener == nil || !a.listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		return
	}
	if own, err := url.Parse(a.URL); err == nil && own.Host == reachable(a.listener) {
		host, _, _ := net.SplitHostPort(a.node.Address)
		own.Host = net.JoinHostPort(host, own.Port())
		a.URL = own.String()
	}
}

func (a *App) runNode(ctx context.Context, ready func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	open, shut := context.WithCancel(context.WithoutCancel(ctx))
	var doors errgroup.Group
	start := func(serve func(context.Context) error) {
		doors.Go(func() error {
			defer stop()
			return serve(open)
		})
	}
	err := a.node.Run(ctx, cluster.Daemon{URL: a.URL, Version: a.Version, Migrations: migrations, Lead: a.lead, Ready: func() {
		if a.tds.listener != nil {
			start(a.serveTDS)
		}
		if a.listener != nil {
			a.publishURL()
			start(a.serve)
		}
		ready()
	}})
	shut()
	return errors.Join(err, doors.Wait())
}

// lead runs the services for one term. It is a restart, on a store that another node may have left.
func (a *App) lead(ctx context.Context, t *cluster.Term) (err error) {
	leader := &App{Config: a.Config, DB: t.DB, membership: membership{front: a, term: t}}
	defer func() { err = errors.Join(err, leader.Close()) }()
	if err := leader.assemble(ctx); err != nil {
		return err
	}
	leader.Keys.Refusal = errKeyIsShared
	t.TakeOutput(leader.Tasks.KeepOutput)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(a.hurried, leader.Interrupt)()
	defer context.AfterFunc(t.Lost, func() {
		leader.Interrupt()
		stop()
	})()

	open, shut := context.WithCancel(t.Lost)
	var doors sync.WaitGroup
	defer doors.Wait()
	defer shut()
	return leader.Run(ctx, func() {
		doors.Go(func() { t.Serve(open, leader.Mux) })
		doors.Go(func() { leader.serveRelayedTDS(open) })
	})
}

// Interrupt ends every run that is running, as when a shutdown cannot wait.
func (a *App) Interrupt() {
	if a.node != nil {
		a.hurry()
	} else {
		a.Tasks.Interrupt()
	}
}

// Recover makes a stopped node's folder a lone daemon's. As after a restore,
// the store may lack what others did, so nothing starts by itself until it is resumed.
func Recover(dir datadir.Dir) error {
	folder, err := filepath.EvalSymlinks(string(dir))
	if err != nil {
		return err
	}
	return cluster.Secede(dir, func(tx *store.Tx, address string) error {
		// The cluster's tags stay, so that the sessions of the runs that were cut off can be found.
		id := storedIdentity.Get(tx)
		id.Folder = folder
		storedIdentity.Put(tx, id)
		tasks.WorkedHere(tx, address)
		tasks.HoldRestored(tx, time.Now())
		audit.Record(tx, auth.System, "recover", "node", address, "")
		return nil
	})
}
