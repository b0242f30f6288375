package offline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	clusterapi "github.com/karmada-io/karmada/pkg/apis/cluster"
	"github.com/karmada-io/karmada/pkg/apis/cluster/mutation"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/karmada-io/karmada/pkg/apis/cluster/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// addCluster does what Karmada's API server would, and presumes the best of a status that is left out.
func (w *world) addCluster(cluster *clusterv1alpha1.Cluster) error {
	if problems := validation.ValidateClusterName(cluster.Name); len(problems) > 0 {
		return fmt.Errorf("its name is not valid: %s", problems[0])
	}
	var stored clusterapi.Cluster
	if err := clusterv1alpha1.Convert_v1alpha1_Cluster_To_cluster_Cluster(cluster, &stored, nil); err != nil {
		return err
	}
	stored.Spec.SyncMode = cmp.Or(stored.Spec.SyncMode, clusterapi.Push)
	if len(stored.Spec.ResourceModels) == 0 {
		mutation.SetDefaultClusterResourceModels(&stored)
	}
	mutation.StandardizeClusterResourceModels(stored.Spec.ResourceModels)
	if problems := validation.ValidateCluster(&stored); len(problems) > 0 {
		w.note("Karmada would refuse Cluster %s: %s: %s",
			cluster.Name, problems[0].Field, cmp.Or(problems[0].Detail, problems[0].ErrorBody()))
	}
	mutation.MutateCluster(&stored)
	if err := clusterv1alpha1.Convert_cluster_Cluster_To_v1alpha1_Cluster(&stored, cluster, nil); err != nil {
		return err
	}

	if _, err := clusters.RoundTripsOf(cluster); err != nil {
		return fmt.Errorf("its annotation %s is not valid: %w", v1alpha1.AnnotationRoundTrips, err)
	}
	w.noteSlips(cluster)
	if len(cluster.Status.Conditions) == 0 {
		cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionTrue}}
	}
	for _, condition := range cluster.Status.Conditions {
		statuses := []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown}
		if !slices.Contains(statuses, condition.Status) {
			return fmt.Errorf(`its condition %s has the status %q; use "True", "False" or "Unknown"`, condition.Type, condition.Status)
		}
	}
	w.clusters = append(w.clusters, cluster)
	return nil
}

func (w *world) noteSlips(cluster *clusterv1alpha1.Cluster) {
	for _, name := range slices.Sorted(maps.Keys(cluster.Annotations)) {
		if err := settings.CheckClusterAnnotation(name); err != nil {
			w.note("the annotation %s of Cluster %s has no effect; %v", name, cluster.Name, err)
		}
	}
	if value, present := cluster.Annotations[v1alpha1.AnnotationAutoscaled]; present {
		if word := strings.ToLower(strings.TrimSpace(value)); word != "true" && word != "false" {
			w.note(`the annotation %s of Cluster %s is %q, which counts as "false"; write "true" or "false"`,
				v1alpha1.AnnotationAutoscaled, cluster.Name, value)
		}
	}
}

// presumeAPIs lets a Cluster that lists no APIs serve every one that the manifests use.
func (w *world) presumeAPIs() {
	var all []clusterv1alpha1.APIEnablement
	listed := map[schema.GroupVersionKind]bool{}
	for _, resource := range w.resources {
		if kind := resource.GroupVersionKind(); !listed[kind] {
			listed[kind] = true
			all = append(all, clusterv1alpha1.APIEnablement{
				GroupVersion: resource.GetAPIVersion(), Resources: []clusterv1alpha1.APIResource{{Kind: kind.Kind}},
			})
		}
	}
	for _, cluster := range w.clusters {
		if len(cluster.Status.APIEnablements) == 0 {
			cluster.Status.APIEnablements = all
		}
	}
}
