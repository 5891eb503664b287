package cluster

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/raft"

	"github.com/executive-sql/executive/internal/store"
)

// The store is on disk and passes over entries that it has had, so it serves as
// its own snapshot. What Raft keeps as one is an empty mark of how far the log may be
// cut, and a node that needs more than the log has is sent the store as it is then.

// markedVersion is the key of the least version that the store can have, given what has been cut from the log.
var markedVersion = []byte("store-version")

type mark struct{}

func (mark) Persist(raft.SnapshotSink) error { return nil }
func (mark) Release()                        {}

// Snapshot lets Raft cut the log up to here.
func (r *replica) Snapshot() (raft.FSMSnapshot, error) {
	if r.failed.Load() || time.Now().Unix() < r.keepLogUntil.Load() {
		return nil, raft.ErrNothingNewToSnapshot
	}
	return mark{}, r.SetUint64(markedVersion, r.version())
}

// Restore has nothing to do: the store was replaced before its mark was written.
func (*replica) Restore(io.ReadCloser) error { return nil }

type snapshots struct {
	*raft.FileSnapshotStore
	replica *replica
}

func (r *replica) snapshots() raft.SnapshotStore { return snapshots{r.marks, r} }

func (s snapshots) Create(version raft.SnapshotVersion, index, term uint64, c raft.Configuration, configuredAt uint64, t raft.Transport) (raft.SnapshotSink, error) {
	sink, err := s.FileSnapshotStore.Create(version, index, term, c, configuredAt, t)
	return &arrival{SnapshotSink: sink, replica: s.replica}, err
}

// An arrival is a mark, with the leader's store if anything is written to it.
type arrival struct {
	raft.SnapshotSink
	replica *replica
	file    *os.File
}

func (a *arrival) Write(p []byte) (n int, err error) {
	if a.file == nil {
		a.file, err = a.replica.newTransfer()
	}
	if err == nil {
		n, err = a.file.Write(p)
	}
	return n, a.replica.check(err)
}

func (a *arrival) Cancel() error {
	if a.file != nil {
		discard(a.file)
	}
	return a.SnapshotSink.Cancel()
}

func (a *arrival) Close() error {
	if a.file != nil {
		defer discard(a.file)
		err := errors.Join(a.file.Sync(), a.file.Close())
		if err == nil {
			err = a.replica.replace(a.file.Name())
		}
		if a.replica.check(err) != nil {
			return errors.Join(err, a.SnapshotSink.Cancel())
		}
	}
	return a.SnapshotSink.Close()
}

// replace puts the store at path in the place of this node's, unless it is older.
func (r *replica) replace(path string) error {
	sent, err := store.OpenCopy(path)
	if err != nil {
		return err
	}
	version, err := sent.Version()
	if err := errors.Join(err, sent.Close()); err != nil || version < r.version() {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.db.Close(); err != nil {
		return err
	}
	if err := errors.Join(os.Rename(path, r.dir.Store()), store.SyncFolder(string(r.dir))); err != nil {
		return err
	}
	db, err := store.OpenCopy(r.dir.Store())
	if err != nil {
		return err
	}
	r.db = db
	return r.SetUint64(markedVersion, version)
}

// copyOut returns a copy of the store, which the caller discards. Sending
// straight from a view would keep it open for as long as the receiver liked.
func (r *replica) copyOut() (_ *os.File, size int64, err error) {
	file, err := r.newTransfer()
	if err != nil {
		return nil, 0, err
	}
	if err = r.with(func(db *store.DB) error { return db.Snapshot(file) }); err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		discard(file)
		return nil, 0, err
	}
	return file, size, nil
}

func (r *replica) transfers() string { return filepath.Join(r.dir.Cluster(), "transfers") }

func (r *replica) newTransfer() (*os.File, error) {
	if err := os.MkdirAll(r.transfers(), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(r.transfers(), "store-*")
}

// discard leaves what it cannot remove to the next start.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
