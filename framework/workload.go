package framework

import (
	"context"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Workload is what Filter and Score plugins can learn beyond the binding's spec.
//
// A filter is asked up to two questions about a cluster. With spec.Clusters empty:
// may it gain replicas? If not, and it holds some, with the cluster in
// spec.Clusters: may it keep them? A second refusal drains the cluster.
type Workload struct {
	Mode v1alpha1.Mode
	// Annotations are the policy's.
	Annotations map[string]string
	// Architectures are those that the pods may run on. Nil is any.
	Architectures []string
	// Unconfined says that the pods cannot be told to keep to Architectures inside a cluster.
	Unconfined            bool
	PreferredArchitecture string
	Fleet                 Fleet
}

// Fleet answers what a Cluster object cannot.
type Fleet interface {
	// Architectures returns a cluster's architectures, or nil when they are unknown.
	Architectures(cluster string) []string
	// OtherMembers counts the members of other ensembles in a cluster.
	OtherMembers(cluster string) int32
	// IsPast reports whether a time has come. If not, the binding is scheduled again when it does.
	IsPast(deadline time.Time) bool
}

type workloadKey struct{}

// WithWorkload returns the context that plugins are called with.
func WithWorkload(ctx context.Context, workload *Workload) context.Context {
	return context.WithValue(ctx, workloadKey{}, workload)
}

// WorkloadFrom returns the workload that a plugin is being asked about, or nil under another scheduler.
func WorkloadFrom(ctx context.Context) *Workload {
	workload, _ := ctx.Value(workloadKey{}).(*Workload)
	return workload
}
