package etcd

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/snap"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v2store"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// A restored log begins with a snapshot at this index and term, so that every joiner is sent the database.
const firstIndex, firstTerm = 1, 1

// Load does what `etcdutl snapshot restore` does. That package would link the whole server into every agent.
func (d *etcd) Load(folder string, start driver.Start, above uint64) error {
	urls, err := types.NewURLs([]string{d.peerURL(d.Address)})
	if err != nil {
		return err
	}
	// A new token gives a new cluster id, so etcd itself turns away a peer with the old data.
	cluster, err := membership.NewClusterFromURLsMap(zap.NewNop(), start.Token, types.URLsMap{fmt.Sprintf(nameFormat, start.ID): urls})
	if err != nil {
		return err
	}
	self := cluster.Members()[0]
	voters := raftpb.ConfState{Voters: []uint64{uint64(self.ID)}}

	snapshot := filepath.Join(folder, snapshotFile)
	if err := removeChecksum(snapshot); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(d.database()), 0o700), os.Rename(snapshot, d.database())); err != nil {
		return err
	}
	db, err := bbolt.Open(d.database(), 0o600, &bbolt.Options{Timeout: lockTimeout})
	if err != nil {
		return fmt.Errorf("opening etcd's database: %w", err)
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		if err := bumpRevisionAbove(tx, above); err != nil {
			return err
		}
		return replaceMembers(tx, self, voters)
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return fmt.Errorf("rewriting etcd's database: %w", err)
	}
	return d.beginLog(cluster, voters)
}

func removeChecksum(path string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size, sum := info.Size()-sha256.Size, sha256.New()
	content := io.MultiReader(io.TeeReader(io.LimitReader(file, size), sum), &checksumReader{from: file, want: sum})
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	return file.Truncate(size)
}

// replaceMembers leaves no trace of the old members. That includes their alarms, one of which would keep every joiner out.
func replaceMembers(tx *bbolt.Tx, self *membership.Member, voters raftpb.ConfState) error {
	for _, name := range []string{"members", "members_removed", "alarm"} {
		if err := tx.DeleteBucket([]byte(name)); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	member, memberErr := json.Marshal(self)
	confState, confErr := json.Marshal(voters)
	meta := tx.Bucket([]byte("meta"))
	return errors.Join(memberErr, confErr,
		tx.Bucket([]byte("members")).Put([]byte(self.ID.String()), member),
		meta.Put([]byte("confState"), confState),
		meta.Put([]byte("consistent_index"), binary.BigEndian.AppendUint64(nil, firstIndex)),
		meta.Put([]byte("term"), binary.BigEndian.AppendUint64(nil, firstTerm)),
	)
}

func (d *etcd) beginLog(cluster *membership.RaftCluster, voters raftpb.ConfState) error {
	self := cluster.Members()[0]
	// etcd 3.6 still keeps its members in a raft snapshot as a store of version 2.
	store := v2store.New("/0", "/1")
	cluster.Store(store)
	members, storeErr := store.SaveNoCopy()
	member, memberErr := json.Marshal(self)
	change, changeErr := (&raftpb.ConfChange{Type: raftpb.ConfChangeAddNode, NodeID: uint64(self.ID), Context: member}).Marshal()
	metadata, metadataErr := (&pb.Metadata{NodeID: uint64(self.ID), ClusterID: uint64(cluster.ID())}).Marshal()
	if err := errors.Join(storeErr, memberErr, changeErr, metadataErr); err != nil {
		return err
	}
	log, err := wal.Create(zap.NewNop(), d.logDir(), metadata)
	if err != nil {
		return fmt.Errorf("creating etcd's log: %w", err)
	}
	return errors.Join(
		log.Save(raftpb.HardState{Term: firstTerm, Vote: uint64(self.ID), Commit: firstIndex},
			[]raftpb.Entry{{Type: raftpb.EntryConfChange, Term: firstTerm, Index: firstIndex, Data: change}}),
		snap.New(zap.NewNop(), filepath.Dir(d.database())).SaveSnap(raftpb.Snapshot{
			Data: members, Metadata: raftpb.SnapshotMetadata{Index: firstIndex, Term: firstTerm, ConfState: voters},
		}),
		log.SaveSnapshot(walpb.Snapshot{Index: firstIndex, Term: firstTerm, ConfState: &voters}),
		log.Close(),
	)
}
