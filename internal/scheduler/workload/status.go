package workload

import (
	"encoding/json"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// reflected has the fields of every kind's status that say how its pods are doing.
type reflected struct {
	Generation         number[int64] `json:"generation"`
	TemplateGeneration number[int64] `json:"resourceTemplateGeneration"`
	Replicas           number[int32] `json:"replicas"`
	Ready              number[int32] `json:"readyReplicas"`
	Current            number[int32] `json:"currentReplicas"`
	Updated            number[int32] `json:"updatedReplicas"`
}

// number is absent unless it is a count, since a custom resource may use the name for anything.
type number[T int32 | int64] struct {
	value   T
	present bool
}

func (n *number[T]) UnmarshalJSON(data []byte) error {
	value := T(-1)
	if json.Unmarshal(data, &value) == nil && value >= 0 {
		n.value, n.present = value, true
	}
	return nil
}

type reflectedRun struct {
	Phase     corev1.PodPhase `json:"phase"`
	StartTime string          `json:"startTime"`
}

// Status reads one cluster's reflected status. It returns nil when there is none that can be read.
func Status(kind settings.Kind, item *workv1alpha2.AggregatedStatusItem, dispatched int32) *steps.Status {
	if item.Status == nil {
		return nil
	}
	status := &steps.Status{Healthy: item.Health == workv1alpha2.ResourceHealthy}
	if kind == settings.KindJob || kind == settings.KindPod {
		var run reflectedRun
		if json.Unmarshal(item.Status.Raw, &run) != nil {
			return nil
		}
		status.Replicas = dispatched
		if kind == settings.KindJob && run.StartTime != "" || kind == settings.KindPod && run.Phase != "" && run.Phase != corev1.PodPending {
			status.Ready = dispatched
		}
		return status
	}

	var counts reflected
	if json.Unmarshal(item.Status.Raw, &counts) != nil {
		return nil
	}
	status.Generation, status.TemplateGeneration = counts.Generation.value, counts.TemplateGeneration.value
	status.Ready, status.Updated, status.Current = counts.Ready.value, counts.Updated.value, counts.Current.value
	switch {
	case counts.Replicas.present:
		status.Replicas = counts.Replicas.value
	case kind == settings.KindCustom:
		// Many operators report readyReplicas alone.
		status.Replicas = max(dispatched, status.Ready)
	}
	return status
}
