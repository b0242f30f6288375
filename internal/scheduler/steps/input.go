package steps

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Rules are the settings that bear on change.
type Rules struct {
	Mode     v1alpha1.Mode
	Replicas int32
	// MinAvailable is the explicit min-available, or zero.
	MinAvailable int32
	Gate         v1alpha1.Gate
	GuardsDrains bool
	Approval     v1alpha1.Approval
	StartOrder   []string
	StepTimeout  time.Duration
	Naming       Naming
	// AtMost bounds every addition.
	AtMost []framework.Bound
	// AwaitsOverride makes a cluster enter spec.clusters without replicas, so that no pod starts ahead of its override.
	AwaitsOverride bool
	// Rolling says that a partition can hold back template changes. Partition is the user's own.
	Rolling   bool
	Partition int32
	// Template identifies the pod template, or is "" for one that cannot be pinned.
	Template string
}

// Observation is what the scheduler sees now.
type Observation struct {
	Now time.Time
	// Dispatched is spec.clusters. A cluster can be listed with no replicas.
	Dispatched model.Counts
	// Cluster describes any cluster by name, a deleted one included.
	Cluster func(name string) Cluster
	Reports []Report
	// Recorded says that the recovery copy and the ConfigMaps have the stored members.
	Recorded bool
	// Conflict is a fight with someone else's object. It lets no step begin.
	Conflict *framework.Refusal
	// Refused says that the API server refused the last placement, as it does for a FederatedResourceQuota.
	Refused bool
	// Approved is the binding's approval annotation.
	Approved string
	// StepsPaused says that the user lets no new step begin.
	StepsPaused bool
}

// Cluster is what is seen of the workload in one cluster.
type Cluster struct {
	ID string
	// Location is nil for a cluster that has been deleted.
	Location *framework.Location
	Ready    bool
	// ReadyChanged is when Ready last changed.
	ReadyChanged time.Time
	// Suspended says that dispatch to the cluster is suspended.
	Suspended bool
	// HasWork is true until the workload's Work is gone.
	HasWork bool
	// HasPeers is true until the Work of the peer list is gone.
	HasPeers bool
	// OrdinalStart is the one in the Work.
	OrdinalStart int32
	// WorkHasMore says that the Work still has a higher count than spec.clusters.
	WorkHasMore bool
	// Delivered says that the Work shows our override and the ConfigMap is applied.
	Delivered bool
	// PatchesPods says that our override changes the pod template, for architectures or zones.
	PatchesPods bool
	// TemplateOverridden says that another override changes the pod template.
	TemplateOverridden bool
	// AwaitsReceipt says that Karmada has yet to show that the cluster has the peer list with an order to leave.
	AwaitsReceipt bool
	// Status is nil until the cluster has reflected one.
	Status *Status
	// Stranded counts the highest replicas that have been unschedulable for failover-after.
	Stranded int32
}

// hasCopy reports whether anything still speaks of a copy of the workload. A status
// outlives its Work for a moment, and the next copy counts generations from one again.
func (c Cluster) hasCopy() bool { return c.HasWork || c.Status != nil }

// Status is the workload's reflected status. It may be stale.
type Status struct {
	// Generation is zero for kinds that reflect none.
	Generation               int64
	TemplateGeneration       int64
	Replicas, Ready, Updated int32
	// Current counts the pods of the revision that all had when the last rollout finished.
	Current int32
	Healthy bool
	// dropsPod says that a pod beyond the count, which the counts leave out, has yet to be deleted.
	dropsPod bool
}
