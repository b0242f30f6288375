package seeded

import (
	"context"
	"errors"
	"math/rand/v2"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util/names"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// The kinds of Workload.
const (
	Ensemble   = "StatefulSet"
	Deployment = "Deployment"
)

const labelEnvironment, production = "example.com/environment", "production"

var requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")}

func divided(preference policyv1alpha1.ClusterPreferences) *policyv1alpha1.Placement {
	return &policyv1alpha1.Placement{ReplicaScheduling: &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType:     policyv1alpha1.ReplicaSchedulingTypeDivided,
		ReplicaDivisionPreference: policyv1alpha1.ReplicaDivisionPreferenceWeighted,
		WeightPreference:          &preference,
	}}
}

// EqualWeights has one weight that matches every cluster. With none, Karmada makes up one for each, and takes quadratic time.
func EqualWeights() *policyv1alpha1.Placement {
	return divided(policyv1alpha1.ClusterPreferences{StaticWeightList: []policyv1alpha1.StaticClusterWeight{{Weight: 1}}})
}

// EmptyWeights divides equally too, and is the only way to have Karmada do that and keep spread constraints.
func EmptyWeights() *policyv1alpha1.Placement { return divided(policyv1alpha1.ClusterPreferences{}) }

// DynamicWeights divides replicas in proportion to room.
func DynamicWeights() *policyv1alpha1.Placement {
	return divided(policyv1alpha1.ClusterPreferences{DynamicWeight: policyv1alpha1.DynamicWeightByAvailableReplicas})
}

// Spread asks for a number of regions, and a range of clusters.
// Its weights are dynamic, since Karmada ignores spread constraints under static ones.
func Spread(regions, fewestClusters, mostClusters int) *policyv1alpha1.Placement {
	placement := DynamicWeights()
	placement.SpreadConstraints = []policyv1alpha1.SpreadConstraint{
		{SpreadByField: policyv1alpha1.SpreadByFieldRegion, MinGroups: regions, MaxGroups: regions},
		{SpreadByField: policyv1alpha1.SpreadByFieldCluster, MinGroups: fewestClusters, MaxGroups: mostClusters},
	}
	return placement
}

// InProduction selects about three quarters of the Clusters, by label.
func InProduction() *policyv1alpha1.ClusterAffinity {
	return &policyv1alpha1.ClusterAffinity{
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{labelEnvironment: production}},
	}
}

// Tolerating tolerates the taint of that key for ever.
func Tolerating(key string) []corev1.Toleration {
	return []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}
}

// Workload is an Ensemble or a Deployment.
type Workload struct {
	Kind, Namespace, Name string
	Replicas              int32
}

// Binding returns the workload's binding as Karmada first writes it, under the policy of that name.
func (w Workload) Binding(random *rand.Rand, policy string, placement *policyv1alpha1.Placement) *workv1alpha2.ResourceBinding {
	reference := workv1alpha2.ObjectReference{
		APIVersion: "apps/v1", Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, UID: uid(random), ResourceVersion: "1",
	}
	return &workv1alpha2.ResourceBinding{
		TypeMeta: metav1.TypeMeta{APIVersion: workv1alpha2.GroupVersion.String(), Kind: workv1alpha2.ResourceKindResourceBinding},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.Namespace, Name: names.GenerateBindingName(w.Kind, w.Name), UID: uid(random),
			Generation: 1, CreationTimestamp: created,
			Labels: map[string]string{
				policyv1alpha1.PropagationPolicyPermanentIDLabel: policy, workv1alpha2.ResourceBindingPermanentIDLabel: string(uid(random)),
			},
			Annotations: map[string]string{
				policyv1alpha1.PropagationPolicyNamespaceAnnotation: w.Namespace, policyv1alpha1.PropagationPolicyNameAnnotation: policy,
			},
			Finalizers: []string{"karmada.io/binding-controller"},
			OwnerReferences: []metav1.OwnerReference{
				{
					APIVersion: reference.APIVersion, Kind: w.Kind, Name: w.Name, UID: reference.UID,
					Controller: new(true), BlockOwnerDeletion: new(true),
				},
			},
		},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource: reference, Replicas: w.Replicas, Placement: placement, SchedulerName: v1alpha1.SchedulerName,
			ReplicaRequirements: &workv1alpha2.ReplicaRequirements{ResourceRequest: requests},
			ConflictResolution:  policyv1alpha1.ConflictAbort,
		},
	}
}

// Object returns the workload itself.
func (w Workload) Object() client.Object {
	kind, object := metav1.TypeMeta{APIVersion: "apps/v1", Kind: w.Kind}, metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
	pod := w.pod()
	selector := &metav1.LabelSelector{MatchLabels: pod.Labels}
	if w.Kind == Deployment {
		return &appsv1.Deployment{
			TypeMeta: kind, ObjectMeta: object, Spec: appsv1.DeploymentSpec{Replicas: &w.Replicas, Selector: selector, Template: pod},
		}
	}
	return &appsv1.StatefulSet{TypeMeta: kind, ObjectMeta: object, Spec: appsv1.StatefulSetSpec{
		Replicas: &w.Replicas, Selector: selector, Template: pod, ServiceName: w.Name, PodManagementPolicy: appsv1.ParallelPodManagement,
	}}
}

func (w Workload) pod() corev1.PodTemplateSpec {
	pod := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": w.Name}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "server", Image: "example.com/server:1", Resources: corev1.ResourceRequirements{Requests: requests},
			Ports: []corev1.ContainerPort{{Name: "client", ContainerPort: 8080}},
		}}},
	}
	if w.Kind == Ensemble {
		peers := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: v1alpha1.ObjectName(w.Name)}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "peers", VolumeSource: corev1.VolumeSource{ConfigMap: peers}}}
		pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "peers", MountPath: "/etc/peers"}}
	}
	return pod
}

// Hub answers the cycle's questions about any Workload, without an API server.
type Hub struct{}

// Template implements cycle.Hub.
func (Hub) Template(_ context.Context, _ settings.Kind, resource workv1alpha2.ObjectReference) (*workload.Template, error) {
	pod := Workload{Kind: resource.Kind, Name: resource.Name}.pod()
	return &workload.Template{
		Pod: pod, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Service: resource.Name, Parallel: true,
	}, nil
}

// Divisible implements cycle.Hub. No Workload is of a custom kind.
func (Hub) Divisible(context.Context, workv1alpha2.ObjectReference) (bool, error) {
	return false, errors.ErrUnsupported
}

// Sends implements cycle.Hub. No Workload names a claim or a network.
func (Hub) Sends(context.Context, estimator.Reference, string, bool) (bool, error) {
	return false, errors.ErrUnsupported
}
