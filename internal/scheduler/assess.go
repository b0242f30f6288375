package scheduler

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Assess says how a workload fares, without deciding anything. It needs no policy, and goes by the settings in the stored document.
//
// The result is a copy of that document, or nil if there is none. For an ensemble the copy has the members that are ready now,
// and the phase that follows from those alone. wake is when time can change that, or zero. The copy must not be stored.
func Assess(input Input) (doc *document.Document, wake time.Time) {
	subject := observe.Read(observe.Objects{Binding: input.Binding, Existing: &input.Existing, Fleet: input.Fleet}, input.Now)
	doc = subject.Stored
	if subject.Previous == nil {
		return nil, wake
	}
	if len(doc.Members) == 0 {
		return doc, wake
	}
	seen := observe.Observation{
		Subject: subject.AsStoredEnsemble(), Template: workload.FromRequirements(nil),
		Override: doc.Memory.Override, Peers: doc.Memory.Peers, Delivery: delivery.Observe(doc, subject.Existing),
	}
	rules := steps.Rules{Mode: v1alpha1.ModeQuorum, Replicas: doc.Replicas, MinAvailable: doc.MinAvailable, Gate: doc.Gate}
	outcome := steps.Assume(doc.State(), rules, seen.StepObservation(nil)).Describe()

	doc.Phase, doc.Reason, doc.Message = outcome.Phase, outcome.Reason, outcome.Message
	doc.Behind = outcome.Behind
	doc.Voters, doc.Bootstrapped, doc.Clusters = outcome.Voters, outcome.State.Bootstrapped, slices.Clone(doc.Clusters)
	for i := range doc.Clusters {
		doc.Clusters[i].Ready = outcome.Ready[doc.Clusters[i].Name]
	}
	return doc, outcome.Wake
}
