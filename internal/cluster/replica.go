package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	raftbolt "github.com/hashicorp/raft-boltdb/v2"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/store"
)

// A replica is a node's log, and the copy of the store that follows it. It is Raft's state machine.
type replica struct {
	*raftbolt.BoltStore
	dir   datadir.Dir
	marks *raft.FileSnapshotStore
	// fail stops the node. One that cannot store an entry must not go on as if it had.
	fail   func(error)
	failed atomic.Bool
	// proposed is the leader's own entry, whose transaction is still open.
	proposed atomic.Pointer[proposal]
	// keepLogUntil is set, in Unix seconds, while a node that is sent the store will need the entries after it.
	keepLogUntil atomic.Int64

	mu sync.RWMutex // held for writing while the store is replaced
	db *store.DB
}

type proposal struct {
	entry  []byte
	commit func() error
	done   chan error
}

func logPath(dir datadir.Dir) string { return filepath.Join(dir.Cluster(), "log.db") }

func openLog(dir datadir.Dir, fail func(error)) (_ *replica, err error) {
	r := &replica{dir: dir, fail: fail}
	r.BoltStore, err = raftbolt.New(raftbolt.Options{Path: logPath(dir), BoltOptions: &bolt.Options{
		Timeout: time.Second, NoFreelistSync: true, FreelistType: bolt.FreelistMapType, NoStatistics: true,
	}})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, store.ErrLocked
	} else if err != nil {
		return nil, fmt.Errorf("open the cluster's log %s: %w", logPath(dir), err)
	}
	if r.marks, err = raft.NewFileSnapshotStore(dir.Cluster(), 1, io.Discard); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func openReplica(dir datadir.Dir, fail func(error)) (*replica, error) {
	// A new log in its place would let the node take back its votes.
	if info, err := os.Stat(logPath(dir)); err != nil || info.Size() == 0 {
		return nil, fmt.Errorf("the cluster's log %s is missing or empty; %s", logPath(dir), joinAfresh)
	}
	r, err := openLog(dir, fail)
	if err != nil {
		return nil, err
	}
	if r.db, err = store.OpenCopy(dir.Store()); err != nil {
		return nil, errors.Join(fmt.Errorf("%w\nOn a cluster's node, %s", err, joinAfresh), r.Close())
	}
	// A key that is not found is zero: the node has not been sent the store yet.
	if marked, _ := r.GetUint64(markedVersion); marked == seceding {
		return nil, errors.Join(errors.New(`"executive cluster recover" was cut off on this folder; run it again`), r.close())
	} else if r.version() < marked {
		return nil, errors.Join(fmt.Errorf("the store %s is older than the cluster's log beside it; %s", dir.Store(), joinAfresh), r.close())
	}
	return r, os.RemoveAll(r.transfers())
}

func (r *replica) close() (err error) {
	if r.db != nil {
		err = r.db.Close()
	}
	return errors.Join(err, r.Close())
}

func (r *replica) with(use func(*store.DB) error) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return use(r.db)
}

// version is zero if the store cannot be read.
func (r *replica) version() (version uint64) {
	_ = r.with(func(db *store.DB) (err error) {
		version, err = db.Version()
		return err
	})
	return version
}

func (r *replica) check(err error) error {
	if err != nil {
		r.failed.Store(true)
		r.fail(fmt.Errorf("this node has stopped, as it cannot keep up its copy of the store: %w", err))
	}
	return err
}

// StoreLogs stops the node at a fault, where Raft would let it fall behind without a word.
func (r *replica) StoreLogs(logs []*raft.Log) error { return r.check(r.BoltStore.StoreLogs(logs)) }

// Apply takes one entry.
func (r *replica) Apply(log *raft.Log) any { return r.ApplyBatch([]*raft.Log{log})[0] }

// ApplyBatch takes entries that a majority has. The leader's own is in a transaction already, and needs only its commit.
func (r *replica) ApplyBatch(logs []*raft.Log) []any {
	var entries [][]byte
	for _, log := range logs {
		p := r.proposed.Load()
		switch {
		case log.Type != raft.LogCommand || r.failed.Load():
		case len(entries) == 0 && p != nil && bytes.Equal(p.entry, log.Data) && r.proposed.CompareAndSwap(p, nil):
			p.done <- r.check(p.commit())
		default:
			entries = append(entries, log.Data)
		}
	}
	if len(entries) > 0 && !r.failed.Load() {
		_ = r.check(r.with(func(db *store.DB) error { return db.Follow(entries...) }))
	}
	return make([]any, len(logs))
}
