package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"

	"github.com/executive-sql/executive/internal/fault"
)

// A Log gets the copies of a store to agree on an entry. It calls commit once
// they have, and otherwise returns an error.
type Log func(entry []byte, commit func() error) error

// ErrNotLeading is returned by Update on a leader's handle that has been closed.
var ErrNotLeading = fault.Unavailable.Errorf("this node no longer leads the cluster, so nothing was changed; try again")

// entries counts those that the store has taken. Each names the count that it was made
// from and fits no other, so neither a replay nor a former leader's entry can do harm.
var entries = NewTable[struct{}]("entries")

// OpenCopy opens a store that is one copy among several. Only a leader may change it, so it is not migrated.
func OpenCopy(path string) (*DB, error) { return open(path) }

// Lead returns a second handle on the store, whose commits go through log.
// Closing it refuses all further updates, and leaves the file open.
func (db *DB) Lead(log Log) *DB { return start(db.bolt, log) }

// Version returns how many entries the store has taken. Copies at the same version are equal.
func (db *DB) Version() (uint64, error) {
	return Read(db, func(tx *Tx) (uint64, error) { return entries.LastID(tx), nil })
}

// Follow takes a leader's entries, in one transaction.
func (db *DB) Follow(batch ...[]byte) error {
	return db.Update(context.Background(), func(tx *Tx) error {
		for _, entry := range batch {
			base, writes, err := decodeEntry(entry)
			switch version := entries.LastID(tx); {
			case err != nil:
				return err
			case base > version:
				return fmt.Errorf("the store has %d changes, and cannot take change %d without those between", version, base+1)
			case base == version:
				entries.NextID(tx)
				if err := writes.Apply(tx); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// BaseOf returns the version that an entry was made from.
func BaseOf(entry []byte) (uint64, error) {
	base, _, err := decodeEntry(entry)
	return base, err
}

// save commits a group's transaction, after the other copies have its writes if there are any.
func (db *DB) save(b *bolt.Tx, writes WriteSet) error {
	if db.log == nil {
		return b.Commit()
	}
	return (&Tx{db: db, bolt: b}).run(func(tx *Tx) error {
		return db.log(encodeEntry(entries.NextID(tx)-1, writes), b.Commit)
	})
}

// The flags of a change in an entry.
const (
	namesTable = 1 << iota // it is to another table than the change before
	isAscending
	hasKey
	hasValue
)

func encodeEntry(base uint64, writes WriteSet) []byte {
	size := binary.MaxVarintLen64 + crc32.Size
	for _, c := range writes {
		size += 8 + len(c.Table) + len(c.Key) + len(c.Value)
	}
	entry, table := binary.AppendUvarint(make([]byte, 0, size), base), ""
	for _, c := range writes {
		flags := len(entry)
		if entry = append(entry, 0); c.ascending {
			entry[flags] |= isAscending
		}
		field := func(flag byte, data []byte) {
			entry = append(binary.AppendUvarint(entry, uint64(len(data))), data...)
			entry[flags] |= flag
		}
		if c.Table != table {
			table = c.Table
			field(namesTable, []byte(table))
		}
		if c.Key == nil {
			entry = binary.AppendUvarint(entry, c.Counter)
		} else if field(hasKey, c.Key); c.Value != nil {
			field(hasValue, c.Value)
		}
	}
	return withChecksum(entry)
}

// decodeEntry trusts what passes the checksum.
func decodeEntry(entry []byte) (base uint64, writes WriteSet, err error) {
	n := len(entry) - crc32.Size
	if n < 1 || !isIntact(entry) {
		return 0, nil, errors.New("an entry of the cluster's log is damaged")
	}
	rest := entry[:n]
	number := func() uint64 {
		value, size := binary.Uvarint(rest)
		rest = rest[size:]
		return value
	}
	field := func() (data []byte) {
		size := number()
		data, rest = rest[:size], rest[size:]
		return data
	}
	base = number()
	for table := ""; len(rest) > 0; {
		flags := rest[0]
		if rest = rest[1:]; flags&namesTable != 0 {
			table = string(field())
		}
		c := Change{Table: table, ascending: flags&isAscending != 0}
		if flags&hasKey == 0 {
			c.Counter = number()
		} else if c.Key = field(); flags&hasValue != 0 {
			c.Value = field()
		}
		writes = append(writes, c)
	}
	return base, writes, nil
}
