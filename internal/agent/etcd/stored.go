package etcd

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
)

func (d *etcd) database() string { return filepath.Join(d.DataDir, "member", "snap", "db") }

func (d *etcd) logDir() string { return filepath.Join(d.DataDir, "member", "wal") }

// StoredPosition is the commit index in the log, which can trail the server's last one by a write.
func (d *etcd) StoredPosition() (index uint64, err error) {
	defer catchDamage(&err)
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), d.logDir())
	if err != nil || len(snapshots) == 0 {
		return 0, cmp.Or(err, wal.ErrSnapshotNotFound)
	}
	hardState, err := wal.Verify(zap.NewNop(), d.logDir(), snapshots[len(snapshots)-1])
	if err != nil {
		return 0, err
	}
	return hardState.Commit, nil
}

// Counter is the revision.
func (d *etcd) Counter() (revision uint64, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer catchDamage(&err)
	db, err := bbolt.Open(d.database(), 0o600, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	if err != nil {
		return 0, err
	}
	err = db.View(func(tx *bbolt.Tx) (err error) {
		revision, err = latestRevision(tx)
		return err
	})
	return revision, errors.Join(err, db.Close())
}

// catchDamage is for etcd's libraries, which panic on the damaged files that are a reason to restore.
func catchDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("etcd's files are damaged: %v", cause)
	}
}
