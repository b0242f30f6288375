package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const overrideName = "zk-statefulset-quorum"

func (s *scene) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: name}
}

func (s *scene) override() *policyv1alpha1.OverridePolicy {
	s.Helper()
	override := &policyv1alpha1.OverridePolicy{}
	must.Succeed(s, world.Hub.Client.Get(s.Context(), s.key(overrideName), override))
	return override
}

// awaitSets waits until every cluster's StatefulSet is as wanted, and its controller has acted on that.
func (s *scene) awaitSets(what string, holds func(*appsv1.StatefulSet) bool, clusters ...string) {
	s.Helper()
	for _, name := range clusters {
		s.eventually(what+" in "+name, func() error {
			set := &appsv1.StatefulSet{}
			if err := world.Cluster(name).Client.Get(s.Context(), s.key("zk"), set); err != nil {
				return err
			}
			if !holds(set) || set.Status.ObservedGeneration != set.Generation {
				return fmt.Errorf("it is %v", set)
			}
			return nil
		})
	}
}

func partitionOf(set *appsv1.StatefulSet) int32 {
	return ptr.Deref(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
}

// isClosed allows for the nudges that the scheduler adds to the partition.
func isClosed(set *appsv1.StatefulSet) bool { return partitionOf(set) >= delivery.BlockingPartition }

func hasNoPartition(set *appsv1.StatefulSet) bool { return partitionOf(set) == 0 }

// samePods sends a harmless edit after all that came before, and compares the pods once the clusters have acted on it.
func (s *scene) samePods(when string, want []string, clusters ...string) {
	s.Helper()
	s.kubectl("annotate", "--overwrite", "statefulset", "zk", "marker="+when)
	s.awaitSets("the marker", func(set *appsv1.StatefulSet) bool { return set.Annotations["marker"] == when }, clusters...)
	if got := s.pods(); !slices.Equal(got, want) {
		s.Fatalf("%s the pods are\n%q\nand were\n%q", when, got, want)
	}
}

// switchBack follows uninstall's advice, and waits until Karmada's own scheduler has had its say.
func (s *scene) switchBack(advice string) {
	s.Helper()
	_, placement, _ := strings.Cut(advice, "under this placement:\n    ")
	s.applyPolicy(corev1.DefaultSchedulerName, strings.ReplaceAll(placement, "\n    ", "\n"))
	s.eventually("the default scheduler", func() error {
		binding := &workv1alpha2.ResourceBinding{}
		if err := world.Hub.Client.Get(s.Context(), s.key("zk-statefulset"), binding); err != nil {
			return err
		}
		if applied := binding.Annotations[util.PolicyPlacementAnnotation]; !strings.Contains(applied, "staticWeightList") {
			return errors.New("the applied placement is " + applied)
		}
		return nil
	})
}

func TestSwitchOverAndBack(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.applySet(5, "zk:1", "")
	s.applyPolicy(corev1.DefaultSchedulerName, `placement: {replicaScheduling: {weightPreference: {staticWeightList: [
    {weight: 3, targetCluster: {clusterNames: [a]}}, {weight: 1, targetCluster: {clusterNames: [b, c]}}]}}}`)
	s.stable("a3 b1 c1")
	pods := s.pods()
	s.expect(0, "status", "--audit shows the 1")
	s.expect(0, "status --audit", "placed by default-scheduler", "Survives no outage",
		"loss of region east: that would leave 2 of 5", "Can take 2 more failures")
	s.expect(1, "status --audit --strict", "--strict: does not survive every outage")
	s.expect(1, "explain zk", "status --audit")

	s.kubectl("delete", "propagationpolicy", "zk")
	s.applyPolicy(ours, anywhere)
	s.await("the adoption", func(r view.Report) bool {
		return r.Scheduler == "" && len(r.Members) == 5 && r.Phase == v1alpha1.PhaseStable
	})
	s.awaitSets("the partition", isClosed, "a", "b", "c")
	s.samePods("after the switch", pods, "a", "b", "c")
	s.expect(1, "uninstall zk", "the scheduler is running, and would take the workload back")

	s.kubectl("delete", "propagationpolicy", "zk")
	s.expect(0, "uninstall zk --dry-run", "released (dry run)")
	if len(s.override().Finalizers) == 0 {
		t.Fatal("a dry run released the finalizer")
	}
	advice := s.expect(0, "uninstall zk", "zk: released", "Keep the OverridePolicy "+overrideName)
	s.expect(0, "uninstall zk -o json", `"changed": false`)
	s.awaitSets("the partition to be lifted", hasNoPartition, "a", "b", "c")
	s.switchBack(advice)
	if r := s.stable("a3 b1 c1"); r.Scheduler != corev1.DefaultSchedulerName {
		t.Errorf("the scheduler is %q", r.Scheduler)
	}
	s.samePods("after the switch back", pods, "a", "b", "c")
}

func TestUninstallAndReinstall(t *testing.T) {
	s := newScene(t)
	s.applySet(3, "zk:1", "")
	s.applyPolicy(ours, anywhere)
	before := s.stable("a1 b1 c1")
	s.awaitSets("the partition", isClosed, "a", "b", "c")
	pods := s.pods()
	must.Succeed(s, scheduler.Stop())
	stopped := true
	restart := func() {
		if stopped {
			stopped = false
			must.Succeed(s, scheduler.Restart())
		}
	}
	defer restart()

	// Lifting the partition now would restart every member at once.
	s.applySet(3, "zk:2", "")
	s.eventually("the held template to show", func() error {
		if got := s.run("", "uninstall", "--dry-run"); got.code != 1 || !strings.Contains(got.out, "a template change has yet to reach") {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
	s.expect(1, "uninstall", "template change")
	s.expect(0, "uninstall --force --dry-run", "released")
	s.applySet(3, "zk:1", "")
	isOld := func(set *appsv1.StatefulSet) bool { return set.Spec.Template.Spec.Containers[0].Image == "zk:1" }
	s.awaitSets("the old template", isOld, "a", "b", "c")
	s.eventually("the release", func() error {
		if got := s.run("", "uninstall"); got.code != 0 {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
	s.awaitSets("the partition to be lifted", hasNoPartition, "a", "b", "c")
	s.samePods("after uninstall", pods, "a", "b", "c")
	if override := s.override(); len(override.Finalizers) > 0 || override.Annotations[delivery.AnnotationRecovery] == "" {
		t.Errorf("the override is %v", override.ObjectMeta)
	}
	must.Succeed(s, world.Cluster("b").Client.Get(s.Context(), s.key("zk-quorum"), &corev1.ConfigMap{}))

	restart()
	s.awaitSets("the partition to return", isClosed, "a", "b", "c")
	if after := s.stable("a1 b1 c1"); after.EnsembleID != before.EnsembleID || !slices.Equal(after.Members, before.Members) {
		t.Errorf("the ensemble was %v, and is %v", before, after)
	}
	s.samePods("after the reinstall", pods, "a", "b", "c")
}

func TestUninstallKeepsTheNamesOfADeletedOverride(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.applySet(3, "zk:1", "")
	s.applyPolicy(ours, anywhere)
	s.stable("a1 b1 c1")
	s.awaitSets("the partition", isClosed, "a", "b", "c")
	pods := s.pods()
	s.kubectl("delete", "overridepolicy", overrideName, "--wait=false")
	s.kubectl("delete", "propagationpolicy", "zk")
	s.switchBack(s.expect(0, "uninstall zk", "Keep the OverridePolicy "+overrideName+"-kept"))
	s.awaitSets("the partition to be lifted", hasNoPartition, "a", "b", "c")
	s.samePods("after the switch back", pods, "a", "b", "c")
	if names := s.kubectl("get", "overridepolicies", "-o", "jsonpath={.items[*].metadata.name}"); names != overrideName+"-kept" {
		t.Errorf("the OverridePolicies are %q", names)
	}
}

func TestUninstallNoticesASchedulerWithoutALease(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	own, err := world.StartScheduler(s.Context(), "own", "--scheduler-name=own")
	must.Succeed(s, err)
	defer own.Kill()
	s.flags = append(s.flags, "--scheduler-name=own")
	s.applySet(1, "zk:1", "")
	s.applyPolicy("own", only("a"))
	s.stable("a1")
	s.awaitSets("the partition", isClosed, "a")
	// This scheduler holds no lease, and shows itself only by undoing the release.
	s.eventually("the scheduler to be noticed", func() error {
		if got := s.run("", "uninstall"); got.code != 1 || !strings.Contains(got.out, "took the workload back") {
			return fmt.Errorf("got %+v", got)
		}
		return nil
	})
}

func TestUninstallAfterTheWorkloadIsGone(t *testing.T) {
	s := newScene(t)
	s.applySet(1, "zk:1", "")
	s.applyPolicy(ours, only("a"))
	s.stable("a1")
	must.Succeed(s, scheduler.Stop())
	defer func() { must.Succeed(s, scheduler.Restart()) }()
	s.kubectl("delete", "statefulset", "zk")
	s.kubectl("wait", "--for=delete", "resourcebinding/zk-statefulset", "--timeout="+patience.String())
	s.expect(0, "uninstall", "zk: released")
	if finalizers := s.override().Finalizers; len(finalizers) > 0 {
		t.Errorf("the finalizers are %v", finalizers)
	}
}
