// Package client asks clusters' estimators how many more of a pod they can run.
package client

import (
	"context"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Estimator answers capacity questions about clusters.
type Estimator interface {
	// Serves reports whether an estimator is configured for the cluster. It does not block.
	Serves(cluster *clusterv1alpha1.Cluster) bool
	// Estimate asks every cluster the same question. The result is keyed by
	// cluster name, and has no entry for a cluster without an estimator.
	Estimate(ctx context.Context, clusters []*clusterv1alpha1.Cluster, q Query) map[string]Answer
}

// Source names the program that gave an answer.
type Source string

// The estimators that a cluster may run.
const (
	SourceQuorum  Source = "quorum-estimator"
	SourceKarmada Source = "karmada-estimator"
)

// Owner is the workload that the pods belong to.
type Owner struct {
	APIVersion, Kind, Name string
	// Selector matches the workload's pods, if that is known.
	Selector *metav1.LabelSelector
}

// Query asks how many more pods of one template fit.
type Query struct {
	Namespace string
	Template  *corev1.PodTemplateSpec
	// ClaimTemplates are the claims that each pod gets for itself, as in a StatefulSet.
	ClaimTemplates []corev1.PersistentVolumeClaim
	Owner          Owner
	// Limit stops the count early. Zero asks for a full count.
	Limit int32
	// ByZone asks for FitsByZone and ScheduledByZone.
	ByZone bool
}

// Answer is what one cluster's estimator said.
type Answer struct {
	Source Source
	// Err is set when the estimator is configured but silent, stale or refusing.
	// Architectures then holds the last known value, and no other field is set.
	Err error
	// Fits is how many pods fit in addition to those that are bound.
	Fits int32
	// FitsByArchitecture counts as if only that architecture were allowed, so
	// its values need not add up to Fits.
	FitsByArchitecture map[string]int32
	// Architectures lists all that the cluster's nodes have, whatever the pod.
	// It is sorted, and nil if unknown.
	Architectures []string
	// Scheduled is how many of the owner's pods are bound to nodes.
	Scheduled int32
	// Unschedulable lists the owner's pods that the cluster's scheduler has refused.
	Unschedulable []UnschedulablePod
	// Refusals says why nodes take none of the pods, or no more of them. The most nodes come first.
	Refusals []Refusal
	// Missing lists what the pod names and the cluster lacks. Fits counts as if it were there.
	Missing []Reference
	// NotModelled names whatever the count could not take into account.
	NotModelled []string
	// FitsByZone counts as if only that zone were allowed, and the pod had no topology spread over zones. It lists every zone
	// that has a node, and "" for the nodes without one. It is empty unless it was asked for, and if the estimator is too old.
	FitsByZone map[string]int32
	// ScheduledByZone divides Scheduled in the same way, but leaves out the pods whose node is gone.
	ScheduledByZone map[string]int32
}

// UnschedulablePod is a pod that found no node.
type UnschedulablePod struct {
	Name  string
	Since time.Time
}

// Refusal is one reason, and the number of nodes that it rules out.
type Refusal struct {
	Reason string
	Nodes  int32
}

// Reference names an object in a cluster.
type Reference struct {
	APIVersion, Kind, Namespace, Name string
}
