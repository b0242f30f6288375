package etcd

import (
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestOnlyARecoveryCommitsTheWholeLog(t *testing.T) {
	for name, c := range map[string]struct {
		mode      driver.Mode
		torn      bool
		committed uint64
	}{
		"a restart": {driver.Resume, false, 1}, "a recovery": {driver.Recover, false, 3}, "a recovery after a crash": {driver.Recover, true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			d := &etcd{Options: driver.Options{DataDir: t.TempDir(), ConfigDir: t.TempDir()}}
			dir := filepath.Join(d.DataDir, "member", "wal")
			log := must.Value(wal.Create(zap.NewNop(), dir, nil))
			must.Succeed(t, log.Save(raftpb.HardState{Term: 1, Commit: 1}, []raftpb.Entry{{Term: 1, Index: 1}, {Term: 1, Index: 2}}))
			must.Succeed(t, log.Save(raftpb.HardState{}, []raftpb.Entry{{Term: 1, Index: 3, Data: make([]byte, 4096)}}))
			must.Succeed(t, log.Close())
			if c.torn {
				must.Succeed(t, os.Truncate(must.Value(filepath.Glob(filepath.Join(dir, "*.wal")))[0], 2048))
			}
			must.Succeed(t, d.Configure(driver.Start{Mode: c.mode, ID: 1}))
			if got := must.Value(wal.Verify(zap.NewNop(), dir, walpb.Snapshot{})).Commit; got != c.committed {
				t.Errorf("the log is committed up to %d, want %d", got, c.committed)
			}
		})
	}
}
