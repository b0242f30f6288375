package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	appsv1alpha1 "github.com/karmada-io/karmada/pkg/apis/apps/v1alpha1"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These tests hold the README's comparison to what Karmada's own scheduler does.

// karmadasPolicy divides equally among the named clusters.
func (s *scene) karmadasPolicy(clusters ...string) *policyv1alpha1.PropagationPolicy {
	policy := s.policy(nil, clusters...)
	policy.Spec.SchedulerName = corev1.DefaultSchedulerName
	policy.Spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType:     policyv1alpha1.ReplicaSchedulingTypeDivided,
		ReplicaDivisionPreference: policyv1alpha1.ReplicaDivisionPreferenceWeighted,
	}
	return policy
}

func (s *scene) hasPods(inCluster map[string]int, ready int) func() error {
	return func() error {
		pods, counts := s.pods.now(), map[string]int{}
		for key := range pods {
			cluster, _, _ := strings.Cut(key, "/")
			counts[cluster]++
		}
		if !maps.Equal(counts, inCluster) || pods.ready() != ready {
			return fmt.Errorf("there are %s, %d of them ready", pods.names(), pods.ready())
		}
		return nil
	}
}

// startOnX86 starts two pods that no node of cluster b can run.
func (s *scene) startOnX86(clusters ...string) {
	deployment := s.deployment(app, 2)
	deployment.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "amd64"}
	s.create(deployment, s.karmadasPolicy(clusters...))
}

func TestKarmadaNamesAPodZeroInEveryCluster(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(2), s.karmadasPolicy("a", "b"))
	s.awaitPods(2)
	equal(s, "the pods", s.pods.now().names(), "a/zk-0 b/zk-0")
}

func TestKarmadaRemovesOldReplicasAtAnEdit(t *testing.T) {
	s := newParallelScene(t)
	s.startOnX86("a")
	s.awaitPods(2)
	s.selectClusters("b")
	s.eventually("only pods that are not ready", s.hasPods(map[string]int{"b": 2}, 0))
}

func TestKarmadaEvictsGracefully(t *testing.T) {
	s := newParallelScene(t)
	s.startOnX86("a", "b")
	s.eventually("one pod that runs", s.hasPods(map[string]int{"a": 1, "b": 1}, 1))
	s.editBinding(func(binding *workv1alpha2.ResourceBinding) {
		binding.Spec.GracefulEvictCluster("a", workv1alpha2.NewTaskOptions(workv1alpha2.WithPurgeMode(policyv1alpha1.PurgeModeGracefully),
			workv1alpha2.WithProducer(workv1alpha2.EvictionProducerTaintManager),
			workv1alpha2.WithReason(workv1alpha2.EvictionReasonTaintUntolerated)))
	})
	kept := s.hasPods(map[string]int{"a": 1, "b": 2}, 1)
	s.eventually("the new pods beside the old one", kept)
	s.consistently("the old pod to stay", kept)
}

func TestKarmadaDeletesTheWorkloadAtATypo(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(2), s.karmadasPolicy("a", "b"))
	s.awaitPods(2)
	s.selectClusters("tpyo")
	s.awaitPods(0)
}

func TestKarmadaGivesBackOnlyWhenAsked(t *testing.T) {
	s := newParallelScene(t)
	// A label stands in for readiness, which the tests beside this one need.
	offer := func(name string) {
		edit(s, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}, func(c *clusterv1alpha1.Cluster) {
			metav1.SetMetaDataLabel(&c.ObjectMeta, s.namespace, "offered")
		})
	}
	deployment := s.deployment(app, 2)
	policy := s.karmadasPolicy("a", "c")
	policy.Spec.Placement.ClusterAffinity.LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{s.namespace: "offered"}}
	offer("a")
	s.create(deployment, policy)
	s.awaitPods(2)
	offer("c")
	s.consistently("no move", s.hasPods(map[string]int{"a": 2}, 2))
	s.create(&appsv1alpha1.WorkloadRebalancer{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: appsv1alpha1.WorkloadRebalancerSpec{
		Workloads: []appsv1alpha1.ObjectReference{{APIVersion: "apps/v1", Kind: "Deployment", Namespace: s.namespace, Name: app}},
	}})
	s.eventually("a move", s.hasPods(map[string]int{"a": 1, "c": 1}, 2))
}

func TestKarmadaSendsPodsToTheWrongArchitecture(t *testing.T) {
	s := newParallelScene(t)
	s.startOnX86("a", "b")
	s.await("a replica among arm64 nodes", func(p placed) bool { return strings.Contains(p.dispatched(), "b1") })
}

func TestKarmadaCountsNoNodes(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.onePerNode(6), s.karmadasPolicy("a", "b"))
	s.eventually("three pods for two nodes", s.hasPods(map[string]int{"a": 3, "b": 3}, 5))
}
