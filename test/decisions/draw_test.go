package decisions_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

var clusterNames = []string{"a", "b", "c", "d", "e"}

var kinds = [][2]string{
	{"apps/v1", "StatefulSet"}, {"apps/v1", "StatefulSet"}, {"apps/v1", "StatefulSet"}, {"apps/v1", "StatefulSet"},
	{"apps/v1", "Deployment"}, {"apps/v1", "Deployment"}, {"batch/v1", "Job"}, {"v1", "Pod"}, {"example.com/v1", "Store"}, {"v1", "Secret"},
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) someClusters() []string {
	return slices.DeleteFunc(slices.Clone(clusterNames), func(string) bool { return w.chance(30) })
}

func (w *world) drawCluster(name string) *clusterv1alpha1.Cluster {
	c := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	c.Spec.Region, c.Spec.Zones = pick(w, name, name, name, "east", ""), pick(w, nil, []string{name}, []string{"z1", "z2"})
	if w.chance(80) {
		c.Labels[corev1.LabelArchStable] = pick(w, "amd64", "amd64", "arm64")
	}
	if w.chance(10) {
		c.Spec.Taints = []corev1.Taint{{
			Key: "drain", Effect: pick(w, corev1.TaintEffectNoExecute, corev1.TaintEffectNoSchedule), TimeAdded: new(metav1.NewTime(w.now)),
		}}
	}
	if w.chance(4) {
		c.Status.KubernetesVersion = "v1.26.0"
	}
	for _, kind := range kinds {
		c.Status.APIEnablements = append(c.Status.APIEnablements, clusterv1alpha1.APIEnablement{
			GroupVersion: kind[0], Resources: []clusterv1alpha1.APIResource{{Kind: kind[1]}},
		})
	}
	if w.chance(2) {
		c.Status.APIEnablements = nil
	}
	if w.chance(95) {
		pods := *resource.NewQuantity(pick[int64](w, 0, 1, 2, 3, 20, 20, 20, 20), resource.DecimalSI)
		c.Status.ResourceSummary = &clusterv1alpha1.ResourceSummary{Allocatable: corev1.ResourceList{corev1.ResourcePods: pods}}
	}
	return w.withReady(c, !w.chance(5))
}

func (w *world) withReady(c *clusterv1alpha1.Cluster, ready bool) *clusterv1alpha1.Cluster {
	c, status := c.DeepCopy(), metav1.ConditionFalse
	if ready {
		status = metav1.ConditionTrue
	}
	c.Status.Conditions = []metav1.Condition{{
		Type: clusterv1alpha1.ClusterConditionReady, Status: status, LastTransitionTime: metav1.NewTime(w.now),
	}}
	return c
}

func (w *world) drawPlacement() *policyv1alpha1.Placement {
	p := &policyv1alpha1.Placement{}
	switch w.IntN(4) {
	case 0:
		p.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: append(w.someClusters(), pick(w, "a", "a", "typo"))}
	case 1:
		for _, name := range []string{"first", "second"} {
			p.ClusterAffinities = append(p.ClusterAffinities, policyv1alpha1.ClusterAffinityTerm{
				AffinityName: name, ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: w.someClusters()},
			})
		}
	}
	if w.chance(15) {
		p.SpreadConstraints = []policyv1alpha1.SpreadConstraint{{
			SpreadByField: pick(w, policyv1alpha1.SpreadByFieldCluster, policyv1alpha1.SpreadByFieldRegion),
			MinGroups:     1 + w.IntN(2), MaxGroups: 2 + w.IntN(2),
		}}
	}
	if w.chance(20) {
		p.ClusterTolerations = []corev1.Toleration{{Key: "drain", Operator: corev1.TolerationOpExists, TolerationSeconds: new(int64(90))}}
	}
	p.ReplicaScheduling = w.strategy
	return p
}

func (w *world) drawStrategy() *policyv1alpha1.ReplicaSchedulingStrategy {
	strategy := &policyv1alpha1.ReplicaSchedulingStrategy{ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDivided}
	switch w.IntN(10) {
	case 0:
		strategy.ReplicaSchedulingType = policyv1alpha1.ReplicaSchedulingTypeDuplicated
	case 1:
		strategy.ReplicaDivisionPreference = policyv1alpha1.ReplicaDivisionPreferenceAggregated
	case 2:
		strategy.WeightPreference = &policyv1alpha1.ClusterPreferences{DynamicWeight: policyv1alpha1.DynamicWeightByAvailableReplicas}
	case 3, 4:
		strategy.WeightPreference = &policyv1alpha1.ClusterPreferences{}
		for _, name := range w.someClusters() {
			strategy.WeightPreference.StaticWeightList = append(strategy.WeightPreference.StaticWeightList, policyv1alpha1.StaticClusterWeight{
				TargetCluster: policyv1alpha1.ClusterAffinity{ClusterNames: []string{name}}, Weight: 1 + w.Int64N(3),
			})
		}
	case 5:
	default:
		return nil
	}
	return strategy
}

func (w *world) drawSettings() map[string]string {
	settings := map[string]string{}
	set := func(percent int, name string, values ...string) {
		if w.chance(percent) {
			settings[name] = pick(w, values...)
		}
	}
	set(35, v1alpha1.SettingGate, "Reported")
	set(60, v1alpha1.SettingFailoverAfter, "0s", "20s", "2m")
	set(60, v1alpha1.SettingRebalanceAfter, "0s", "30s", "never")
	set(60, v1alpha1.SettingStepTimeout, "1m")
	set(12, v1alpha1.SettingSurvive, "region", "zone", "cluster")
	set(5, v1alpha1.SettingMajorityIn, "region")
	set(8, v1alpha1.SettingMinAvailable, "2", "3", "4")
	set(10, v1alpha1.SettingSpread, "Widest")
	set(12, v1alpha1.SettingArch, "amd64", "arm64", "amd64, arm64")
	set(10, v1alpha1.SettingPreferArch, "arm64")
	set(10, v1alpha1.SettingApproval, "Target", "Step")
	set(10, v1alpha1.SettingStartOrder, "b, a")
	set(3, v1alpha1.SettingMode, "Stateless", "Quorum")
	set(4, v1alpha1.SettingAddress, "{name}.example.com", "same.example.com")
	return settings
}

func (w *world) drawAnswer(cluster string) client.Answer {
	answer := client.Answer{
		Source:        pick(w, client.SourceQuorum, client.SourceQuorum, client.SourceKarmada),
		Architectures: pick(w, []string{"amd64"}, []string{"arm64"}, []string{"amd64", "arm64"}),
	}
	if w.chance(12) {
		answer.Err = errors.New("connection refused")
		return answer
	}
	answer.Fits = pick[int32](w, 0, 1, 2, 30, 30, 30)
	answer.FitsByArchitecture = map[string]int32{"arm64": min(answer.Fits, 1)}
	if answer.Fits < 2 {
		answer.Refusals = []client.Refusal{{Reason: pick(w, "Insufficient cpu", "node(s) had untolerated taint(s)"), Nodes: 3}}
	}
	if w.chance(5) {
		answer.Missing = []client.Reference{{Kind: "PersistentVolumeClaim", Name: pick(w, "sent", "absent")}}
	}
	if w.chance(5) {
		answer.NotModelled = []string{"dynamic resources"}
	}
	if w.chance(15) {
		ordinal := 10*slices.Index(clusterNames, cluster) + w.IntN(2)
		answer.Unschedulable = []client.UnschedulablePod{{Name: fmt.Sprint("db-", ordinal), Since: w.now}}
	}
	return answer
}

// disturb makes one edit, or lets one thing fail or recover.
func (w *world) disturb() {
	name, spec := pick(w, clusterNames...), &w.binding.Spec
	switch w.IntN(13) {
	case 0, 1, 2:
		if c := w.clusters[name]; c != nil {
			w.clusters[name] = w.withReady(c, !isReady(c))
		}
	case 3:
		w.clusters[name] = w.drawCluster(name)
	case 4, 5:
		spec.Placement = w.drawPlacement()
	case 6, 7:
		if spec.ReplicaRequirements != nil && spec.Resource.Kind != "Pod" {
			spec.Replicas = pick[int32](w, 0, 1, 3, 3, 4, 5, 5, 7)
		}
	case 8:
		w.settings = maps.Clone(w.settings)
		maps.Copy(w.settings, w.drawSettings())
	case 9:
		if _, served := w.answers[name]; served {
			w.answers[name] = w.drawAnswer(name)
		}
	case 10:
		w.generation++
	case 11:
		spec.Suspension = pick(w, nil, &workv1alpha2.Suspension{Suspension: policyv1alpha1.Suspension{
			DispatchingOnClusters: &policyv1alpha1.SuspendClusters{ClusterNames: []string{name}},
		}})
	default:
		w.disturbRarely(name)
	}
}

func (w *world) disturbRarely(cluster string) {
	switch w.IntN(5) {
	case 0:
		delete(w.clusters, cluster)
	case 1:
		w.binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(w.now.Add(time.Second)))
	case 2:
		delete(w.binding.Annotations, v1alpha1.AnnotationPlacement)
	case 3:
		w.binding.Annotations[v1alpha1.AnnotationPlacement] += "edited"
	default:
		if targets := w.binding.Spec.Clusters; len(targets) > 0 {
			targets[0].Replicas++
		}
	}
}
