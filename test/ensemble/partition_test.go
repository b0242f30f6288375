package ensemble_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// writesUnderPartition take the writer at least ten seconds, which is twenty rounds of every agent.
const writesUnderPartition = 300

// A leader that left now would leave three voters of which no two reach each other.
func TestPartitionKeepsTheOnlyWellConnectedMember(t *testing.T) {
	options := fourRegions()
	options.CuttableLinks = true
	prepare := func() error {
		return errors.Join(fleet.Prepare(t.Context(), options), ensemble.ZooKeeper.Prepare(t.Context(), options.Release))
	}
	fleettest.InOwnNetwork(t, prepare, func() {
		s := newStepwiseStory(t, ensemble.ZooKeeper, options, 3)
		s.event(t, "three members are founded", func(t *testing.T) {
			s.approveUntil(t, "the founders", hasMembers(3))
			s.settle(t, "1/1/1")
		})

		var leader v1alpha1.Member
		s.event(t, "the leader's cluster is drained, and the joiner is promoted", func(t *testing.T) {
			leader = s.leader(t, s.placement.Members)
			must.Succeed(t, s.Exclude(t.Context(), leader.Cluster))
			s.approveUntil(t, "a joiner", hasMembers(4))
			s.awaitPlacement(t, "the promotion", func(placement *v1alpha1.Placement) bool {
				_, joining := memberIn(v1alpha1.MemberJoining, placement)
				return !joining && placement.Awaiting != ""
			})
			if now := s.leader(t, s.placement.Members); now != leader {
				t.Fatalf("%s has taken the lead from %s, with every link up", now.Name, leader.Name)
			}
		})

		var cut []network.Link
		s.event(t, "the leader is told to leave while the others reach only the leader", func(t *testing.T) {
			cut = s.orderLeaveUnderPartition(t, leader)
		})
		s.event(t, "the leader stays, and writes go on", func(t *testing.T) { s.writesGoOnUnder(t, leader) })
		s.event(t, "the links heal, and the move finishes", func(t *testing.T) {
			must.Succeed(t, s.Fleet.Network.Heal(t.Context(), cut...))
			s.settle(t, "1/1/1", leader.Cluster)
		})
	})
}

// newStepwiseStory deploys an example in which every step awaits the test's approval.
func newStepwiseStory(t *testing.T, system ensemble.System, options fleet.Options, replicas int) *story {
	s := &story{harness: newHarness(t, system, options)}
	must.Succeed(t, s.Deploy(t.Context(), map[string]string{v1alpha1.SettingApproval: string(v1alpha1.ApprovalStep)}))
	must.Succeed(t, s.Scale(t.Context(), replicas))
	var err error
	s.scheduler, err = s.Fleet.StartScheduler(t.Context(), "quorum-scheduler")
	must.Succeed(t, err)
	s.writer = s.Write(t.Context(), s.Placement)
	t.Cleanup(s.writer.Stop)
	return s
}

// orderLeaveUnderPartition returns the links that it leaves cut. The hub is cut off meanwhile, to fix the order of events:
// the scheduler gives the order while all is well, and the agents read the order only once they have noticed the partition.
func (s *story) orderLeaveUnderPartition(t *testing.T, leader v1alpha1.Member) []network.Link {
	var hubLinks []network.Link
	for _, cluster := range s.Fleet.Clusters {
		hubLinks = append(hubLinks, network.Between(s.Fleet.Hub.Endpoint(), cluster.Endpoint())...)
	}
	must.Succeed(t, s.Fleet.Network.Cut(t.Context(), hubLinks...))
	s.approveUntil(t, "the order to leave", func(placement *v1alpha1.Placement) bool {
		leaver, _ := memberIn(v1alpha1.MemberLeaving, placement)
		return leaver.ID == leader.ID
	})

	followers := slices.DeleteFunc(slices.Clone(s.placement.Members), func(member v1alpha1.Member) bool { return member.ID == leader.ID })
	var endpoints []network.Endpoint
	for _, follower := range followers {
		endpoints = append(endpoints, network.Endpoint(follower.Address))
	}
	cut := network.Between(endpoints...)
	must.Succeed(t, s.Fleet.Network.Cut(t.Context(), cut...))
	for _, follower := range followers {
		must.Eventually(t, patience, func(ctx context.Context) error { return s.reachesOnly(ctx, follower, leader) })
	}

	if s.hasOrderToLeave(t.Context(), leader) == nil {
		t.Fatal("the order reached the leader's cluster while the hub was cut off")
	}
	must.Succeed(t, s.Fleet.Network.Heal(t.Context(), hubLinks...))
	must.Eventually(t, patience, func(ctx context.Context) error { return s.hasOrderToLeave(ctx, leader) })
	return cut
}

func (s *story) hasOrderToLeave(ctx context.Context, member v1alpha1.Member) error {
	var delivered corev1.ConfigMap
	if err := s.Fleet.Cluster(member.Cluster).Client.Get(ctx, s.quorumObject(), &delivered); err != nil {
		return err
	}
	placement, err := v1alpha1.ParsePlacement([]byte(delivered.Data[v1alpha1.KeyPlacement]))
	if err != nil {
		return err
	}
	if leaver, _ := memberIn(v1alpha1.MemberLeaving, placement); leaver.ID != member.ID {
		return fmt.Errorf("cluster %s has no order for %s to leave: %+v", member.Cluster, member.Name, placement.Members)
	}
	return nil
}

// reachesOnly checks that a report says so of the follower: the leader's, or one without links from the follower itself.
func (s *story) reachesOnly(ctx context.Context, follower, leader v1alpha1.Member) error {
	own, ownErr := s.reportIn(ctx, follower.Cluster)
	leaders, leadersErr := s.reportIn(ctx, leader.Cluster)
	reaches := own.Reachable
	if i := slices.IndexFunc(leaders.Members, func(status v1alpha1.MemberStatus) bool { return status.ID == follower.ID }); i >= 0 {
		reaches = leaders.Members[i].Reaches
	}
	if len(reaches) != 2 || !slices.Contains(reaches, leader.ID) {
		return errors.Join(fmt.Errorf("%s reaches %v", follower.Name, reaches), ownErr, leadersErr)
	}
	return nil
}

func (s *story) reportIn(ctx context.Context, cluster string) (v1alpha1.MembershipStatus, error) {
	key := s.quorumObject()
	url := path.Join("/apis", v1alpha1.APIVersion, "namespaces", key.Namespace, "membershipreports", key.Name)
	text, err := s.Fleet.Cluster(cluster).Clientset.Discovery().RESTClient().Get().AbsPath(url).DoRaw(ctx)
	var report v1alpha1.MembershipReport
	if err == nil {
		err = json.Unmarshal(text, &report)
	}
	return report.Status, err
}

func (s *story) writesGoOnUnder(t *testing.T, leader v1alpha1.Member) {
	enough := len(s.writer.Writes()) + writesUnderPartition
	must.Eventually(t, patience, func(ctx context.Context) error {
		if membership, err := s.Membership(ctx, leader.Address); err != nil || !membership.Leading || len(membership.Voters) != 4 {
			t.Fatalf("%s should still lead four voters, and says %+v: %v", leader.Name, membership, err)
		}
		if lacking := enough - len(s.writer.Writes()); lacking > 0 {
			return fmt.Errorf("writes have stopped, %d short", lacking)
		}
		return nil
	})
	report := must.Value(s.reportIn(t.Context(), leader.Cluster))
	if report.LastRefusal == "" {
		t.Errorf("the leader's report does not say why it stays: %+v", report)
	}
	t.Log(report.LastRefusal)
	// Every pod is ready, yet only the leader and one other member reach each other.
	s.awaitPlacement(t, "the count of voters to go by the links", func(placement *v1alpha1.Placement) bool {
		cutOff := slices.ContainsFunc(placement.Unready, func(m v1alpha1.UnreadyMember) bool { return m.Condition == v1alpha1.MemberCutOff })
		return cutOff && *placement.Voters == v1alpha1.Voters{Count: 4, Ready: 2}
	})
}
