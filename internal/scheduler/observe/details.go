package observe

import (
	"context"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Inspector is a Hub that can also look at what surrounds a workload. What it cannot
// read it reports as unremarkable, since a failure to warn must not stop a failover.
type Inspector interface {
	// Supply says how an object that a binding's pods need gets to the clusters.
	Supply(ctx context.Context, binding *workv1alpha2.ResourceBinding, need workload.Need) Supply
	// CountLimits returns what the schema of a custom kind allows of its count.
	CountLimits(ctx context.Context, resource workv1alpha2.ObjectReference) workload.CountLimits
	// Quotas returns a namespace's.
	Quotas(ctx context.Context, namespace string) []policyv1alpha1.FederatedResourceQuota
}

// Supply is how an object gets to the clusters.
type Supply struct {
	// Unsent says that the hub has the object, and that nothing sends it anywhere.
	Unsent bool
	// Unseen says that nothing sends an object of the name, and that the scheduler may not see whether the hub has one.
	Unseen bool
	// Only, unless it is empty, has all the clusters that the object's own policy sends it to.
	Only []string
}

// Details is what an Inspector adds to an observation.
type Details struct {
	// Supplies has an entry for each of the template's Needs.
	Supplies []Supply
	Limits   workload.CountLimits
	// Quotas are those that an ensemble's requests count against.
	Quotas []policyv1alpha1.FederatedResourceQuota
}

func (o *Observation) inspect(ctx context.Context, hub Inspector) Details {
	var details Details
	requests := o.Spec.ReplicaRequirements
	if o.Settings.Mode == v1alpha1.ModeQuorum && o.Binding.Namespace != "" && requests != nil && len(requests.ResourceRequest) > 0 {
		details.Quotas = hub.Quotas(ctx, o.Binding.Namespace)
	}
	if o.Settings.Kind == settings.KindCustom {
		details.Limits = hub.CountLimits(ctx, o.Spec.Resource)
		return details
	}
	details.Supplies = make([]Supply, len(o.Template.Needs))
	for i, need := range o.Template.Needs {
		isOurs := need.Kind == "ConfigMap" && need.Name == v1alpha1.ObjectName(o.Spec.Resource.Name) && o.Settings.Mode == v1alpha1.ModeQuorum
		// propagateDeps follows a pod's references, and a Service is not among them.
		if !isOurs && (need.Kind == "Service" || !o.Spec.PropagateDeps) {
			details.Supplies[i] = hub.Supply(ctx, o.Binding, need)
		}
	}
	return details
}

// RetainsReplicas reports whether each cluster that has the workload keeps its own count, whatever its Work says.
func (o *Observation) RetainsReplicas() bool {
	return o.Settings.Mode == v1alpha1.ModeStateless && o.Template.RetainsReplicas
}

// statusIn returns a cluster's status in terms of the count that was dispatched to it, or nil.
func (o *Observation) statusIn(cluster string) *steps.Status {
	status, count := o.Replicas.Statuses[cluster], o.Dispatched[cluster]
	switch {
	case status == nil:
		return nil
	// Such a kind reflects no counts, only its health.
	case o.Settings.Nature.RunsOnce() && status.Healthy:
		return &steps.Status{Replicas: count, Ready: count, Updated: count, Healthy: true}
	// Neither the count nor a new generation will ever show, so the share is ready once all that the cluster runs is.
	case o.RetainsReplicas():
		ready := count
		if status.Ready == 0 || status.Ready < status.Replicas {
			ready = max(0, min(status.Ready, count-1))
		}
		return &steps.Status{Replicas: count, Ready: ready, Updated: count, Healthy: status.Healthy}
	}
	return status
}
