package ensemble_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestEtcdFencesARestore(t *testing.T)      { testRestoreFence(t, ensemble.Etcd) }
func TestZooKeeperFencesARestore(t *testing.T) { testRestoreFence(t, ensemble.ZooKeeper) }

// restore does one stopped member's part of `kubectl quorum restore`.
func (b *bare) restore(id, into, count int32, file []byte) (output string, err error) {
	// A server that was just killed may still hold its port.
	var surveyed []byte
	b.eventually(func(context.Context) (err error) {
		surveyed, err = b.command(id, "survey").Output()
		return err
	})
	survey := decoded[state.Survey](b.t, string(surveyed))
	command := b.command(id, "restore", "--ensemble-id", b.placement.EnsembleID, fmt.Sprint("--epoch=", b.placement.Epoch),
		fmt.Sprint("--into=", into), fmt.Sprint("--recovery=", count), fmt.Sprint("--above=", survey.Counter))
	command.Stdin = bytes.NewReader(file)
	out, err := command.CombinedOutput()
	return string(out), err
}

func testRestoreFence(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBare(t, system)
	isEtcd := system.Name == ensemble.Etcd.Name
	// ZooKeeper writes its snapshots while the tree changes.
	if !isEtcd {
		settings := filepath.Join(b.dir, "settings")
		b.writeFile(settings, append(must.Value(os.ReadFile(settings)), "snapCount=10\n"...))
	}
	b.found(1, 11, 21)
	for range 10 {
		b.write(1)
	}
	var file []byte
	b.eventually(func(context.Context) (err error) {
		file, err = b.command(11, "backup").Output()
		return err
	})
	saved := slices.Clone(b.written)
	diverge := func() (revision int64) {
		b.call(1, func(ctx context.Context, client ensemble.Client) error { return client.Put(ctx, afterBackup, "x") })
		if isEtcd {
			revision = must.Value(b.etcdClient(1).Get(t.Context(), afterBackup)).Header.Revision
		}
		b.stop(1, 11, 21)
		return revision
	}
	checkRestored := func(revision int64) {
		b.awaitWhole()
		for _, member := range b.placement.Members {
			b.call(member.ID, func(ctx context.Context, client ensemble.Client) error {
				value, err := client.Get(ctx, afterBackup)
				if value != "" {
					t.Fatalf("%s has a write from after the backup", member.Name)
				}
				return err
			})
		}
		if isEtcd {
			b.checkRevisionsAfter(revision)
		}
	}

	// The connection is cut in mid-upload.
	revision := diverge()
	before := must.Value(b.volume(1).Read())
	out, err := b.restore(1, 1, 100, file[:len(file)-1])
	if after := must.Value(b.volume(1).Read()); err == nil || !strings.Contains(out, "cut short") || after.Identity != before.Identity {
		t.Fatalf("half a file gives %q, and the volume %+v", out, after)
	}

	// The command dies after its first volume. The other two are a majority with the old data, and serve before that member starts.
	must.Value(b.restore(1, 1, 100, file))
	b.start(11, 21)
	b.write(11)
	b.written = saved
	b.start(1)
	b.awaitLog(11, "the ensemble was recovered from member 1")
	checkRestored(revision)

	// The same file goes into a workload that the hub has never seen serve. Its empty members must not found an ensemble.
	revision = diverge()
	b.create("second", 1, 11, 21)
	for _, id := range []int32{21, 1, 11} {
		must.Value(b.restore(id, 21, 200, file))
	}
	waits := strings.Count(b.log(1, "init"), "waiting for a leader to join")
	b.start(1, 11)
	b.eventually(func(context.Context) error {
		if strings.Count(b.log(1, "init"), "waiting for a leader to join") == waits {
			return errors.New("member 1 does not wait for a leader")
		}
		return nil
	})
	b.start(21)
	checkRestored(revision)
}
