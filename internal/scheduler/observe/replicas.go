package observe

import (
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Replicas is what a workload's binding says of its pods.
type Replicas struct {
	// Pod is what one replica takes. Observe completes it from the workload itself.
	capacity.Pod
	// Statuses has what each cluster reflects.
	Statuses map[string]*steps.Status
	// Existing counts the pods that are known to exist.
	Existing model.Counts
}

// ReplicasOf reads the binding of a workload that has been placed.
func ReplicasOf(binding *workv1alpha2.ResourceBinding) Replicas {
	return replicasOf(binding, dispatchedOf(&binding.Spec))
}

func replicasOf(binding *workv1alpha2.ResourceBinding, dispatched model.Counts) Replicas {
	replicas := Replicas{Pod: capacity.Pod{Size: capacity.PerReplica(nil)}}
	if requirements := binding.Spec.ReplicaRequirements; requirements != nil {
		replicas.Size = capacity.PerReplica(requirements.ResourceRequest)
	}
	items := binding.Status.AggregatedStatus
	if len(items) == 0 {
		return replicas
	}
	kind := settings.KindOf(&binding.Spec, true)
	replicas.Statuses, replicas.Existing = make(map[string]*steps.Status, len(items)), make(model.Counts, len(items))
	for i := range items {
		name := items[i].ClusterName
		status := workload.Status(kind, &items[i], dispatched[name])
		replicas.Statuses[name] = status
		if status != nil {
			replicas.Existing[name] = status.Replicas
		} else if items[i].Applied && kind == settings.KindCustom {
			// A custom kind may never reflect a status, and its room must not stay reserved for good.
			replicas.Existing[name] = binding.Spec.AssignedReplicasForCluster(name)
		}
	}
	return replicas
}

// completePod adds what the binding's summary of the pods leaves out.
func (s *Subject) completePod(template *workload.Template) {
	var counted corev1.ResourceList
	if requirements := s.Spec.ReplicaRequirements; requirements != nil {
		counted = requirements.ResourceRequest
	}
	s.Replicas.Add(template.RequestsBeyond(counted))
	s.Replicas.OnePerNode = template.OnePerNode(s.Spec.Resource.Namespace)
}

func dispatchedOf(spec *workv1alpha2.ResourceBindingSpec) model.Counts {
	dispatched := make(model.Counts, len(spec.Clusters))
	for _, target := range spec.Clusters {
		dispatched[target.Name] += max(0, target.Replicas)
	}
	return dispatched
}
