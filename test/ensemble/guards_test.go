package ensemble_test

import (
	"context"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (b *bare) etcdClient(id int32) *clientv3.Client {
	endpoints := []string{"https://" + b.member(id).Address + ":2379"}
	client := must.Value(clientv3.New(clientv3.Config{Endpoints: endpoints, TLS: b.TLS, Logger: zap.NewNop()}))
	b.t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestEtcdIgnoresOneClustersEdit(t *testing.T) {
	t.Parallel()
	b := newBare(t, ensemble.Etcd)
	b.found(1, 2, 11)

	// The edit is made in the cluster that holds the majority.
	edited := b.placement
	edited.Epoch, edited.Members = 1000, slices.Clone(edited.Members)
	edited.Members[2].State = v1alpha1.MemberLeaving
	b.deliver(edited, "c0")
	b.awaitRefusal(1, "ignoring this cluster's placement at epoch 1000 until a second cluster has the same")
	b.change(func() {})
	b.awaitWhole()

	// A hub that is restored from a backup learns the members from the reports, and goes above their epoch.
	backup := b.placement
	b.add(12)
	b.start(12)
	b.awaitWhole()
	b.deliver(backup)
	restored := time.Now()
	report := b.awaitReport(11, func(report v1alpha1.MembershipStatus) bool { return report.HeartbeatTime.After(restored) })
	added := report.Members[len(report.Members)-1]
	if want := b.member(12); report.Epoch != b.placement.Epoch || added.Since != want.Since || added.Address != want.Address {
		t.Errorf("the report is %+v, and lacks %+v", report, want)
	}
	b.markLeaving(12)
	b.awaitWhole()

	// One cluster's word does for a failover that leaves no other.
	b.stop(11, 12)
	b.placement.Epoch++
	b.member(11).State = v1alpha1.MemberLeaving
	b.deliver(b.placement, "c0")
	b.awaitWhole()
}

func TestEtcdAlarmsAndAStuckLearner(t *testing.T) {
	t.Parallel()
	b := newBare(t, ensemble.Etcd)
	b.found(1, 11, 21)
	b.awaitOneHeartbeat()
	client := b.etcdClient(1)
	setAlarm := func(action pb.AlarmRequest_AlarmAction, alarm pb.AlarmType) {
		b.eventually(func(ctx context.Context) error {
			_, err := pb.NewMaintenanceClient(client.ActiveConnection()).Alarm(ctx, &pb.AlarmRequest{Action: action, Alarm: alarm, MemberID: 1})
			return err
		})
	}

	setAlarm(pb.AlarmRequest_ACTIVATE, pb.AlarmType_CORRUPT)
	b.markLeaving(21)
	report := b.awaitRefusal(1, "the alarm CORRUPT")
	if !slices.Equal(report.Alarms, []string{v1alpha1.AlarmCorrupt}) || report.Members[0].Version == "" || len(report.Warnings) > 0 {
		t.Errorf("the report is %+v", report)
	}
	setAlarm(pb.AlarmRequest_DEACTIVATE, pb.AlarmType_CORRUPT)
	setAlarm(pb.AlarmRequest_ACTIVATE, pb.AlarmType_NOSPACE)
	b.awaitReport(1, func(report v1alpha1.MembershipStatus) bool {
		return slices.Equal(report.Alarms, []string{v1alpha1.AlarmNoSpace})
	})
	b.awaitWhole()
	setAlarm(pb.AlarmRequest_DEACTIVATE, pb.AlarmType_NOSPACE)

	for _, id := range []int32{1, 11} {
		b.pods[id].sidecar.Kill()
		b.startSidecar(id, "--learner-timeout=10s")
	}
	b.delayServer(31)
	b.add(31)
	b.start(31)
	b.awaitLog(31, "to join")
	b.awaitReport(1, func(report v1alpha1.MembershipStatus) bool { return slices.Contains(report.Learners, 31) })
	b.add(41)
	b.start(41)
	b.awaitReport(1, func(report v1alpha1.MembershipStatus) bool { return slices.Contains(report.Voters, 41) })
}

// The hub has not heard that the founders serve, and chooses them anew for a larger count.
func TestEtcdKeepsItsDataWhenFoundersAreChosenAnew(t *testing.T) {
	t.Parallel()
	b := newBare(t, ensemble.Etcd)
	b.create("first", 1, 11, 21)
	b.start(1, 11, 21)
	b.awaitWhole()
	b.write(1)

	b.stop(21)
	b.placement.Members = nil
	b.add(1, 11, 21, 31)
	b.start(21, 31)
	b.awaitWhole()
	b.stop(1, 11)
	b.start(1, 11)
	b.awaitWhole()
	if aside := must.Value(filepath.Glob(filepath.Join(b.dir, "*", "set-aside-*"))); len(aside) > 0 {
		t.Errorf("data was set aside: %v", aside)
	}
}

func TestEtcdWithAFrozenSidecar(t *testing.T)      { testFrozenSidecar(t, ensemble.Etcd) }
func TestZooKeeperWithAFrozenSidecar(t *testing.T) { testFrozenSidecar(t, ensemble.ZooKeeper) }

// testFrozenSidecar needs a kubelet, for the example's liveness probe.
func testFrozenSidecar(t *testing.T, system ensemble.System) {
	t.Parallel()
	h := newByHand(t, system)
	h.runPods(t, 3)
	h.awaitWholeReport(t)
	leader := h.leader(t, h.members())
	sidecar := must.Value(h.Runner.Machines(leader.Cluster).Container(ensemble.Namespace, leader.Name, ensemble.Sidecar))
	must.Succeed(t, sidecar.Signal(syscall.SIGSTOP))
	h.grow(t)
	h.awaitRefusal(t, "restart the sidecar of "+leader.Name)
	h.awaitWholeReport(t)
}

// These are named after the protocols, so that make test-etcd and test-zookeeper, which need no namespace, leave them out.
func TestPartitionUnderRaft(t *testing.T) { testOnlyTheLeadersLinks(t, ensemble.Etcd) }
func TestPartitionUnderZab(t *testing.T)  { testOnlyTheLeadersLinks(t, ensemble.ZooKeeper) }

// testOnlyTheLeadersLinks drains the leader while the others reach nobody else.
func testOnlyTheLeadersLinks(t *testing.T, system ensemble.System) {
	prepare := func() error { return system.Prepare(t.Context(), bareRelease) }
	fleettest.InOwnNetwork(t, prepare, func() {
		b := newBare(t, system)
		b.network = must.Value(network.New(t.Context()))
		b.found(1, 11, 21, 31)
		leader := b.awaitWhole()
		var followers []network.Endpoint
		var follower int32
		for _, member := range b.placement.Members {
			if member.ID != leader {
				followers, follower = append(followers, network.Endpoint(member.Address)), member.ID
			}
		}
		must.Succeed(t, b.network.Cut(t.Context(), network.Between(followers...)...))
		// Even a follower's report has every link, and takes nobody for lost.
		b.awaitReport(follower, func(report v1alpha1.MembershipStatus) bool {
			links := model.Links{}
			for _, member := range report.Members {
				links[member.ID] = member.Reaches
			}
			return len(report.Reachable) == 4 && links.LargestGroup(report.Reachable) == 2
		})

		b.markLeaving(leader)
		b.awaitRefusal(leader, "only 1 of the 3 voters would reach each other")
		b.write(follower)
		must.Succeed(t, b.network.Heal(t.Context(), network.Between(followers...)...))
		b.awaitWhole()
	})
}
