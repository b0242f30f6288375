package etcd

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

const (
	// revisionBump is above all that the lost members can have written: a week at 1,500 writes a second.
	revisionBump = 1_000_000_000
	// lockTimeout is for the database's file lock, which the stopped server has given up.
	lockTimeout = 10 * time.Second
)

// holds reports whether a folder of the member has a file with the given extension.
func (d *etcd) holds(folder, extension string) (bool, error) {
	entries, err := os.ReadDir(filepath.Join(d.DataDir, "member", folder))
	if os.IsNotExist(err) {
		return false, nil
	}
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == extension }), err
}

func (d *etcd) HasData() (bool, error) { return d.holds("wal", ".wal") }

// CheckImport has nothing to add: the log, which HasData requires, holds the member list.
func (d *etcd) CheckImport(int) (int, error) { return 0, nil }

// FinishRecovery moves the revision past all that clients may have seen, and marks what came before as compacted. A watch
// then fails, instead of skipping events, and no fencing token is issued twice. `etcdutl snapshot restore` can do the same.
//
// It must follow the run that applied the whole log: a transaction that compares revisions would otherwise end differently.
func (d *etcd) FinishRecovery(resume driver.Start) error {
	// A joiner that replayed the log from its start, instead of taking a snapshot, would count the revisions without the bump.
	if found, err := d.holds("snap", ".snap"); err != nil {
		return err
	} else if !found {
		return errors.New("etcd has taken no snapshot, so its revision cannot be raised safely")
	}
	db, err := bbolt.Open(d.database(), 0o600, &bbolt.Options{Timeout: lockTimeout})
	if err != nil {
		return fmt.Errorf("opening etcd's database: %w", err)
	}
	bump := func(tx *bbolt.Tx) error { return bumpRevisionAbove(tx, 0) }
	if err := errors.Join(db.Update(bump), db.Close()); err != nil {
		return fmt.Errorf("raising etcd's revision: %w", err)
	}
	return d.Configure(resume)
}

var scheduledCompaction, finishedCompaction = []byte("scheduledCompactRev"), []byte("finishedCompactRev")

// latestRevision reads revisions as they are stored: eight bytes of the number, an underscore, and eight of a sub-number.
func latestRevision(tx *bbolt.Tx) (latest uint64, err error) {
	keys, meta := tx.Bucket([]byte("key")), tx.Bucket([]byte("meta"))
	if keys == nil || meta == nil {
		return 0, errors.New("the database lacks the bucket key or meta")
	}
	lastKey, _ := keys.Cursor().Last()
	for _, revision := range [][]byte{lastKey, meta.Get(scheduledCompaction), meta.Get(finishedCompaction)} {
		if len(revision) >= 8 {
			latest = max(latest, binary.BigEndian.Uint64(revision))
		}
	}
	return latest, nil
}

// bumpRevisionAbove relies on etcd to start at the compacted revision if no key has a later one.
func bumpRevisionAbove(tx *bbolt.Tx, above uint64) error {
	latest, err := latestRevision(tx)
	if err != nil {
		return err
	}
	bumped := append(binary.BigEndian.AppendUint64(nil, max(latest, above)+revisionBump), '_', 0, 0, 0, 0, 0, 0, 0, 0)
	meta := tx.Bucket([]byte("meta"))
	return errors.Join(meta.Put(scheduledCompaction, bumped), meta.Put(finishedCompaction, bumped))
}
