package ensemble_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// failoverAfter outlasts initLimit, for which a split election can keep a ZooKeeper server out.
const failoverAfter = 40 * time.Second

var memberSettings = map[string]string{v1alpha1.SettingFailoverAfter: failoverAfter.String()}

// TestMemberFaults strikes where a member's health and its cluster's differ.
func TestMemberFaults(t *testing.T) {
	for _, system := range []ensemble.System{ensemble.Etcd, ensemble.ZooKeeper} {
		t.Run(system.Name, func(t *testing.T) { testMemberFaults(t, system) })
	}
}

func testMemberFaults(t *testing.T, system ensemble.System) {
	s := &story{harness: newHarness(t, system, fourRegions())}
	var err error
	s.scheduler, err = s.Fleet.StartScheduler(t.Context(), "quorum-scheduler")
	must.Succeed(t, err)
	s.Runner.HoldPods(func(string) bool { return true })
	must.Succeed(t, s.Deploy(t.Context(), memberSettings))
	s.writer = s.Write(t.Context(), s.Placement)
	t.Cleanup(s.writer.Stop)

	s.event(t, "founders meet unseen, and the count is edited", s.foundUnseen)
	s.event(t, "the ConfigMaps and the reports are deleted", s.deleteDelivered)
	s.event(t, "the agents' clocks are behind", s.moveWithClocksBehind)
	s.event(t, "the agents' clocks are ahead, and the furthest dies", s.dieWithClockAhead)
	s.event(t, "the leader's sidecar hangs in mid-move", s.freezeLeadersSidecar)
	s.event(t, "the leader's disk fills up", s.fillDisk)
	s.event(t, "a member's log is corrupt", s.corruptLog)
	s.event(t, "every member is down, and status says so", s.stopAll)
	s.event(t, "the hub is restored from before a scale", s.restoreHub)
	s.event(t, "a re-created workload mounts a retired founder's claim", s.recreateWithoutRecord)
	s.event(t, "a sidecar freezes and a pod restarts behind an API server that has long been down", s.stumbleBehindDeadAPI)
	s.event(t, "a deleted pod stays down, below another member", s.deleteLowerPod)
	s.event(t, "nodes die under a live API server", s.killNodes)
	s.event(t, "a cluster is drained as its nodes die", s.drainDeadNodes)
	s.event(t, "a long rest slows the heartbeat, and no news", s.restLong)
}

// keepsMembers fails if the document's members change while it watches.
func (s *story) keepsMembers(t *testing.T, watch time.Duration) {
	t.Helper()
	for end := time.Now().Add(watch); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		placement, err := s.Placement(t.Context())
		must.Succeed(t, err)
		if !slices.Equal(placement.Members, s.placement.Members) {
			t.Fatalf("the members were %+v, and are %+v: %s", s.placement.Members, placement.Members, placement.Message)
		}
	}
}

func (s *story) clusterWith(t *testing.T, members int) []v1alpha1.Member {
	t.Helper()
	for _, cluster := range s.placement.Clusters {
		if found := s.placement.MembersIn(cluster.Name); len(found) == members {
			return found
		}
	}
	t.Fatalf("no cluster has %d of the members %+v", members, s.placement.Members)
	return nil
}

func (s *story) otherThan(member v1alpha1.Member) v1alpha1.Member {
	return s.placement.Members[slices.IndexFunc(s.placement.Members, func(other v1alpha1.Member) bool { return other != member })]
}

func (s *story) binding(ctx context.Context) (*workv1alpha2.ResourceBinding, error) {
	binding := &workv1alpha2.ResourceBinding{}
	return binding, s.Fleet.Hub.Client.Get(ctx, s.Binding(), binding)
}

// foundUnseen freezes Karmada, so that every cluster stays Ready on a status from before its pods started.
func (s *story) foundUnseen(t *testing.T) {
	s.awaitPlacement(t, "every founder's pod to show, not ready", func(placement *v1alpha1.Placement) bool {
		binding, err := s.binding(t.Context())
		shown := 0
		for _, item := range binding.Status.AggregatedStatus {
			if count := binding.Spec.AssignedReplicasForCluster(item.ClusterName); count > 0 && item.Status != nil &&
				strings.Contains(string(item.Status.Raw), fmt.Sprintf(`"replicas":%d`, count)) {
				shown++
			}
		}
		return err == nil && shown > 0 && shown == len(placement.Clusters)
	})
	founders, karmada := s.placement.Members, s.Fleet.Hub.Component("karmada-controller-manager")
	must.Succeed(t, karmada.Signal(syscall.SIGSTOP))
	s.Runner.HoldPods(nil)
	s.awaitWrites(t)

	// The test stands in for Karmada's detector, which is frozen with the rest.
	must.Succeed(t, s.Scale(t.Context(), 3))
	binding, err := s.binding(t.Context())
	must.Succeed(t, err)
	must.Succeed(t, s.Fleet.Hub.Client.Patch(t.Context(), binding, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":3}}`))))
	// With its patience gone, the scheduler has only the want of a proof to keep it from new founders.
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingStepTimeout, "10s"))
	s.awaitPlacement(t, "the order to stop", func(p *v1alpha1.Placement) bool { return strings.Contains(p.Message, "are being stopped") })
	s.keepsMembers(t, v1alpha1.ReportLifetime+v1alpha1.ReportInterval)
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingStepTimeout, "10m"))

	// The order to stop may land before its withdrawal. The scale would then replace a founder that is slow to return.
	s.quorum(t, "pause", s.Workload)
	must.Succeed(t, karmada.Signal(syscall.SIGCONT))
	s.awaitPlacement(t, "every founder to serve", func(p *v1alpha1.Placement) bool {
		return p.Bootstrapped && p.Reason == v1alpha1.ReasonStepsPaused && int(p.Voters.Ready) == len(founders)
	})
	s.quorum(t, "resume", s.Workload)
	s.settle(t, "1/1/1")
	for _, member := range s.placement.Members {
		if !slices.Contains(founders, member) {
			t.Errorf("%+v is none of the founders %+v", member, founders)
		}
	}
}

// moveAway moves one of three members to the spare cluster, and leaves its own as the spare.
func (s *story) moveAway(t *testing.T, cluster string) {
	t.Helper()
	must.Succeed(t, s.Exclude(t.Context(), cluster))
	s.settleWithout(t, cluster)
	must.Succeed(t, s.Exclude(t.Context()))
}

// settleWithout settles on three members, and waits until the placement has let go of the emptied cluster.
func (s *story) settleWithout(t *testing.T, emptied string) {
	t.Helper()
	s.settle(t, "1/1/1", emptied)
	s.awaitPlacement(t, emptied+" to be dropped", func(p *v1alpha1.Placement) bool { return len(p.Clusters) == 3 })
}

// deleteDelivered ends with a move, which needs the agents to read the new ConfigMaps and to write the new reports.
func (s *story) deleteDelivered(t *testing.T) {
	for _, member := range s.placement.Members {
		cluster := s.Fleet.Cluster(member.Cluster)
		for _, object := range []client.Object{&corev1.ConfigMap{}, &v1alpha1.MembershipReport{}} {
			must.Succeed(t, cluster.Client.Get(t.Context(), s.quorumObject(), object))
			must.Succeed(t, cluster.Client.Delete(t.Context(), object))
			must.Await(t, patience, fmt.Sprintf("a new %T in %s", object, cluster.Name), func(ctx context.Context) error {
				return cluster.Client.Get(ctx, s.quorumObject(), object)
			})
		}
	}
	s.moveAway(t, s.placement.Members[0].Cluster)
}

// freezeLeadersSidecar leaves it to the example's liveness probe to end the hang.
func (s *story) freezeLeadersSidecar(t *testing.T) {
	// The probe takes about as long as this story's wait for a failover.
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingFailoverAfter, "1h"))
	leader := s.leader(t, s.placement.Members)
	drained := s.otherThan(leader).Cluster
	s.Runner.HoldPods(func(string) bool { return true })
	must.Succeed(t, s.Exclude(t.Context(), drained))
	s.awaitPlacement(t, "a joiner", hasMembers(4))
	joiner, _ := memberIn(v1alpha1.MemberJoining, s.placement)

	sidecar := must.Value(s.Runner.Machines(leader.Cluster).Container(ensemble.Namespace, leader.Name, ensemble.Sidecar))
	must.Succeed(t, sidecar.Signal(syscall.SIGSTOP))
	s.Runner.HoldPods(nil)
	s.awaitPlacement(t, "the sidecar to be named", func(p *v1alpha1.Placement) bool {
		return strings.Contains(p.Message, "restart the sidecar of "+leader.Name+" in cluster "+leader.Cluster)
	})
	s.settleWithout(t, drained)
	if !slices.Contains(s.placement.Members, leader) || !hasClaimOf(s.placement.Members, joiner) {
		t.Errorf("%s and the joiner %s should both be among %+v", leader.Name, joiner.Name, s.placement.Members)
	}
	must.Succeed(t, s.Exclude(t.Context()))
	must.Succeed(t, s.Set(t.Context(), v1alpha1.SettingFailoverAfter, failoverAfter.String()))
}

func (s *story) stumbleBehindDeadAPI(t *testing.T) {
	member := s.clusterWith(t, 1)[0]
	s.Fleet.Cluster(member.Cluster).Stop()
	s.awaitPlacement(t, "the cluster to be down", func(p *v1alpha1.Placement) bool { return p.Reason == v1alpha1.ReasonClusterNotReady })
	s.keepsMembers(t, failoverAfter)

	awaitReach := func(what string, reached bool) {
		s.awaitPlacement(t, what, func(p *v1alpha1.Placement) bool {
			if !slices.Contains(p.Members, member) {
				t.Fatalf("%s is no longer Active: %s", member.Name, p.Message)
			}
			return isUnreachable(p, member) != reached
		})
	}
	machines := s.Runner.Machines(member.Cluster)
	sidecar := must.Value(machines.Container(ensemble.Namespace, member.Name, ensemble.Sidecar))
	must.Succeed(t, sidecar.Signal(syscall.SIGSTOP))
	awaitReach("its peers to miss the frozen member", false)
	must.Succeed(t, sidecar.Signal(syscall.SIGCONT))
	awaitReach("its peers to reach it again", true)
	machines.PowerOff()
	awaitReach("its peers to miss the stopped member", false)
	machines.PowerOn()
	must.Succeed(t, s.Fleet.Cluster(member.Cluster).Start(t.Context()))
	s.settle(t, "2/2/1")
	if !slices.Contains(s.placement.Members, member) {
		t.Errorf("%s was replaced", member.Name)
	}
}

// logDamage is where a server cannot take damage for a torn end, which it would repair by itself.
var logDamage = map[string]struct {
	files        string
	offset, size int
}{
	ensemble.Etcd.Name:      {"member/wal/*.wal", 256, 128},
	ensemble.ZooKeeper.Name: {"version-2/log.*", 16, 8}, // the first entry's checksum
}

func (s *story) corruptLog(t *testing.T) {
	victim, damage := s.placement.Members[0], logDamage[s.Name]
	machines := s.Runner.Machines(victim.Cluster)
	machines.PowerOff()
	for _, log := range must.Value(filepath.Glob(filepath.Join(s.volume(victim), "current", "data", damage.files))) {
		file := must.Value(os.OpenFile(log, os.O_WRONLY, 0))
		must.Value(file.WriteAt([]byte(strings.Repeat("!", damage.size)), int64(damage.offset)))
		must.Succeed(t, file.Close())
	}
	machines.PowerOn()
	must.Await(t, patience, "the member to be replaced, in its place or elsewhere", func(ctx context.Context) error {
		placement, err := s.Placement(ctx)
		if err == nil && slices.Contains(placement.Members, victim) && len(s.setAsideBy(victim)) == 0 {
			return fmt.Errorf("%s keeps its data: %s", victim.Name, placement.Message)
		}
		return err
	})
	s.settle(t, "1/1/1")
	s.awaitPlacement(t, "any emptied cluster to be dropped", func(p *v1alpha1.Placement) bool { return len(p.Clusters) == 3 })
}

func (s *story) stopAll(t *testing.T) {
	members := s.placement.Members
	for _, member := range members {
		s.Runner.Machines(member.Cluster).PowerOff()
	}
	s.awaitPlacement(t, "every member to be missed", func(p *v1alpha1.Placement) bool {
		return p.Reason == v1alpha1.ReasonNoMajority && len(p.Unready) == len(members)
	})
	status := s.runPlugin(t, "status", s.Workload).stdout
	must.Succeed(t, contains(status, "Too few replicas are ready: 0 ready"))
	if strings.Contains(status, "Survives") || strings.Contains(status, "Can take") {
		t.Errorf("status gives comfort in a total outage:\n%s", status)
	}
	for _, member := range members {
		s.Runner.Machines(member.Cluster).PowerOn()
	}
	s.settle(t, "1/1/1")
}

func isUnreachable(placement *v1alpha1.Placement, member v1alpha1.Member) bool {
	return slices.ContainsFunc(placement.Unready, func(unready v1alpha1.UnreadyMember) bool {
		return unready.ID == member.ID && unready.Condition == v1alpha1.MemberUnreachable
	})
}

func (s *story) deleteLowerPod(t *testing.T) {
	pair := s.clusterWith(t, 2)
	lower, upper := pair[0], pair[1]
	pods := s.Fleet.Cluster(lower.Cluster).Clientset.CoreV1().Pods(ensemble.Namespace)
	before, err := pods.Get(t.Context(), upper.Name, metav1.GetOptions{})
	must.Succeed(t, err)
	s.Runner.HoldPods(func(pod string) bool { return pod == lower.Name })
	must.Succeed(t, pods.Delete(t.Context(), lower.Name, metav1.DeleteOptions{}))

	s.awaitPlacement(t, "the pod to be named", func(p *v1alpha1.Placement) bool {
		if slices.ContainsFunc(p.Steps, func(step v1alpha1.Step) bool { return step.Action == v1alpha1.ActionUpdate }) {
			t.Fatalf("the deletion has started an update: %s", p.Message)
		}
		return p.Phase == v1alpha1.PhaseDegraded && isUnreachable(p, lower) && strings.Contains(p.Message, lower.Name)
	})
	s.awaitPlacement(t, "the member to go", func(p *v1alpha1.Placement) bool { return !slices.Contains(p.Members, lower) })
	s.settle(t, "2/2/1")
	after, err := pods.Get(t.Context(), upper.Name, metav1.GetOptions{})
	must.Succeed(t, err)
	if after.UID != before.UID || !slices.Contains(s.placement.Members, upper) {
		t.Errorf("%s should have stayed as it was: %+v", upper.Name, s.placement.Members)
	}
	must.Succeed(t, contains(strings.Join(s.placement.Warnings, "\n"), "pod "+lower.Name+" in cluster "+lower.Cluster+" is no member"))
	s.Runner.HoldPods(nil)
}

// killNodes leaves the pods Terminating, as they stay on dead nodes. A later change must not wait for them.
func (s *story) killNodes(t *testing.T) {
	dead := s.clusterWith(t, 2)[0].Cluster
	s.Runner.Machines(dead).PowerOff()
	s.settle(t, "2/2/1", dead)
	must.Succeed(t, s.Scale(t.Context(), 3))
	s.settle(t, "1/1/1", dead)
}

// drainDeadNodes begins a move that adds first, which etcd cannot finish while one of three voters is dead.
func (s *story) drainDeadNodes(t *testing.T) {
	for _, cluster := range s.Fleet.Clusters {
		s.Runner.Machines(cluster.Name).PowerOn()
	}
	dead := s.clusterWith(t, 1)[0].Cluster
	s.Runner.Machines(dead).PowerOff()
	must.Succeed(t, s.Exclude(t.Context(), dead))
	s.settle(t, "1/1/1", dead)
	var progress struct {
		Cooldowns []struct{ Cluster string } `json:"cooldowns"`
	}
	must.Succeed(t, json.Unmarshal(s.placement.Progress, &progress))
	if len(progress.Cooldowns) > 0 {
		t.Errorf("healthy clusters are barred: %v", progress.Cooldowns)
	}
}
