package reconciler

import (
	"context"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// Binding may be a ClusterResourceBinding, converted. Its key then has no namespace.
type Binding = workv1alpha2.ResourceBinding

// Store is the hub. Each kind of object may be read from a cache that lags by itself, and nothing that is read may be changed.
// Errors are those of k8s.io/apimachinery/pkg/api/errors.
type Store interface {
	scheduler.Hub
	Reader
	Writer
}

// Reader is the reading half of a Store.
type Reader interface {
	// EachBinding visits those of this scheduler.
	EachBinding(ctx context.Context, visit func(*Binding)) error
	// Binding returns nil for a binding that does not exist.
	Binding(ctx context.Context, key types.NamespacedName) (*Binding, error)
	// Policy returns nil when no living policy claims the binding.
	Policy(ctx context.Context, binding *Binding) (*hub.Policy, error)
	Fleet(ctx context.Context) (*clusters.Fleet, error)
	// Existing returns the objects that bear on a binding's workload.
	Existing(ctx context.Context, binding *Binding, policy *hub.Policy) (delivery.Existing, error)
	// Leftovers returns the objects of a binding that is gone.
	Leftovers(ctx context.Context, key types.NamespacedName) (delivery.Existing, error)
	// Hosting returns, for a resource that runs nothing, the clusters that the workloads of its policy are in.
	// It is nil if there is no workload.
	Hosting(ctx context.Context, binding *Binding) ([]string, error)
	// WorkloadExists reports whether the workload of that UID is on the hub, and is not being deleted. It reads no cache.
	WorkloadExists(ctx context.Context, workload v1alpha1.Workload) (bool, error)
}

// Writer is the writing half of a Store. Each write is locked: it meets a conflict unless the object is still as it was read.
type Writer interface {
	// PatchBinding and PatchStatus return the binding as it then is.
	PatchBinding(ctx context.Context, binding *Binding, patch BindingPatch) (*Binding, error)
	PatchStatus(ctx context.Context, binding *Binding, status Status) (*Binding, error)
	Deliver(ctx context.Context, write delivery.Write) error
	// RetryWork has Karmada try a Work at once, and changes nothing that the Work does.
	RetryWork(ctx context.Context, key types.NamespacedName) error
}

// BindingPatch is what a decision changes in a binding.
type BindingPatch struct {
	Annotations map[string]string
	// Spec is nil when spec.clusters stays as it is.
	Spec *Spec
}

// Spec is the scheduler's part of a binding's spec.
type Spec struct {
	Clusters []workv1alpha2.TargetCluster `json:"clusters"`
}

// Status is the scheduler's part of a binding's status, with the other controllers' conditions.
type Status struct {
	ObservedGeneration int64              `json:"schedulerObservedGeneration"`
	Term               string             `json:"schedulerObservingAffinityName"`
	LastScheduledTime  *metav1.Time       `json:"lastScheduledTime"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// Cycle makes the decisions, and keeps the reservations. *scheduler.Scheduler is one.
type Cycle interface {
	Decide(ctx context.Context, input scheduler.Input) (*scheduler.Decision, error)
	Recall(binding *Binding, now time.Time)
	Forget(key string)
}

// Listener is told what the reconciler has done, for events and metrics.
type Listener interface {
	// Decided gets nil for a cycle that failed.
	Decided(decision *scheduler.Decision, took time.Duration)
	// Stored is called once a decision has changed the binding.
	Stored(ctx context.Context, before *Binding, decision *scheduler.Decision)
	// Failed is called once the binding's status shows a new hold or fault.
	Failed(ctx context.Context, binding *Binding, message string)
}

// NoListener is a Listener that does nothing.
type NoListener struct{}

// Decided does nothing.
func (NoListener) Decided(*scheduler.Decision, time.Duration) {}

// Stored does nothing.
func (NoListener) Stored(context.Context, *Binding, *scheduler.Decision) {}

// Failed does nothing.
func (NoListener) Failed(context.Context, *Binding, string) {}
