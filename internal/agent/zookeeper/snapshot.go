package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
)

// logPatience is how long a server's own log may trail what the others have committed.
const logPatience = 10 * time.Second

// Snapshot needs no AdminServer. ZooKeeper writes a snapshot file while its tree changes, so the file is consistent only
// with the transactions up to its end. Those are cut at one that is known to be committed, since the log also holds proposals.
func (d *zooKeeper) Snapshot(ctx context.Context, use func(archive.Snapshot) error) error {
	defer d.Close()
	before, err := d.committed(ctx)
	if err != nil {
		return err
	}
	snapshot, err := d.openSoundSnapshot()
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Close() }()
	through, err := d.committed(ctx)
	if err != nil {
		return err
	}
	// A new leader may have replaced this server's history.
	if epochOf(before) != epochOf(through) {
		return errors.New("ZooKeeper has elected a leader meanwhile: try again")
	}
	for deadline := time.Now().Add(logPatience); ; time.Sleep(100 * time.Millisecond) {
		err := d.withTransactions(snapshot.zxid, through, func(log transactions) error {
			return use(archive.Snapshot{Through: fmt.Sprintf("zxid %#x", through), Files: append(snapshot.files(), log.file())})
		})
		if !errors.Is(err, errLogTrails) || time.Now().After(deadline) {
			return err
		}
	}
}

// committed returns a zxid that follows every acknowledged write, and that this server has applied.
func (d *zooKeeper) committed(ctx context.Context) (uint64, error) {
	err := d.inSession(ctx, func(session *zk.Conn) error {
		_, err := session.Multi(&zk.CheckVersionRequest{Path: "/zookeeper", Version: -1})
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("reaching a majority: %w", err)
	}
	stats, err := d.ask(ctx, "srvr")
	if err != nil {
		return 0, err
	}
	zxid, err := strconv.ParseUint(strings.TrimPrefix(properties(stats, ":")["Zxid"], "0x"), 16, 64)
	if err != nil {
		return 0, fmt.Errorf("ZooKeeper tells no zxid, and says %.80q", stats)
	}
	return zxid, nil
}

func epochOf(zxid uint64) uint64 { return zxid >> 32 }

func (d *zooKeeper) IsEmpty(ctx context.Context) (empty bool, err error) {
	defer d.Close()
	err = d.inSession(ctx, func(session *zk.Conn) error {
		if _, err := session.Sync("/"); err != nil {
			return err
		}
		_, root, err := session.Exists("/")
		// The one child is /zookeeper.
		empty = err == nil && root.NumChildren == 1 && root.DataLength == 0
		return err
	})
	return empty, err
}
