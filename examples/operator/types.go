package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var groupVersion = schema.GroupVersion{Group: "example.quorum-scheduler.io", Version: "v1alpha1"}

// EtcdCluster is one ensemble on the hub, and in a cluster that cluster's share of it.
type EtcdCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   etcdSpec   `json:"spec"`
	Status etcdStatus `json:"status"`
}

type etcdSpec struct {
	// Size is the ensemble's on the hub. Karmada's ReviseReplica hook makes it this cluster's.
	Size      int32                       `json:"size"`
	Image     string                      `json:"image"`
	Resources corev1.ResourceRequirements `json:"resources"`
	Storage   resource.Quantity           `json:"storage"`
}

// etcdStatus has the two counts that the scheduler reads.
type etcdStatus struct {
	Replicas      int32    `json:"replicas"`
	ReadyReplicas int32    `json:"readyReplicas"`
	Peers         []string `json:"peers,omitempty"`
}

// EtcdClusterList is a list of EtcdClusters.
type EtcdClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EtcdCluster `json:"items"`
}

func addToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(groupVersion, &EtcdCluster{}, &EtcdClusterList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
}

func (e *EtcdCluster) deepCopy() *EtcdCluster {
	out := *e
	e.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Resources, out.Spec.Storage = *e.Spec.Resources.DeepCopy(), e.Spec.Storage.DeepCopy()
	out.Status.Peers = slices.Clone(e.Status.Peers)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (e *EtcdCluster) DeepCopyObject() runtime.Object { return e.deepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *EtcdClusterList) DeepCopyObject() runtime.Object {
	out := &EtcdClusterList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].deepCopy())
	}
	return out
}
