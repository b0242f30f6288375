package ensemble_test

import (
	"context"
	"errors"
	"os/exec"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// loseMajority leaves member 1, and has the hub say so.
func (b *bare) loseMajority() {
	b.stop(11, 21)
	b.placement.Phase = v1alpha1.PhaseHeld
	b.deliver(b.placement)
	b.succeeds(1, "recover")
}

// beginRecovery returns once member 1 has rewritten its data and leads alone. With its sidecar gone, the recovery cannot finish.
func (b *bare) beginRecovery() *exec.Cmd {
	release := b.delayServer(1)
	command := b.command(1, "recover", "--confirm")
	must.Succeed(b.t, command.Start())
	b.eventually(func(context.Context) error {
		if !must.Value(b.volume(1).Read()).Identity.Recovering {
			return errors.New("the recovery has not begun")
		}
		return nil
	})
	b.pods[1].sidecar.Kill()
	release()
	b.eventually(func(ctx context.Context) error {
		_, err := b.Leader(ctx, b.placement.Members[:1])
		return err
	})
	return command
}

func TestEtcdAbandonsARecovery(t *testing.T)      { testAbandonedRecovery(t, ensemble.Etcd) }
func TestZooKeeperAbandonsARecovery(t *testing.T) { testAbandonedRecovery(t, ensemble.ZooKeeper) }

func testAbandonedRecovery(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBare(t, system)
	b.found(1, 11, 21)

	// The node dies in mid-recovery, and wakes after the old majority has served.
	b.loseMajority()
	command := b.beginRecovery()
	b.stop(1)
	b.start(11, 21)
	b.write(11)
	b.start(1)
	if command.Wait() == nil {
		t.Error("recover says that it has recovered")
	}
	b.awaitWhole()

	// The hub still sees a majority.
	b.stop(11, 21)
	b.placement.Phase = v1alpha1.PhaseDegraded
	b.deliver(b.placement)
	b.eventually(func(context.Context) error {
		out, _ := b.command(1, "recover").CombinedOutput()
		return contains(string(out), "the hub last sent here is Degraded")
	})
	b.refuses(1, "a majority may be serving", "recover", "--confirm")

	// After an abort the member votes again, so that one other is enough for a quorum.
	b.loseMajority()
	command = b.beginRecovery()
	b.succeeds(1, "recover", "--abort")
	if command.Wait() == nil {
		t.Error("recover says that it has recovered")
	}
	b.start(1, 11)
	b.write(1)
	b.start(21)
	b.awaitWhole()
}

func TestEtcdRecoversBesideALearner(t *testing.T) { testRecoveryWithLearner(t, ensemble.Etcd) }
func TestZooKeeperRecoversBesideALearner(t *testing.T) {
	testRecoveryWithLearner(t, ensemble.ZooKeeper)
}

func testRecoveryWithLearner(t *testing.T, system ensemble.System) {
	t.Parallel()
	b := newBare(t, system)
	b.found(1, 11, 21)
	isEtcd := system.Name == ensemble.Etcd.Name

	// The learner gets the data while no sidecar runs that could promote it.
	release := b.delayServer(31)
	b.add(31)
	b.start(31)
	b.awaitLog(31, "as member 31, to join")
	for _, id := range []int32{1, 11, 21} {
		b.pods[id].sidecar.Kill()
	}
	release()
	if isEtcd {
		b.awaitLog(31, "ready to serve client requests")
	} else {
		b.write(31)
		b.write(1)
	}

	// The majority takes writes that the survivor never sees.
	b.stop(1)
	var lostRevision int64
	if isEtcd {
		b.write(11)
		b.written = b.written[:len(b.written)-5]
		lostRevision = must.Value(b.etcdClient(11).Get(t.Context(), "any")).Header.Revision
	}
	b.stop(11, 21)
	b.placement.Phase = v1alpha1.PhaseHeld
	b.deliver(b.placement)
	if isEtcd {
		b.refuses(31, "is a learner", "recover", "--confirm", "--force")
	}
	b.start(1)
	b.succeeds(1, "recover", "--confirm", "--force")
	b.start(11, 21)
	b.awaitWhole()
	if isEtcd {
		b.checkRevisionsAfter(lostRevision)
	}
}

func (b *bare) checkRevisionsAfter(lost int64) {
	ctx, cancel := context.WithTimeout(b.t.Context(), barePatience)
	defer cancel()
	put := must.Value(b.etcdClient(1).Put(ctx, "token", "")).Header.Revision
	if put <= lost {
		b.t.Fatalf("a write has the revision %d, and the lost majority had reached %d", put, lost)
	}
	for _, member := range b.placement.Members {
		client := b.etcdClient(member.ID)
		if got := must.Value(client.Get(ctx, "token")).Kvs[0].ModRevision; got != put {
			b.t.Errorf("%s has that write at the revision %d, and the leader at %d", member.Name, got, put)
		}
		if event := <-client.Watch(ctx, "token", clientv3.WithRev(lost)); !errors.Is(event.Err(), rpctypes.ErrCompacted) {
			b.t.Errorf("a watch on %s from a lost revision gets %+v", member.Name, event)
		}
	}
}
