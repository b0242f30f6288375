package observe

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Predecessor is a deleted ensemble that had the name of a StatefulSet which is yet to be placed.
type Predecessor struct {
	steps.State
	// Zones are the sets that its volumes are in.
	Zones document.Zones
	// StartEmpty says that the user wants none of its claims.
	StartEmpty bool
}

func (o *Observation) readPredecessor() (*Predecessor, *framework.Refusal) {
	record := o.Existing.Predecessor(o.Stored)
	if record == nil || !o.Override.Ordinals || len(o.Stored.Members) > 0 || o.Dispatched.Total() > 0 {
		return nil, nil
	}
	last, err := document.Decode(record.Recovery)
	if err != nil {
		return nil, refusal(v1alpha1.ReasonDamagedDocument,
			"the record of the deleted StatefulSet %s is damaged: %v; its claims cannot be told from those of earlier members, "+
				"so move them away or use another name, and then delete the OverridePolicy %s",
			o.Spec.Resource.Name, err, delivery.OverrideName(o.Stored.Workload))
	}
	return &Predecessor{State: last.State(), Zones: last.Memory.Zones, StartEmpty: record.StartEmpty}, nil
}

// ReturningMembers lists the members of a deleted ensemble that the workload is to start with, or returns nil.
func (o *Observation) ReturningMembers() []v1alpha1.Member {
	if o.Predecessor == nil || o.Predecessor.StartEmpty || len(o.Predecessor.Members) == 0 {
		return nil
	}
	return o.Predecessor.Members
}

// RefuseReturn holds a workload that cannot go back to a cluster of its predecessor's.
func (o *Observation) RefuseReturn(cluster, why, fix string) *framework.Refusal {
	self := o.Stored.Workload
	command := fmt.Sprintf("kubectl -n %s annotate overridepolicy %s %s=true",
		self.Namespace, delivery.OverrideName(self), v1alpha1.AnnotationStartEmpty)
	return refusal(v1alpha1.ReasonCannotReturn,
		"a deleted StatefulSet %s left its data in cluster %s, and %s; to keep the data, %s; to start empty on new claims, run: %s",
		self.Name, cluster, why, fix, command)
}
