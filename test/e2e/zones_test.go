package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// spanZones puts a cluster in the zones z1 to z3 of one region, with a new node in each, until the test ends.
func spanZones(t *testing.T, name string) {
	cluster, ctx := world.Cluster(name), context.WithoutCancel(t.Context())
	locate := func(region, zones string) {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"region":%q,"zones":%s}}`, region, zones))
		must.Succeed(t, world.Hub.Client.Patch(ctx, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch))
	}
	var nodes []fleet.NodeSpec
	for _, zone := range []string{"z1", "z2", "z3"} {
		nodes = append(nodes, fleet.NodeSpec{Name: zone, Labels: map[string]string{corev1.LabelTopologyZone: zone}})
	}
	t.Cleanup(func() {
		locate(cluster.Spec.Region, "null")
		must.Succeed(t, cluster.Client.DeleteAllOf(ctx, &corev1.Node{}, client.HasLabels{corev1.LabelTopologyZone}))
	})
	must.Succeed(t, cluster.AddNodes(ctx, nodes...))
	locate("shared", `["z1","z2","z3"]`)
}

// zonesOfPods goes by the nodes' names, which are those of their zones.
func (s *scene) zonesOfPods() string {
	var zones []string
	for _, pod := range s.pods.now() {
		zones = append(zones, pod.Spec.NodeName)
	}
	slices.Sort(zones)
	return fmt.Sprint(zones)
}

// The clusters are changed, so this test runs alone.
func TestZones(t *testing.T) {
	for _, name := range []string{"a", "b", "c", "d"} {
		spanZones(t, name)
	}
	start := func(t *testing.T, clusters ...string) (*scene, placed) {
		s := newParallelScene(t)
		set := s.statefulSet(3)
		// Left to itself, kube-scheduler would spread the pods by preference. These prefer one zone.
		set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelTopologyZone, LabelSelector: set.Spec.Selector},
			}},
		}, NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{"z1"}},
			}},
		}}}}
		s.create(set, s.policy(settings{v1alpha1.SettingSurvive: "zone"}, clusters...))
		p := s.stable(3)
		equal(s, "the pods' zones", s.zonesOfPods(), "[z1 z2 z3]")
		return s, p
	}
	t.Run("one cluster", func(t *testing.T) {
		s, p := start(t, "a")
		equal(s, "survives", fmt.Sprint(p.Survives), "[zone]")
		equal(s, "the sets", fmt.Sprint(p.ZoneSets), "[{a [z1 z2 z3] 1 false}]")
	})
	t.Run("three clusters", func(t *testing.T) {
		s, p := start(t, "a", "b", "c")
		equal(s, "the placement", p.dispatched(), "a1 b1 c1")
		equal(s, "survives", fmt.Sprint(p.Survives), "[zone cluster]")

		// A cluster that joins is closed to template changes from the start, and its first pod must have the set all the same.
		s.selectClusters("a", "b", "d")
		s.stableAt("a1 b1 d1")
		s.awaitPods(3)
		equal(s, "the pods' zones after a move", s.zonesOfPods(), "[z1 z2 z3]")
		equal(s, "spreads of the first pod in d", len(s.pods.ever()["d/zk-30"].Spec.TopologySpreadConstraints), 1)
	})
}
