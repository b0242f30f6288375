package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util/names"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var reported = settings{v1alpha1.SettingGate: string(v1alpha1.GateReported)}

// deliveredObject is the workload's ConfigMap or MembershipReport, yet to be read.
func (s *scene) deliveredObject(kind string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(map[string]string{"ConfigMap": "v1", "MembershipReport": v1alpha1.APIVersion}[kind])
	object.SetKind(kind)
	object.SetNamespace(s.namespace)
	object.SetName(v1alpha1.ObjectName(app))
	return object
}

// awaitDelivered waits until a cluster has the object, under another UID than the one given.
func (s *scene) awaitDelivered(cluster, kind string, not types.UID) *unstructured.Unstructured {
	s.Helper()
	object := s.deliveredObject(kind)
	s.eventually("the "+kind+" in "+cluster, func() error {
		err := world.Cluster(cluster).Client.Get(s.Context(), client.ObjectKeyFromObject(object), object)
		if err == nil && object.GetUID() == not {
			err = errors.New("it is the old one")
		}
		return err
	})
	return object
}

// report writes what an operator in that cluster would: every member votes, and is reachable.
func (s *scene) report(cluster string, heartbeat time.Time) {
	s.Helper()
	p := s.await("members", func(p placed) bool { return len(p.Members) > 0 })
	var ids []string
	for _, member := range p.Members {
		ids = append(ids, fmt.Sprint(member.ID))
	}
	patch := fmt.Appendf(nil,
		`{"status":{"ensembleID":%q,"epoch":%d,"voters":[%s],"reachable":[%[3]s],"quorumRead":true,"heartbeatTime":%q}}`,
		p.EnsembleID, p.Epoch, strings.Join(ids, ","), heartbeat.UTC().Format(time.RFC3339))
	object := s.awaitDelivered(cluster, "MembershipReport", "")
	must.Succeed(s, world.Cluster(cluster).Client.Status().Patch(s.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

// awaitWithReports is await, while a reporter whose clock is off by skew keeps writing in one cluster.
func (s *scene) awaitWithReports(what, cluster string, skew time.Duration, holds func(placed) bool) {
	s.Helper()
	s.eventually(what, func() error {
		s.report(cluster, time.Now().Add(skew))
		return s.check(app, holds)()
	})
}

func isStable(p placed) bool { return p.Phase == v1alpha1.PhaseStable }

// worksIn lists the Works that carry anything of the scene's namespace to a cluster.
func (s *scene) worksIn(cluster string) []*workv1alpha1.Work {
	s.Helper()
	var all workv1alpha1.WorkList
	must.Succeed(s, world.Hub.Client.List(s.Context(), &all, client.InNamespace(names.GenerateExecutionSpaceName(cluster))))
	var works []*workv1alpha1.Work
	for i, work := range all.Items {
		if strings.Contains(fmt.Sprint(work.Annotations), s.namespace) {
			works = append(works, &all.Items[i])
		}
	}
	return works
}

func TestDeletedPeersAndReportComeBack(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(reported, "a", "b", "c"))
	s.awaitPods(3)
	for _, kind := range []string{"ConfigMap", "MembershipReport"} {
		object := s.awaitDelivered("b", kind, "")
		must.Succeed(s, world.Cluster("b").Client.Delete(s.Context(), object))
		deleted := time.Now()
		s.awaitDelivered("b", kind, object.GetUID())
		s.Logf("the %s was back after %.1fs", kind, time.Since(deleted).Seconds())
	}

	// A cluster that is rebuilt has lost the namespace too, so nothing can be created at the first try.
	peers, report := s.awaitDelivered("c", "ConfigMap", ""), s.awaitDelivered("c", "MembershipReport", "")
	must.Succeed(s, world.Cluster("c").Client.Delete(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	s.eventually("the namespace to be made again", func() error {
		namespace := &corev1.Namespace{}
		err := world.Cluster("c").Client.Get(s.Context(), client.ObjectKey{Name: s.namespace}, namespace)
		if err == nil && !namespace.DeletionTimestamp.IsZero() {
			err = errors.New("it is terminating")
		}
		return err
	})
	rebuilt := time.Now()
	s.awaitDelivered("c", "ConfigMap", peers.GetUID())
	s.awaitDelivered("c", "MembershipReport", report.GetUID())
	s.Logf("both were back %.1fs after their namespace", time.Since(rebuilt).Seconds())
	s.awaitWithReports("a report from the rebuilt cluster to count", "c", 0, isStable)
}

// giveOldNames puts a cluster's Works as the first release made them.
func (s *scene) giveOldNames(cluster string) {
	s.Helper()
	for _, work := range s.worksIn(cluster) {
		generated, old := delivery.ReadGeneratedWork(work), &workv1alpha1.Work{}
		if generated == nil {
			continue
		}
		edit(s, work, func(work *workv1alpha1.Work) { work.Finalizers = nil })
		must.Succeed(s, world.Hub.Client.Delete(s.Context(), work))
		generated.OldName = true
		generated.WriteTo(old)
		s.create(old)
		s.eventually("the Work of the old name to be in force", func() error {
			err := world.Hub.Client.Get(s.Context(), client.ObjectKeyFromObject(old), old)
			if read := delivery.ReadGeneratedWork(old); err == nil && (!read.Applied || (read.Report == nil) != (generated.Report == nil)) {
				err = fmt.Errorf("it is %+v", read)
			}
			return err
		})
	}
}

func TestWorksOfTheFirstReleaseHandOver(t *testing.T) {
	s := newParallelScene(t)
	scheduler := s.startOwnScheduler("own")
	s.create(s.statefulSet(3), s.ownPolicy(reported, "a", "b", "c"))
	s.awaitWithReports("the ensemble to start", "a", 0, isStable)
	scheduler.Kill()
	s.giveOldNames("a")
	peers, report := s.awaitDelivered("a", "ConfigMap", ""), s.awaitDelivered("a", "MembershipReport", "")
	s.requireUntouched()

	must.Succeed(s, scheduler.Restart())
	s.eventually("the Works of the old names to go", func() error {
		s.report("a", time.Now())
		if p, err := s.read(app); err == nil && !isStable(p) {
			s.Errorf("meanwhile it is %v", p)
		}
		for _, work := range s.worksIn("a") {
			if generated := delivery.ReadGeneratedWork(work); generated != nil && generated.OldName {
				return fmt.Errorf("Work %s is there", work.Name)
			}
		}
		return nil
	})
	s.consistently("a stable ensemble", s.check(app, isStable))
	for _, before := range []*unstructured.Unstructured{peers, report} {
		equal(s, "the UID of the "+before.GetKind(), s.awaitDelivered("a", before.GetKind(), "").GetUID(), before.GetUID())
		must.Succeed(s, world.Cluster("a").Client.Delete(s.Context(), before))
		s.awaitDelivered("a", before.GetKind(), before.GetUID())
	}
}

// Karmada writes the user's ConfigMap into the Work that carries ours.
func TestUsersConfigMapTakesTheNameLater(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(1), s.policy(nil, "a"))
	p := s.stable(1)
	s.requireUntouched()
	theirs, policy := &corev1.ConfigMap{ObjectMeta: s.meta(v1alpha1.ObjectName(app))}, s.policy(nil, "a")
	policy.Name, policy.Spec.ResourceSelectors[0].APIVersion, policy.Spec.ResourceSelectors[0].Kind = "theirs", "v1", "ConfigMap"
	s.create(theirs, policy)
	s.held(v1alpha1.ReasonObjectConflict, "is already propagated by a policy")

	must.Succeed(s, world.Hub.Client.Delete(s.Context(), theirs))
	s.stable(1)
	s.eventually("the peers to be back", func() error {
		peers := &corev1.ConfigMap{}
		err := world.Cluster("a").Client.Get(s.Context(), client.ObjectKeyFromObject(theirs), peers)
		if err == nil && peers.Data[v1alpha1.KeyPeers] != p.Peers() {
			err = fmt.Errorf("it has %v", peers.Data)
		}
		return err
	})
}

func TestReportersClockMayBeWrong(t *testing.T) {
	for name, skew := range map[string]time.Duration{"behind": -time.Minute, "ahead": time.Minute} {
		t.Run(name, func(t *testing.T) {
			s := newParallelScene(t)
			s.create(s.statefulSet(3), s.policy(reported, "a", "b", "c"))
			s.awaitWithReports("the ensemble to start", "a", skew, isStable)
			s.scale(4)
			s.awaitWithReports("a member to join", "a", skew, func(p placed) bool { return isStable(p) && len(p.Members) == 4 })
		})
	}
}

// useUpRetries leaves the Works as a long outage does. Each change fails, and doubles Karmada's wait, up to its longest of 1,000 seconds.
func (s *scene) useUpRetries(works []*workv1alpha1.Work) {
	for i := range 24 {
		for _, work := range works {
			edit(s, work, func(work *workv1alpha1.Work) {
				if work.Spec.PreserveResourcesOnDeletion = nil; i%2 == 0 {
					work.Spec.PreserveResourcesOnDeletion = ptr.To(false)
				}
			})
		}
		time.Sleep(100 * time.Millisecond) // Changes that come together count as one.
	}
}

func TestReturningClusterGetsItsWorks(t *testing.T) {
	s := newScene(t)
	s.create(s.statefulSet(3),
		s.policy(settings{v1alpha1.SettingFailoverAfter: "0s", v1alpha1.SettingRebalanceAfter: "never"}, "a", "b", "d"))
	s.stable(3)
	s.selectClusters("a", "b", "c", "d")
	restart := s.stop("d")
	s.stableAt("a1 b1 c1")
	works := s.worksIn("d")
	equal(s, "the Works that wait for d", len(works), 2)
	s.useUpRetries(works)

	restart()
	ready := time.Now()
	s.eventually("the replaced member's workload and ConfigMap to be deleted", func() error {
		if left := s.worksIn("d"); len(left) > 0 {
			return fmt.Errorf("Work %s is there", left[0].Name)
		}
		return isGone(s, world.Cluster("d").Client, s.statefulSet(3))
	})
	s.Logf("the Works were carried out %.1fs after the cluster was ready", time.Since(ready).Seconds())
}
