package ensemble_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/doctor"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/volumes"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	exampleSize = "8Gi"
	grownSize   = "16Gi"
)

func (s *story) growVolumes(t *testing.T) {
	before, running := s.placement, s.runningContainers(t)
	grow := func(size string, more ...string) []string {
		return append([]string{"grow-volumes", s.Workload, "--size", size}, more...)
	}
	last := s.Fleet.Cluster(before.Clusters[len(before.Clusters)-1].Name)
	allowExpansion := func(allow bool) {
		patch := fmt.Sprintf(`{"allowVolumeExpansion":%t}`, allow)
		must.Value(last.Kubectl(t.Context(), "patch", "storageclass", fleet.StorageClass, "-p", patch))
	}
	s.quorumRefuses(t, "cannot shrink", grow("4Gi")...)
	allowExpansion(false)
	s.quorumRefuses(t, "in cluster "+last.Name+" cannot grow", grow(grownSize)...)
	allowExpansion(true)
	s.quorum(t, grow(grownSize, "--dry-run")...)
	s.claimsHave(t, exampleSize)

	// Karmada would not bring back a StatefulSet that is deleted during a suspension.
	s.suspendDispatch(t, true)
	s.quorumRefuses(t, "dispatching is suspended", grow("10Gi")...)
	s.suspendDispatch(t, false)
	s.claimsHave(t, "10Gi")

	s.quorum(t, grow("12Gi", "--member-context", last.Name+"="+last.Name)...)

	// A run that is killed after it has written the override leaves this, and doctor's advice must get out of it.
	s.quorum(t, "pause", s.Workload)
	must.Value(s.Fleet.Hub.Kubectl(t.Context(), "patch", "overridepolicy", s.Workload+"-data-size", "--type=json", "-p",
		`[{"op":"replace","path":"/spec/overrideRules/0/overriders/plaintext/0/value","value":"`+grownSize+`"}]`))
	s.awaitFinding(t, "delivery", doctor.Failed, "grow-volumes")
	result := s.runPlugin(t, grow(grownSize, "-o", "json")...)
	claims := decodeOutput[[]volumes.Claim](t, result.stdout)
	isShort := func(c volumes.Claim) bool { return c.Capacity.String() != grownSize }
	if result.code != 0 || len(claims) != len(before.Members) || slices.ContainsFunc(claims, isShort) {
		t.Fatalf("the second run ends with %+v", result)
	}
	if !strings.Contains(result.stderr, "kubectl quorum resume") {
		t.Errorf("it does not say that the steps stay paused: %s", result.stderr)
	}
	s.quorum(t, "resume", s.Workload)

	// The hub's manifest is as it was, so applying it again changes nothing.
	must.Succeed(t, s.Deploy(t.Context(), quickSettings))
	s.waitFor(t, "2/2/1")
	s.awaitFinding(t, "delivery", doctor.Passed, "")
	s.claimsHave(t, grownSize)
	if s.placement.EnsembleID != before.EnsembleID || s.placement.Epoch != before.Epoch || !slices.Equal(s.placement.Members, before.Members) {
		t.Errorf("the placement went from %+v to %+v", before, s.placement)
	}
	if now := s.runningContainers(t); !maps.Equal(now, running) {
		t.Errorf("the containers were %v, and are %v", running, now)
	}
	s.statefulSetsOwnTheirPods(t)
}

// drainAfterGrowth has a sidecar that knew the earlier StatefulSet write the budget, which must not be collected for that.
func (s *story) drainAfterGrowth(t *testing.T) {
	member := s.placement.Members[0]
	ownedBudget := func() (budget policyv1.PodDisruptionBudget) {
		must.Eventually(t, patience, func(context.Context) error {
			set := &appsv1.StatefulSet{}
			err := errors.Join(s.getIn(t, member.Cluster, s.Workload, set), s.getIn(t, member.Cluster, v1alpha1.ObjectName(s.Workload), &budget))
			if owners := budget.OwnerReferences; err == nil && (len(owners) != 1 || owners[0].UID != set.UID) {
				return fmt.Errorf("the budget's owners are %v, and the StatefulSet is %s", owners, set.UID)
			}
			return err
		})
		return budget
	}
	before, node := ownedBudget(), must.Value(s.podOf(t.Context(), member)).Spec.NodeName
	must.Succeed(t, s.drain(t.Context(), member, node, patience))
	must.Value(s.Fleet.Cluster(member.Cluster).Kubectl(t.Context(), "uncordon", node))
	s.settle(t, "2/2/1")
	s.awaitShutBudgets(t)
	if ownedBudget().UID != before.UID {
		t.Error("the budget was gone during the drain")
	}
}

func (s *story) suspendDispatch(t *testing.T, suspended bool) {
	t.Helper()
	must.Value(s.Fleet.Hub.Kubectl(t.Context(), "patch", "propagationpolicy", s.Workload, "--type=merge", "-p",
		fmt.Sprintf(`{"spec":{"suspension":{"dispatching":%t}}}`, suspended)))
	must.Await(t, patience, "every Work to follow the suspension", func(ctx context.Context) error {
		out, err := s.Fleet.Hub.Kubectl(ctx, "get", "works", "-A", "-o",
			`jsonpath={range .items[?(@.spec.workload.manifests[0].kind=="StatefulSet")]}{.spec.suspendDispatching} {end}`)
		if count := strings.Count(out, "true"); err == nil && (suspended && count < len(s.placement.Clusters) || !suspended && count > 0) {
			return fmt.Errorf("they have %q", out)
		}
		return err
	})
}

// runningContainers tells each run of a container from every other.
func (s *story) runningContainers(t *testing.T) map[string]string {
	t.Helper()
	runs := map[string]string{}
	for _, member := range s.placement.Members {
		pod := &corev1.Pod{}
		must.Succeed(t, s.getIn(t, member.Cluster, member.Name, pod))
		for _, status := range pod.Status.ContainerStatuses {
			runs[member.Name+"/"+status.Name] = fmt.Sprint(pod.UID, " ", status.RestartCount, " ", pod.DeletionTimestamp != nil)
		}
	}
	if len(runs) < 2*len(s.placement.Members) {
		t.Fatalf("only these containers run: %v", runs)
	}
	return runs
}

func (s *story) getIn(t *testing.T, cluster, name string, object client.Object) error {
	return s.Fleet.Cluster(cluster).Client.Get(t.Context(), client.ObjectKey{Namespace: ensemble.Namespace, Name: name}, object)
}

func (s *story) statefulSetsOwnTheirPods(t *testing.T) {
	t.Helper()
	for _, member := range s.placement.Members {
		set, pod := &appsv1.StatefulSet{}, &corev1.Pod{}
		must.Succeed(t, s.getIn(t, member.Cluster, s.Workload, set))
		must.Succeed(t, s.getIn(t, member.Cluster, member.Name, pod))
		if size := set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage(); size.String() != grownSize {
			t.Errorf("the template in %s has %s", member.Cluster, size)
		}
		if !metav1.IsControlledBy(pod, set) {
			t.Errorf("the owners of %s are %v", member.Name, pod.OwnerReferences)
		}
	}
}

func (s *story) claimsHave(t *testing.T, size string) {
	t.Helper()
	for _, member := range s.placement.Members {
		claim := &corev1.PersistentVolumeClaim{}
		must.Succeed(t, s.getIn(t, member.Cluster, "data-"+member.Name, claim))
		if got := claim.Spec.Resources.Requests.Storage(); got.String() != size {
			t.Errorf("the claim of %s in %s asks for %s, want %s", member.Name, member.Cluster, got, size)
		}
	}
}
