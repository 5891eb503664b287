package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/hashicorp/raft"

	"github.com/executive-sql/executive/internal/datadir"
	"github.com/executive-sql/executive/internal/store"
)

// Found makes a lone daemon's folder the first node of a new cluster. db is its store.
// prepare runs once the address is known to be usable, so that a mistyped one leaves a new folder unused.
func Found(ctx context.Context, dir datadir.Dir, db *store.DB, address Address, prepare func() error) error {
	id, err := newIdentity(address)
	if err != nil {
		return err
	}
	if err := prepare(); err != nil {
		return err
	}
	if id.Authority, err = newAuthority(); err != nil {
		return err
	}
	// This counts as an entry, which tells the store from the empty one of a node that joins.
	alone := db.Lead(func(_ []byte, commit func() error) error { return commit() })
	err = alone.Update(ctx, func(tx *store.Tx) error {
		// The store may have been another cluster's.
		deleteAll(tx, members)
		deleteAll(tx, invitations)
		lastLeader.Put(tx, id.Address)
		return nil
	})
	if err := errors.Join(err, alone.Close()); err != nil {
		return err
	}
	version, err := db.Version()
	if err != nil {
		return err
	}
	// The log begins as one that has been cut, so that every node which joins is sent the store.
	return becomeNode(dir, id, func(r *replica) error {
		_, encoder := raft.NewInmemTransport("")
		first := raft.Configuration{Servers: []raft.Server{{ID: id.ID, Address: id.raftAddress()}}}
		sink, err := r.marks.Create(raft.SnapshotVersionMax, 1, 1, first, 1, encoder)
		if err != nil {
			return err
		}
		return errors.Join(sink.Close(), r.SetUint64([]byte("CurrentTerm"), 1), r.SetUint64(markedVersion, version))
	})
}

func deleteAll[T any](tx *store.Tx, table store.Table[T]) {
	for key := range table.Keys(tx, store.Range{}) {
		table.Delete(tx, key)
	}
}

// becomeNode writes the identity last, so a start that is cut off begins again.
func becomeNode(dir datadir.Dir, id identity, begin func(*replica) error) error {
	if err := errors.Join(os.RemoveAll(dir.Cluster()), os.Mkdir(dir.Cluster(), 0o700), store.SyncFolder(string(dir))); err != nil {
		return err
	}
	r, err := openLog(dir, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(begin(r), r.close()); err != nil {
		return fmt.Errorf("begin the cluster's log: %w", err)
	}
	return id.write(dir)
}

// A Copy describes a stopped node's store.
type Copy struct {
	// Address is the node's.
	Address string
	// Changes counts those that it holds, with the ones in its log. Of two nodes, the one with more is the newer.
	Changes uint64
}

// Inspect describes a stopped node's copy, and changes nothing.
func Inspect(dir datadir.Dir) (c Copy, err error) {
	err = withStopped(dir, func(r *replica, address string) error {
		c = Copy{address, r.version()}
		return r.eachEntry(func(entry []byte) error {
			if base, err := store.BaseOf(entry); err != nil || base != c.Changes {
				return err
			}
			c.Changes++
			return nil
		})
	})
	return c, err
}

// Secede turns a stopped node's folder into a lone daemon's, which the other nodes
// can no longer reach. prepare is given the node's address, and runs before that takes effect.
func Secede(dir datadir.Dir, prepare func(tx *store.Tx, address string) error) error {
	err := withStopped(dir, func(r *replica, address string) error {
		// The last entries may have been acknowledged before this node heard that a majority had them.
		if err := r.eachEntry(func(entry []byte) error { return r.db.Follow(entry) }); err != nil {
			return err
		}
		if r.version() == 0 {
			return errors.New("this node was never sent the cluster's store; use another")
		}
		// From here on the store is no copy of the cluster's, so if this is cut off the node must not start as one.
		if err := r.SetUint64(markedVersion, seceding); err != nil {
			return err
		}
		if err := r.db.Update(context.Background(), func(tx *store.Tx) error { return prepare(tx, address) }); err != nil {
			return err
		}
		return errors.Join(os.Remove(dir.Node()), store.SyncFolder(dir.Cluster()))
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(dir.Cluster())
}

// seceding stands for the marked version of a folder that has begun to leave its cluster.
const seceding = 1<<64 - 1

func withStopped(dir datadir.Dir, use func(r *replica, address string) error) error {
	if !dir.IsNode() {
		return fmt.Errorf("%s is not the data folder of a cluster's node", dir)
	}
	id, err := readIdentity(dir)
	if err != nil {
		return err
	}
	r, err := openLog(dir, nil)
	if errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("the node is running on %s; stop it first", dir)
	} else if err != nil {
		return err
	}
	if r.db, err = store.OpenCopy(dir.Store()); err == nil {
		err = use(r, id.Address)
	}
	return errors.Join(err, r.close())
}

// eachEntry visits the log's entries after the last cut.
func (r *replica) eachEntry(visit func(entry []byte) error) error {
	marks, err := r.marks.List()
	if err != nil || len(marks) == 0 {
		return err
	}
	last, err := r.LastIndex()
	for index := marks[0].Index + 1; err == nil && index <= last; index++ {
		var log raft.Log
		if err = r.GetLog(index, &log); err == nil && log.Type == raft.LogCommand {
			err = visit(log.Data)
		}
	}
	return err
}
