package etcd

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
)

// commitWholeLog comes before force-new-cluster, which drops the entries that the server has not recorded as committed.
// The last acknowledged writes can be among those, since that record trails them. No client was told that any of them failed.
func (d *etcd) commitWholeLog() error {
	if found, err := d.HasData(); err != nil || !found {
		return err
	}
	dir := d.logDir()
	log, hardState, last, err := openLog(dir)
	// A crash tears the last record, and etcd mends that in the same way.
	if errors.Is(err, io.ErrUnexpectedEOF) && wal.Repair(zap.NewNop(), dir) {
		log, hardState, last, err = openLog(dir)
	}
	if err != nil {
		return nil //nolint:nilerr // etcd will not start on this log either, says why, and the recovery is undone
	}
	hardState.Commit = max(hardState.Commit, last)
	if err := errors.Join(log.Save(hardState, nil), log.Sync(), log.Close()); err != nil {
		return fmt.Errorf("committing etcd's log in %s: %w", dir, err)
	}
	return nil
}

// openLog returns the log, ready for appending, with the index of its last entry after the last snapshot.
func openLog(dir string) (log *wal.WAL, hardState raftpb.HardState, last uint64, err error) {
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), dir)
	if err != nil || len(snapshots) == 0 {
		return nil, hardState, 0, cmp.Or(err, wal.ErrSnapshotNotFound)
	}
	if log, err = wal.Open(zap.NewNop(), dir, snapshots[len(snapshots)-1]); err != nil {
		return nil, hardState, 0, err
	}
	_, hardState, entries, err := log.ReadAll()
	if err != nil {
		return nil, hardState, 0, errors.Join(err, log.Close())
	}
	if len(entries) > 0 {
		last = entries[len(entries)-1].Index
	}
	return log, hardState, last, nil
}
